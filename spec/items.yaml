# The entries of a conversation: the unions of them all, and those that belong to no tool.

x-shared-fields:
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}

components:
  schemas:
    InputItem:
      description: An entry that a request can hold.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/InputMessage"}
        - {$ref: "#/components/schemas/ItemReference"}
        - {$ref: "#/components/schemas/CompactionTrigger"}
        - {$ref: "#/components/schemas/Reasoning"}
        - {$ref: "#/components/schemas/FunctionCall"}
        - {$ref: "#/components/schemas/FunctionCallOutput"}
        - {$ref: "#/components/schemas/CustomToolCall"}
        - {$ref: "#/components/schemas/CustomToolCallOutput"}
        - {$ref: "#/components/schemas/Program"}
        - {$ref: "#/components/schemas/ProgramOutput"}
        - {$ref: "#/components/schemas/WebSearchCall"}
        - {$ref: "#/components/schemas/FileSearchCall"}
        - {$ref: "#/components/schemas/CodeInterpreterCall"}
        - {$ref: "#/components/schemas/ShellCall"}
        - {$ref: "#/components/schemas/ShellCallOutput"}
        - {$ref: "#/components/schemas/LocalShellCall"}
        - {$ref: "#/components/schemas/LocalShellCallOutput"}
        - {$ref: "#/components/schemas/ApplyPatchCall"}
        - {$ref: "#/components/schemas/ApplyPatchCallOutput"}
        - {$ref: "#/components/schemas/ComputerCall"}
        - {$ref: "#/components/schemas/ComputerCallOutput"}
        - {$ref: "#/components/schemas/ImageGenerationCall"}
        - {$ref: "#/components/schemas/McpListTools"}
        - {$ref: "#/components/schemas/McpCall"}
        - {$ref: "#/components/schemas/McpApprovalRequest"}
        - {$ref: "#/components/schemas/McpApprovalResponse"}
        - {$ref: "#/components/schemas/ToolSearchCall"}
        - {$ref: "#/components/schemas/ToolSearchOutput"}
        - {$ref: "#/components/schemas/AdditionalTools"}
        - {$ref: "#/components/schemas/ClockCall"}
        - {$ref: "#/components/schemas/ClockCallOutput"}
        - {$ref: "#/components/schemas/VideoMetadataCall"}
        - {$ref: "#/components/schemas/VideoMetadataCallOutput"}
        - {$ref: "#/components/schemas/VideoReadCall"}
        - {$ref: "#/components/schemas/VideoReadCallOutput"}
        - {$ref: "#/components/schemas/CompactionItem"}
        - {$ref: "#/components/schemas/ConfigurationUpdate"}
        - {$ref: "#/components/schemas/ReasoningDeadline"}
        - {$ref: "#/components/schemas/CurrentTimeReminder"}
        - {$ref: "#/components/schemas/AgentMessage"}
        - {$ref: "#/components/schemas/MultiAgentCall"}
        - {$ref: "#/components/schemas/MultiAgentCallOutput"}

    Item:
      description: An entry that a reply can hold.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/Message"}
        - {$ref: "#/components/schemas/Reasoning"}
        - {$ref: "#/components/schemas/FunctionCall"}
        - {$ref: "#/components/schemas/FunctionCallOutput"}
        - {$ref: "#/components/schemas/CustomToolCall"}
        - {$ref: "#/components/schemas/CustomToolCallOutput"}
        - {$ref: "#/components/schemas/Program"}
        - {$ref: "#/components/schemas/ProgramOutput"}
        - {$ref: "#/components/schemas/WebSearchCall"}
        - {$ref: "#/components/schemas/FileSearchCall"}
        - {$ref: "#/components/schemas/CodeInterpreterCall"}
        - {$ref: "#/components/schemas/ShellCall"}
        - {$ref: "#/components/schemas/ShellCallOutput"}
        - {$ref: "#/components/schemas/LocalShellCall"}
        - {$ref: "#/components/schemas/LocalShellCallOutput"}
        - {$ref: "#/components/schemas/ApplyPatchCall"}
        - {$ref: "#/components/schemas/ApplyPatchCallOutput"}
        - {$ref: "#/components/schemas/ComputerCall"}
        - {$ref: "#/components/schemas/ComputerCallOutput"}
        - {$ref: "#/components/schemas/ImageGenerationCall"}
        - {$ref: "#/components/schemas/McpListTools"}
        - {$ref: "#/components/schemas/McpCall"}
        - {$ref: "#/components/schemas/McpApprovalRequest"}
        - {$ref: "#/components/schemas/McpApprovalResponse"}
        - {$ref: "#/components/schemas/ToolSearchCall"}
        - {$ref: "#/components/schemas/ToolSearchOutput"}
        - {$ref: "#/components/schemas/AdditionalTools"}
        - {$ref: "#/components/schemas/ClockCall"}
        - {$ref: "#/components/schemas/ClockCallOutput"}
        - {$ref: "#/components/schemas/VideoMetadataCall"}
        - {$ref: "#/components/schemas/VideoMetadataCallOutput"}
        - {$ref: "#/components/schemas/VideoReadCall"}
        - {$ref: "#/components/schemas/VideoReadCallOutput"}
        - {$ref: "#/components/schemas/CompactionItem"}
        - {$ref: "#/components/schemas/ConfigurationUpdate"}
        - {$ref: "#/components/schemas/ReasoningDeadline"}
        - {$ref: "#/components/schemas/CurrentTimeReminder"}
        - {$ref: "#/components/schemas/AgentMessage"}
        - {$ref: "#/components/schemas/MultiAgentCall"}
        - {$ref: "#/components/schemas/MultiAgentCallOutput"}

    ItemStatus:
      description: How far an item has come.
      type: string
      enum: [in_progress, completed, incomplete, failed]

    Phase:
      description: Whether an assistant's message is a remark along the way, or the answer.
      type: string
      enum: [commentary, final_answer]

    InputMessage:
      description: A message to send.
      type: object
      required: [role, content]
      properties:
        type: {const: message}
        role: {type: string, enum: [user, assistant, system, developer], description: Who speaks.}
        content:
          description: A text, or a list of parts.
          anyOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/InputPart"}}]
        phase:
          description: For an assistant's message, the phase that it came with.
          anyOf: [{$ref: "#/components/schemas/Phase"}, {type: "null"}]
        <<: *item
        status:
          description: For an assistant's message, the status that it came with.
          $ref: "#/components/schemas/ItemStatus"

    Message:
      description: A message in a reply.
      type: object
      required: [type]
      properties:
        type: {const: message}
        <<: *item
        role:
          description: Who speaks.
          type: string
          enum: [assistant, user, system, developer, tool, critic, discriminator, unknown]
          default: assistant
        content:
          description: Its parts, in order.
          type: array
          items: {$ref: "#/components/schemas/Part"}
          default: []
        phase: {$ref: "#/components/schemas/Phase", description: "A remark along the way, or the answer."}
        status: {$ref: "#/components/schemas/ItemStatus", description: How far it has come.}

    Reasoning:
      description: The model's thinking. Send it back as it came.
      type: object
      required: [type, summary]
      properties:
        type: {const: reasoning}
        <<: *item
        summary:
          description: A readable digest, as `summary_text` parts.
          type: array
          items: {$ref: "#/components/schemas/Part"}
          default: []
        content:
          description: The thinking itself, as `reasoning_text` parts, where the vendor shows it.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Part"}
        encrypted_content: {type: [string, "null"], description: The thinking in a form that only its vendor can read.}
        status: {anyOf: [{$ref: "#/components/schemas/ItemStatus"}, {type: "null"}], description: How far it has come.}

    ItemReference:
      description: Stands for an item that the vendor has stored.
      type: object
      required: [id]
      properties:
        type: {const: item_reference}
        id: {type: string, description: The stored item's id.}
        agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}

    CompactionItem:
      description: Stands for the earlier turns that were compacted.
      type: object
      required: [type, encrypted_content]
      properties:
        type: {const: compaction}
        <<: *item
        encrypted_content:
          description: Those turns, in a form that only their vendor can read.
          type: string
          default: ""
        created_by: {type: string, description: Who made the item.}

    CompactionTrigger:
      description: Put last in the input, has the context compacted now.
      type: object
      required: [type]
      properties:
        type: {const: compaction_trigger}
        <<: *item

    ConfigurationUpdate:
      description: Changes settings from this point of the conversation on.
      type: object
      required: [type]
      properties:
        type: {const: configuration_update}
        <<: *item
        reasoning: {$ref: "#/components/schemas/ReasoningOptions", description: The new way of thinking.}
        text: {$ref: "#/components/schemas/TextOptions", description: The new format for answers.}
        tools: {$ref: "#/components/schemas/ToolUpdate", description: The change to the tools on offer.}

    ReasoningDeadline:
      description: Tells the model when a long turn must end.
      type: object
      required: [type, deadline]
      properties:
        type: {const: reasoning_deadline}
        <<: *item
        deadline: {type: string, default: "", description: "The moment, as RFC 3339 text."}
        reason: {type: string, enum: [activated, turn_start, updated], description: What set it.}

    CurrentTimeReminder:
      description: The vendor told the model the time, unasked.
      type: object
      required: [type, current_time]
      properties:
        type: {const: current_time_reminder}
        <<: *item
        current_time: {type: string, default: "", description: "The moment, as RFC 3339 text."}
