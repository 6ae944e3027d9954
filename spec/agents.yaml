# Several agents at work on one response. In beta: it needs the header `openai-beta: responses_multi_agent=v1`.

x-shared-fields:
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: The agent that made it.}
  exchange: &exchange
    <<: *item
    call_id: {type: string, default: "", description: Pairs a call with its output.}
    action:
      description: The operation on other agents.
      type: string
      enum: [spawn_agent, interrupt_agent, list_agents, send_message, followup_task, wait_agent]

components:
  schemas:
    MultiAgentOptions:
      description: Lets the model share the work with agents of its own.
      type: object
      required: [enabled]
      properties:
        enabled: {type: boolean, description: Turns it on.}
        max_concurrent_subagents: {type: integer, description: "At most this many work at once, beside the first."}

    Agent:
      description: One of the agents of a response.
      type: object
      required: [agent_name]
      properties:
        agent_name: {type: string, default: "", description: What the others know it by.}

    AgentMessage:
      description: What one agent told another.
      type: object
      required: [type, author, recipient, content]
      properties:
        type: {const: agent_message}
        <<: *item
        author: {type: string, default: "", description: Who wrote.}
        recipient: {type: string, default: "", description: Who reads.}
        content:
          description: Its parts, usually encrypted.
          type: array
          items: {$ref: "#/components/schemas/Part"}
          default: []

    EncryptedPart:
      description: A part that only its vendor can read.
      type: object
      required: [type, encrypted_content]
      properties:
        type: {const: encrypted_content}
        encrypted_content: {type: string, default: "", description: The ciphertext.}

    MultiAgentCall:
      description: An agent starts, stops or addresses others.
      type: object
      required: [type, call_id, arguments]
      properties:
        type: {const: multi_agent_call}
        <<: *exchange
        arguments: {type: string, default: "", description: "The arguments, as JSON text."}

    MultiAgentCallOutput:
      description: What came of an operation on other agents.
      type: object
      required: [type, call_id, output]
      properties:
        type: {const: multi_agent_call_output}
        <<: *exchange
        output:
          description: The result, as text parts.
          type: array
          items: {$ref: "#/components/schemas/OutputText"}
          default: []
