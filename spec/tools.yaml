# The union of all tools, and the ways to choose, find and change them.

x-shared-fields:
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}
  search: &search
    <<: *item
    call_id: {type: [string, "null"], description: Pairs a search with its output.}
    execution: {$ref: "#/components/schemas/Execution", description: Who runs the search.}
    status: {anyOf: [{$ref: "#/components/schemas/ItemStatus"}, {type: "null"}], description: How far it has come.}
    created_by: {type: string, description: Who made the item.}

components:
  schemas:
    Tool:
      description: Something that a model can call.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/FunctionTool"}
        - {$ref: "#/components/schemas/CustomTool"}
        - {$ref: "#/components/schemas/NamespaceTool"}
        - {$ref: "#/components/schemas/WebSearchTool"}
        - {$ref: "#/components/schemas/DatedWebSearchTool"}
        - {$ref: "#/components/schemas/WebSearchPreviewTool"}
        - {$ref: "#/components/schemas/DatedWebSearchPreviewTool"}
        - {$ref: "#/components/schemas/FileSearchTool"}
        - {$ref: "#/components/schemas/CodeInterpreterTool"}
        - {$ref: "#/components/schemas/ProgramTool"}
        - {$ref: "#/components/schemas/ShellTool"}
        - {$ref: "#/components/schemas/LocalShellTool"}
        - {$ref: "#/components/schemas/ApplyPatchTool"}
        - {$ref: "#/components/schemas/ComputerTool"}
        - {$ref: "#/components/schemas/ComputerPreviewTool"}
        - {$ref: "#/components/schemas/ImageGenerationTool"}
        - {$ref: "#/components/schemas/McpTool"}
        - {$ref: "#/components/schemas/ToolSearchTool"}
        - {$ref: "#/components/schemas/ClockTool"}
        - {$ref: "#/components/schemas/VideoReadTool"}

    Execution:
      description: "Who does a tool's work: the vendor, or you."
      type: string
      enum: [server, client]

    AllowedCallers:
      description: "Who may call a tool: the model itself, or a program that it wrote."
      type: array
      items: {type: string, enum: [direct, programmatic]}

    ToolChoice:
      description: Leaves calling to the model, forbids it, demands it, or names the tool.
      anyOf:
        - {type: string, enum: [auto, none, required]}
        - {oneOf: [{$ref: "#/components/schemas/FunctionChoice"}, {$ref: "#/components/schemas/CustomChoice"}, {$ref: "#/components/schemas/McpChoice"}, {$ref: "#/components/schemas/HostedChoice"}, {$ref: "#/components/schemas/AllowedTools"}]}

    FunctionChoice:
      description: Picks one function.
      type: object
      required: [type, name]
      properties:
        type: {const: function}
        name: {type: string, description: The function's name.}
        namespace: {type: string, description: The namespace that holds it.}

    CustomChoice:
      description: Picks one custom tool.
      type: object
      required: [type, name]
      properties:
        type: {const: custom}
        name: {type: string, description: The tool's name.}
        namespace: {type: string, description: The namespace that holds it.}

    McpChoice:
      description: Picks an MCP server, or one of its tools.
      type: object
      required: [type, server_label]
      properties:
        type: {const: mcp}
        server_label: {type: string, description: Your label for the server.}
        name: {type: [string, "null"], description: "One tool. Without it, any of the server's."}

    NamespaceChoice:
      description: Picks a whole namespace.
      type: object
      required: [type, name]
      properties:
        type: {const: namespace}
        name: {type: string, description: The namespace's name.}

    HostedChoice:
      description: Picks a built-in tool.
      type: object
      required: [type]
      properties:
        type:
          description: The tool's type.
          type: string
          enum:
            [web_search, web_search_2025_08_26, web_search_preview, web_search_preview_2025_03_11, file_search,
             code_interpreter, programmatic_tool_calling, shell, apply_patch, computer, computer_use,
             computer_use_preview, image_generation, tool_search, clock]

    AllowedTools:
      description: Narrows the choice while `tools`, and so the cached prompt, stays the same.
      type: object
      required: [type, mode, tools]
      properties:
        type: {const: allowed_tools}
        mode: {type: string, enum: [auto, required], description: Whether one of them must be called.}
        tools: {type: array, items: {type: object}, description: "The tools to choose from, each by its type and name."}

    ToolReference:
      description: Points to a tool that was defined earlier.
      oneOf:
        - {$ref: "#/components/schemas/FunctionChoice"}
        - {$ref: "#/components/schemas/CustomChoice"}
        - {$ref: "#/components/schemas/NamespaceChoice"}
        - {$ref: "#/components/schemas/McpChoice"}
        - {$ref: "#/components/schemas/HostedChoice"}

    ToolUpdate:
      description: "A change to the tools on offer: either `replace`, or `add` and `remove`."
      type: object
      properties:
        replace: {type: array, items: {$ref: "#/components/schemas/ToolEntry"}, description: The whole new set.}
        add: {type: array, items: {$ref: "#/components/schemas/ToolEntry"}, description: Tools to offer from now on.}
        remove: {type: array, items: {$ref: "#/components/schemas/ToolReference"}, description: Tools to withdraw.}

    ToolEntry:
      description: A tool in an update, given by one of the two fields.
      type: object
      properties:
        definition: {$ref: "#/components/schemas/Tool", description: A new or changed tool.}
        reference: {$ref: "#/components/schemas/ToolReference", description: "A tool from earlier, unchanged."}

    AdditionalTools:
      description: Offers more tools from this point of the conversation on.
      type: object
      required: [type, role, tools]
      properties:
        type: {const: additional_tools}
        <<: *item
        role:
          description: Who offers them. In a request, `developer`.
          type: string
          enum: [developer, user, assistant, system, tool, critic, discriminator, unknown]
          default: developer
        tools: {type: array, items: {$ref: "#/components/schemas/Tool"}, default: [], description: The tools to add.}

    ToolSearchTool:
      description: Lets the model look up the tools marked `defer_loading`.
      type: object
      required: [type]
      properties:
        type: {const: tool_search}
        execution: {$ref: "#/components/schemas/Execution", description: Who runs the search.}
        description: {type: [string, "null"], description: "If you run it, what the model is told about it."}
        parameters: {description: "If you run it, the JSON Schema of its arguments."}

    ToolSearchCall:
      description: The model looks for tools.
      type: object
      required: [type]
      properties:
        type: {const: tool_search_call}
        <<: *search
        arguments: {description: What it is looking for.}

    ToolSearchOutput:
      description: The tools that a search found.
      type: object
      required: [type, tools]
      properties:
        type: {const: tool_search_output}
        <<: *search
        tools:
          description: Their full definitions.
          type: array
          items: {$ref: "#/components/schemas/Tool"}
          default: []

    ClockTool:
      description: Lets the model ask the time.
      type: object
      required: [type]
      properties:
        type: {const: clock}

    ClockCall:
      description: The model asks the time.
      type: object
      required: [type, call_id]
      properties:
        type: {const: clock_call}
        <<: *item
        call_id: {type: string, default: "", description: Pairs the call with its output.}

    ClockCallOutput:
      description: The clock's answer.
      type: object
      required: [type, call_id, output]
      properties:
        type: {const: clock_call_output}
        <<: *item
        call_id: {type: string, default: "", description: The call that this answers.}
        output: {type: string, default: "", description: The time in UTC.}
