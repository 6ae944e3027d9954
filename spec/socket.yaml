# WebSocket mode: what a client sends, and the events that only a socket has.

x-shared-fields:
  lane: &lane
    stream_id: {type: string, description: The lane of the socket. Each lane runs one response at a time.}
  event: &event
    sequence_number: {type: integer, description: The event's position in its stream.}
    <<: *lane
  buffer: &buffer
    buffer_id: {type: string, default: "", description: "Your name for the buffer, within its lane."}

components:
  schemas:
    ClientEvent:
      description: A frame that a client sends.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/CreateCommand"}
        - {$ref: "#/components/schemas/SteerCommand"}
        - {$ref: "#/components/schemas/InjectCommand"}
        - {$ref: "#/components/schemas/CreateBufferCommand"}
        - {$ref: "#/components/schemas/AppendBufferCommand"}
        - {$ref: "#/components/schemas/DeleteBufferCommand"}

    CreateCommand:
      description: Starts a turn. It also takes the parameters of `CreateResponse`.
      allOf: [{$ref: "#/components/schemas/CreateResponse"}]
      type: object
      required: [type]
      properties:
        type: {const: response.create}
        <<: *lane
        generate: {type: boolean, description: "False only loads the context, ready for the next turn."}

    SteerCommand:
      description: Gives new input to a response that is still running.
      type: object
      required: [type, previous_response_id, input]
      properties:
        type: {const: response.steer}
        previous_response_id: {type: string, description: The running response.}
        input:
          description: A user's messages, or outputs of calls.
          anyOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/InputItem"}}]

    Steer:
      description: Input that was sent to a running response.
      type: object
      properties:
        id: {type: string, description: The vendor's id for it.}
        previous_response_id: {type: string, description: The response that it was sent to.}
        input:
          description: The input itself, handed back if it was not used.
          anyOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/InputItem"}}]

    SteerAcceptedEvent:
      description: The vendor holds the new input, and will start a successor with it.
      type: object
      required: [type]
      properties:
        type: {const: response.steer.accepted}
        <<: *event
        steer: {$ref: "#/components/schemas/Steer", description: Which input.}

    SteerPendingEvent:
      description: The new input cannot be used until you answer some calls. Do not send it again.
      type: object
      required: [type]
      properties:
        type: {const: response.steer.pending}
        <<: *event
        steer: {$ref: "#/components/schemas/Steer", description: Which input.}
        reason: {type: string, enum: [waiting_for_required_input], description: What holds it up.}
        required_input:
          description: The items that you still owe.
          type: array
          items: {$ref: "#/components/schemas/RequiredInput"}
          default: []

    RequiredInput:
      description: An item that the vendor waits for.
      type: object
      properties:
        type:
          description: The type that it must have.
          type: string
          enum:
            [function_call_output, custom_tool_call_output, computer_call_output, shell_call_output,
             apply_patch_call_output, tool_search_output, mcp_approval_response]
        call_id: {type: string, description: The call to answer.}
        name: {type: string, description: "For a function call, which function."}
        execution: {$ref: "#/components/schemas/Execution", description: Who runs the tool search.}
        approval_request_id: {type: string, description: The request for consent to answer.}

    SteerFailedEvent:
      description: The new input will not be used.
      type: object
      required: [type]
      properties:
        type: {const: response.steer.failed}
        <<: *event
        steer: {$ref: "#/components/schemas/Steer", description: Which input.}
        error: {$ref: "#/components/schemas/ResponseError", description: Why not.}

    InjectCommand:
      description: Hands outputs of calls to an agent that waits for them in a running response.
      type: object
      required: [type, response_id, input]
      properties:
        type: {const: response.inject}
        response_id: {type: string, description: The running response.}
        input:
          description: The outputs. All are taken, or none.
          type: array
          items: {$ref: "#/components/schemas/InputItem"}

    InjectCreatedEvent:
      description: The injected items were taken.
      type: object
      required: [type]
      properties:
        type: {const: response.inject.created}
        <<: *event
        response_id: {type: string, description: The response that has them.}

    InjectFailedEvent:
      description: The injected items were not taken.
      type: object
      required: [type]
      properties:
        type: {const: response.inject.failed}
        <<: *event
        response_id: {type: string, description: The response that they were meant for.}
        input: {type: array, items: {$ref: "#/components/schemas/InputItem"}, description: "The items, handed back."}
        error: {$ref: "#/components/schemas/ResponseError", description: Why not.}

    CreateBufferCommand:
      description: Opens a short-lived buffer, to upload a recording in pieces.
      type: object
      required: [type, buffer_id, content]
      properties:
        type: {const: content_part_buffer.create}
        <<: [*buffer, *lane]
        content: {$ref: "#/components/schemas/BufferContent", description: What it will hold.}

    AppendBufferCommand:
      description: Adds the next piece to a buffer.
      type: object
      required: [type, buffer_id, data]
      properties:
        type: {const: content_part_buffer.append}
        <<: [*buffer, *lane]
        data: {type: string, description: "The piece, in base64 of its own."}

    DeleteBufferCommand:
      description: Discards a buffer.
      type: object
      required: [type, buffer_id]
      properties:
        type: {const: content_part_buffer.delete}
        <<: [*buffer, *lane]

    BufferContent:
      description: What a buffer holds.
      type: object
      required: [type, format]
      properties:
        type: {const: input_audio}
        format: {$ref: "#/components/schemas/AudioFormat", description: How the recording is encoded.}

    BufferReference:
      description: Puts a buffer's recording in a message, on a socket.
      type: object
      required: [type, buffer_id]
      properties:
        type: {const: content_part_buffer_reference}
        <<: *buffer

    ContentPartBufferCreatedEvent:
      description: A buffer is ready for its first piece.
      type: object
      required: [type]
      properties:
        type: {const: content_part_buffer.created}
        <<: [*event, *buffer]
        content: {$ref: "#/components/schemas/BufferContent", description: What it will hold.}
        expires_at: {type: number, description: "When it lapses, in Unix seconds."}

    ContentPartBufferAppendedEvent:
      description: A buffer is ready for its next piece.
      type: object
      required: [type]
      properties:
        type: {const: content_part_buffer.appended}
        <<: [*event, *buffer]
        expires_at: {type: number, description: "When it lapses, in Unix seconds."}

    ContentPartBufferDeletedEvent:
      description: A buffer is gone.
      type: object
      required: [type]
      properties:
        type: {const: content_part_buffer.deleted}
        <<: [*event, *buffer]
