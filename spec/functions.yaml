# Tools that your own code runs, and the programs that a model writes to call them.

x-shared-fields:
  tool: &tool
    name: {type: string, default: "", description: What the model calls it by.}
    description: {type: [string, "null"], description: Tells the model what it does and when to use it.}
    allowed_callers:
      description: Who may call it.
      anyOf: [{$ref: "#/components/schemas/AllowedCallers"}, {type: "null"}]
    defer_loading: {type: boolean, description: Keep it out of the prompt until a tool search finds it.}
    async: {type: boolean, description: The model may go on while a call is still unanswered.}
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}
  exchange: &exchange
    <<: *item
    call_id: {type: string, default: "", description: Pairs a call with its output.}
    caller: {anyOf: [{$ref: "#/components/schemas/Caller"}, {type: "null"}], description: Who made the call.}
    status: {anyOf: [{$ref: "#/components/schemas/ItemStatus"}, {type: "null"}], description: How far it has come.}
    created_by: {type: string, description: Who made the item.}
  call: &call
    name: {type: string, default: "", description: The tool to run.}
    namespace: {type: string, description: The namespace that holds the tool.}
    async: {type: boolean, description: True if the model does not wait for the output.}

components:
  schemas:
    FunctionTool:
      description: A function of yours, which takes JSON arguments.
      type: object
      required: [type, name]
      properties:
        type: {const: function}
        <<: *tool
        parameters: {type: [object, "null"], description: The JSON Schema of its arguments.}
        strict:
          description: Constrain sampling, so that the arguments cannot break the schema.
          type: [boolean, "null"]
        output_schema: {type: [object, "null"], description: The JSON Schema of what it returns.}

    FunctionCall:
      description: The model wants a function run.
      type: object
      required: [type, call_id, name, arguments]
      properties:
        type: {const: function_call}
        <<: [*exchange, *call]
        arguments: {type: string, default: "", description: "The arguments, as JSON text."}

    FunctionCallOutput:
      description: What a function returned.
      type: object
      required: [type, output]
      properties:
        type: {const: function_call_output}
        <<: *exchange
        output:
          description: A text, or a list of parts.
          anyOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/ResultPart"}}]
          default: ""
        name: {type: [string, "null"], description: The function that ran.}
        namespace: {type: [string, "null"], description: The namespace that holds it.}

    CustomTool:
      description: A tool of yours, which takes one text.
      type: object
      required: [type, name]
      properties:
        type: {const: custom}
        <<: *tool
        format:
          description: What that text must look like.
          discriminator: {propertyName: type}
          oneOf: [{$ref: "#/components/schemas/PlainFormat"}, {$ref: "#/components/schemas/GrammarFormat"}]

    GrammarFormat:
      description: Text that fits a grammar.
      type: object
      required: [type, syntax, definition]
      properties:
        type: {const: grammar}
        syntax: {type: string, enum: [lark, regex], description: The notation of the grammar.}
        definition: {type: string, description: The grammar's source.}

    CustomToolCall:
      description: The model wants a custom tool run.
      type: object
      required: [type, call_id, name, input]
      properties:
        type: {const: custom_tool_call}
        <<: [*exchange, *call]
        input: {type: string, default: "", description: The text to run it on.}

    CustomToolCallOutput:
      description: What a custom tool returned.
      type: object
      required: [type, call_id, output]
      properties:
        type: {const: custom_tool_call_output}
        <<: *exchange
        output:
          description: A text, or a list of parts.
          anyOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/ResultPart"}}]
          default: ""

    NamespaceTool:
      description: A named group of your tools.
      type: object
      required: [type, name, description, tools]
      properties:
        type: {const: namespace}
        name: {type: string, default: "", description: The group's name.}
        description: {type: string, default: "", description: Tells the model what the group is for.}
        tools:
          description: Its members.
          type: array
          items:
            discriminator: {propertyName: type}
            oneOf: [{$ref: "#/components/schemas/FunctionTool"}, {$ref: "#/components/schemas/CustomTool"}]
          default: []

    ProgramTool:
      description: Lets the model write a program that calls other tools.
      type: object
      required: [type]
      properties:
        type: {const: programmatic_tool_calling}

    Program:
      description: A program that the model wrote to call tools.
      type: object
      required: [type, call_id, code, fingerprint]
      properties:
        type: {const: program}
        <<: *item
        call_id: {type: string, default: "", description: Pairs the program with its calls and its output.}
        code: {type: string, default: "", description: Its source.}
        fingerprint: {type: string, default: "", description: The vendor's seal on it. Send it back unchanged.}

    ProgramOutput:
      description: What a program ended with.
      type: object
      required: [type, call_id, result]
      properties:
        type: {const: program_output}
        <<: *item
        call_id: {type: string, default: "", description: The program that this is from.}
        result: {type: string, default: "", description: "Its final value, as text."}
        status: {$ref: "#/components/schemas/ItemStatus", description: Whether it ran to its end.}

    Caller:
      description: Who made a call.
      discriminator: {propertyName: type}
      oneOf: [{$ref: "#/components/schemas/DirectCaller"}, {$ref: "#/components/schemas/ProgramCaller"}]

    DirectCaller:
      description: The model itself.
      type: object
      required: [type]
      properties:
        type: {const: direct}

    ProgramCaller:
      description: A program that the model wrote.
      type: object
      required: [type, caller_id]
      properties:
        type: {const: program}
        caller_id: {type: string, default: "", description: That program's `call_id`.}
