# The stream events about calls to tools.

x-shared-fields:
  event: &event
    sequence_number: {type: integer, description: The event's position in its stream.}
    stream_id: {type: string, description: "On a socket, the lane that the event belongs to."}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that the event is from, if several work."}
  of_item: &of_item
    <<: *event
    item_id: {type: string, description: "Which item this concerns, by its id."}
    output_index: {type: integer, description: That item's position in the response's `output`.}
  piece: &piece
    delta: {type: string, default: "", description: "The next piece, to add to those before."}
    obfuscation: {type: string, description: Padding that hides the piece's size. Ignore it.}
  command: &command
    <<: *of_item
    command_index: {type: integer, description: The command's position in the call.}

components:
  schemas:
    FunctionCallArgumentsDeltaEvent:
      description: More of a function call's arguments.
      type: object
      required: [type]
      properties:
        type: {const: response.function_call_arguments.delta}
        <<: [*of_item, *piece]

    FunctionCallArgumentsDoneEvent:
      description: A function call's arguments are finished.
      type: object
      required: [type]
      properties:
        type: {const: response.function_call_arguments.done}
        <<: *of_item
        arguments: {type: string, default: "", description: "All their deltas, joined into JSON text."}
        name: {type: string, description: The function to run.}

    CustomToolCallInputDeltaEvent:
      description: More of the text for a custom tool.
      type: object
      required: [type]
      properties:
        type: {const: response.custom_tool_call_input.delta}
        <<: [*of_item, *piece]

    CustomToolCallInputDoneEvent:
      description: The text for a custom tool is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.custom_tool_call_input.done}
        <<: *of_item
        input: {type: string, default: "", description: "All its deltas, joined."}

    WebSearchCallInProgressEvent:
      description: A step on the web begins.
      type: object
      required: [type]
      properties:
        type: {const: response.web_search_call.in_progress}
        <<: *of_item

    WebSearchCallSearchingEvent:
      description: A step on the web waits for results.
      type: object
      required: [type]
      properties:
        type: {const: response.web_search_call.searching}
        <<: *of_item

    WebSearchCallCompletedEvent:
      description: A step on the web is over.
      type: object
      required: [type]
      properties:
        type: {const: response.web_search_call.completed}
        <<: *of_item

    FileSearchCallInProgressEvent:
      description: A search of your files begins.
      type: object
      required: [type]
      properties:
        type: {const: response.file_search_call.in_progress}
        <<: *of_item

    FileSearchCallSearchingEvent:
      description: A search of your files waits for results.
      type: object
      required: [type]
      properties:
        type: {const: response.file_search_call.searching}
        <<: *of_item

    FileSearchCallCompletedEvent:
      description: A search of your files is over.
      type: object
      required: [type]
      properties:
        type: {const: response.file_search_call.completed}
        <<: *of_item

    CodeInterpreterCallInProgressEvent:
      description: The model turns to Python.
      type: object
      required: [type]
      properties:
        type: {const: response.code_interpreter_call.in_progress}
        <<: *of_item

    CodeInterpreterCallCodeDeltaEvent:
      description: More of the Python source.
      type: object
      required: [type]
      properties:
        type: {const: response.code_interpreter_call_code.delta}
        <<: [*of_item, *piece]

    CodeInterpreterCallCodeDoneEvent:
      description: The Python source is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.code_interpreter_call_code.done}
        <<: *of_item
        code: {type: string, default: "", description: "All its deltas, joined."}

    CodeInterpreterCallInterpretingEvent:
      description: The Python is running.
      type: object
      required: [type]
      properties:
        type: {const: response.code_interpreter_call.interpreting}
        <<: *of_item

    CodeInterpreterCallCompletedEvent:
      description: The Python has run.
      type: object
      required: [type]
      properties:
        type: {const: response.code_interpreter_call.completed}
        <<: *of_item

    ShellCallCommandAddedEvent:
      description: A command line begins.
      type: object
      required: [type]
      properties:
        type: {const: response.shell_call_command.added}
        <<: *command
        command: {type: string, default: "", description: Its text so far.}

    ShellCallCommandDeltaEvent:
      description: More of a command line.
      type: object
      required: [type]
      properties:
        type: {const: response.shell_call_command.delta}
        <<: [*command, *piece]

    ShellCallCommandDoneEvent:
      description: A command line is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.shell_call_command.done}
        <<: *command
        command: {type: string, default: "", description: "All its deltas, joined."}

    ShellCallOutputContentDeltaEvent:
      description: A running command has printed more.
      type: object
      required: [type]
      properties:
        type: {const: response.shell_call_output_content.delta}
        <<: *command
        delta:
          description: The new text on each channel.
          type: object
          properties:
            stdout: {type: string, description: On standard output.}
            stderr: {type: string, description: On standard error.}

    ShellCallOutputContentDoneEvent:
      description: A command has ended.
      type: object
      required: [type]
      properties:
        type: {const: response.shell_call_output_content.done}
        <<: *command
        output:
          description: All that it printed, and how it ended.
          type: array
          items: {$ref: "#/components/schemas/CommandOutput"}
          default: []

    ApplyPatchCallOperationDiffDeltaEvent:
      description: More of a patch.
      type: object
      required: [type]
      properties:
        type: {const: response.apply_patch_call_operation_diff.delta}
        <<: [*of_item, *piece]

    ApplyPatchCallOperationDiffDoneEvent:
      description: A patch is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.apply_patch_call_operation_diff.done}
        <<: *of_item
        diff: {type: string, default: "", description: "All its deltas, joined."}

    ImageGenerationCallInProgressEvent:
      description: The model turns to a picture.
      type: object
      required: [type]
      properties:
        type: {const: response.image_generation_call.in_progress}
        <<: *of_item

    ImageGenerationCallGeneratingEvent:
      description: The picture is being drawn.
      type: object
      required: [type]
      properties:
        type: {const: response.image_generation_call.generating}
        <<: *of_item

    ImageGenerationCallPartialImageEvent:
      description: A preview of the picture.
      type: object
      required: [type]
      properties:
        type: {const: response.image_generation_call.partial_image}
        <<: *of_item
        partial_image_b64: {type: string, default: "", description: "The preview's file, in base64."}
        partial_image_index: {type: integer, description: "Which preview this is, from 0."}
        background: {type: string, description: Whether its backdrop shows through.}
        output_format: {type: string, description: Its file type.}
        quality: {type: string, description: The care in rendering it.}
        size: {type: string, description: "Its width by height, in pixels."}

    ImageGenerationCallCompletedEvent:
      description: The picture is ready.
      type: object
      required: [type]
      properties:
        type: {const: response.image_generation_call.completed}
        <<: *of_item

    McpListToolsInProgressEvent:
      description: An MCP server is being asked for its tools.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_list_tools.in_progress}
        <<: *of_item

    McpListToolsCompletedEvent:
      description: An MCP server has listed its tools.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_list_tools.completed}
        <<: *of_item

    McpListToolsFailedEvent:
      description: An MCP server gave no list of tools.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_list_tools.failed}
        <<: *of_item

    McpCallArgumentsDeltaEvent:
      description: More of an MCP call's arguments.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_call_arguments.delta}
        <<: [*of_item, *piece]

    McpCallArgumentsDoneEvent:
      description: An MCP call's arguments are finished.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_call_arguments.done}
        <<: *of_item
        arguments: {type: string, default: "", description: "All their deltas, joined into JSON text."}

    McpCallInProgressEvent:
      description: An MCP call is under way.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_call.in_progress}
        <<: *of_item

    McpCallCompletedEvent:
      description: An MCP call has returned.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_call.completed}
        <<: *of_item

    McpCallFailedEvent:
      description: An MCP call ended in an error.
      type: object
      required: [type]
      properties:
        type: {const: response.mcp_call.failed}
        <<: *of_item
