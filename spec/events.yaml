# The union of all stream events, and those about the response, its messages and its reasoning.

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
  content: &content
    <<: *of_item
    content_index: {type: integer, description: The part's position in the item's `content`.}
  summary: &summary
    <<: *of_item
    summary_index: {type: integer, description: The part's position in the item's `summary`.}
  snapshot: &snapshot
    <<: *event
    response: {$ref: "#/components/schemas/Response", description: The response as it stands.}

components:
  schemas:
    Event:
      description: One step of a streamed response.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/CreatedEvent"}
        - {$ref: "#/components/schemas/QueuedEvent"}
        - {$ref: "#/components/schemas/InProgressEvent"}
        - {$ref: "#/components/schemas/CompletedEvent"}
        - {$ref: "#/components/schemas/IncompleteEvent"}
        - {$ref: "#/components/schemas/FailedEvent"}
        - {$ref: "#/components/schemas/ErrorEvent"}
        - {$ref: "#/components/schemas/KeepaliveEvent"}
        - {$ref: "#/components/schemas/OutputItemAddedEvent"}
        - {$ref: "#/components/schemas/OutputItemDoneEvent"}
        - {$ref: "#/components/schemas/ContentPartAddedEvent"}
        - {$ref: "#/components/schemas/ContentPartDoneEvent"}
        - {$ref: "#/components/schemas/OutputTextDeltaEvent"}
        - {$ref: "#/components/schemas/OutputTextDoneEvent"}
        - {$ref: "#/components/schemas/OutputTextAnnotationAddedEvent"}
        - {$ref: "#/components/schemas/RefusalDeltaEvent"}
        - {$ref: "#/components/schemas/RefusalDoneEvent"}
        - {$ref: "#/components/schemas/ReasoningTextDeltaEvent"}
        - {$ref: "#/components/schemas/ReasoningTextDoneEvent"}
        - {$ref: "#/components/schemas/ReasoningPartAddedEvent"}
        - {$ref: "#/components/schemas/ReasoningPartDoneEvent"}
        - {$ref: "#/components/schemas/ReasoningSummaryPartAddedEvent"}
        - {$ref: "#/components/schemas/ReasoningSummaryPartDoneEvent"}
        - {$ref: "#/components/schemas/ReasoningSummaryTextDeltaEvent"}
        - {$ref: "#/components/schemas/ReasoningSummaryTextDoneEvent"}
        - {$ref: "#/components/schemas/AudioDeltaEvent"}
        - {$ref: "#/components/schemas/AudioDoneEvent"}
        - {$ref: "#/components/schemas/AudioTranscriptDeltaEvent"}
        - {$ref: "#/components/schemas/AudioTranscriptDoneEvent"}
        - {$ref: "#/components/schemas/CompactionCompactingEvent"}
        - {$ref: "#/components/schemas/FunctionCallArgumentsDeltaEvent"}
        - {$ref: "#/components/schemas/FunctionCallArgumentsDoneEvent"}
        - {$ref: "#/components/schemas/CustomToolCallInputDeltaEvent"}
        - {$ref: "#/components/schemas/CustomToolCallInputDoneEvent"}
        - {$ref: "#/components/schemas/WebSearchCallInProgressEvent"}
        - {$ref: "#/components/schemas/WebSearchCallSearchingEvent"}
        - {$ref: "#/components/schemas/WebSearchCallCompletedEvent"}
        - {$ref: "#/components/schemas/FileSearchCallInProgressEvent"}
        - {$ref: "#/components/schemas/FileSearchCallSearchingEvent"}
        - {$ref: "#/components/schemas/FileSearchCallCompletedEvent"}
        - {$ref: "#/components/schemas/CodeInterpreterCallInProgressEvent"}
        - {$ref: "#/components/schemas/CodeInterpreterCallCodeDeltaEvent"}
        - {$ref: "#/components/schemas/CodeInterpreterCallCodeDoneEvent"}
        - {$ref: "#/components/schemas/CodeInterpreterCallInterpretingEvent"}
        - {$ref: "#/components/schemas/CodeInterpreterCallCompletedEvent"}
        - {$ref: "#/components/schemas/ShellCallCommandAddedEvent"}
        - {$ref: "#/components/schemas/ShellCallCommandDeltaEvent"}
        - {$ref: "#/components/schemas/ShellCallCommandDoneEvent"}
        - {$ref: "#/components/schemas/ShellCallOutputContentDeltaEvent"}
        - {$ref: "#/components/schemas/ShellCallOutputContentDoneEvent"}
        - {$ref: "#/components/schemas/ApplyPatchCallOperationDiffDeltaEvent"}
        - {$ref: "#/components/schemas/ApplyPatchCallOperationDiffDoneEvent"}
        - {$ref: "#/components/schemas/ImageGenerationCallInProgressEvent"}
        - {$ref: "#/components/schemas/ImageGenerationCallGeneratingEvent"}
        - {$ref: "#/components/schemas/ImageGenerationCallPartialImageEvent"}
        - {$ref: "#/components/schemas/ImageGenerationCallCompletedEvent"}
        - {$ref: "#/components/schemas/McpListToolsInProgressEvent"}
        - {$ref: "#/components/schemas/McpListToolsCompletedEvent"}
        - {$ref: "#/components/schemas/McpListToolsFailedEvent"}
        - {$ref: "#/components/schemas/McpCallArgumentsDeltaEvent"}
        - {$ref: "#/components/schemas/McpCallArgumentsDoneEvent"}
        - {$ref: "#/components/schemas/McpCallInProgressEvent"}
        - {$ref: "#/components/schemas/McpCallCompletedEvent"}
        - {$ref: "#/components/schemas/McpCallFailedEvent"}
        - {$ref: "#/components/schemas/SteerAcceptedEvent"}
        - {$ref: "#/components/schemas/SteerPendingEvent"}
        - {$ref: "#/components/schemas/SteerFailedEvent"}
        - {$ref: "#/components/schemas/InjectCreatedEvent"}
        - {$ref: "#/components/schemas/InjectFailedEvent"}
        - {$ref: "#/components/schemas/ContentPartBufferCreatedEvent"}
        - {$ref: "#/components/schemas/ContentPartBufferAppendedEvent"}
        - {$ref: "#/components/schemas/ContentPartBufferDeletedEvent"}

    CreatedEvent:
      description: The vendor has taken the request on.
      type: object
      required: [type, response]
      properties:
        type: {const: response.created}
        <<: *snapshot

    QueuedEvent:
      description: The request waits its turn.
      type: object
      required: [type, response]
      properties:
        type: {const: response.queued}
        <<: *snapshot

    InProgressEvent:
      description: The model is at work.
      type: object
      required: [type, response]
      properties:
        type: {const: response.in_progress}
        <<: *snapshot

    CompletedEvent:
      description: The last event of a response that ran to its end.
      type: object
      required: [type, response]
      properties:
        type: {const: response.completed}
        <<: *snapshot

    IncompleteEvent:
      description: The last event of a response that was cut off.
      type: object
      required: [type, response]
      properties:
        type: {const: response.incomplete}
        <<: *snapshot

    FailedEvent:
      description: The last event of a response that ended in an error.
      type: object
      required: [type, response]
      properties:
        type: {const: response.failed}
        <<: *snapshot

    ErrorEvent:
      description: The stream cannot go on. Vendors give the cause either inline or under `error`.
      type: object
      required: [type]
      properties:
        type: {const: error}
        <<: *event
        message: {type: string, description: "The cause, for people."}
        code:
          description: The cause, for programs.
          anyOf: [{$ref: "#/components/schemas/ErrorCode"}, {type: integer}]
        param: {type: string, description: The parameter at fault.}
        error: {$ref: "#/components/schemas/ResponseError", description: "The cause, as an object."}
        status: {type: integer, description: "On a socket, the status that an HTTP reply would have had."}

    KeepaliveEvent:
      description: "Nothing new: it keeps an idle connection open."
      type: object
      required: [type]
      properties:
        type: {const: keepalive}
        <<: *event

    OutputItemAddedEvent:
      description: An item begins.
      type: object
      required: [type, item]
      properties:
        type: {const: response.output_item.added}
        <<: *event
        output_index: {type: integer, description: The item's position in the response's `output`.}
        item: {$ref: "#/components/schemas/Item", description: "The item, mostly still empty."}

    OutputItemDoneEvent:
      description: An item is finished.
      type: object
      required: [type, item]
      properties:
        type: {const: response.output_item.done}
        <<: *event
        output_index: {type: integer, description: The item's position in the response's `output`.}
        item: {$ref: "#/components/schemas/Item", description: The whole item.}

    ContentPartAddedEvent:
      description: A part of an item begins.
      type: object
      required: [type, part]
      properties:
        type: {const: response.content_part.added}
        <<: *content
        part: {$ref: "#/components/schemas/Part", description: "The part, mostly still empty."}

    ContentPartDoneEvent:
      description: A part of an item is finished.
      type: object
      required: [type, part]
      properties:
        type: {const: response.content_part.done}
        <<: *content
        part: {$ref: "#/components/schemas/Part", description: The whole part.}

    OutputTextDeltaEvent:
      description: More of a message's text.
      type: object
      required: [type]
      properties:
        type: {const: response.output_text.delta}
        <<: [*content, *piece]
        logprobs:
          description: The probabilities of these tokens, if asked for.
          type: array
          items: {$ref: "#/components/schemas/Logprob"}

    OutputTextDoneEvent:
      description: A message's text is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.output_text.done}
        <<: *content
        text: {type: string, default: "", description: "All its deltas, joined."}
        logprobs:
          description: The probabilities of its tokens, if asked for.
          type: array
          items: {$ref: "#/components/schemas/Logprob"}

    OutputTextAnnotationAddedEvent:
      description: A text gains a citation.
      type: object
      required: [type]
      properties:
        type: {const: response.output_text.annotation.added}
        <<: *content
        annotation_index: {type: integer, description: Its position in the part's `annotations`.}
        annotation: {$ref: "#/components/schemas/Annotation", description: The citation.}

    RefusalDeltaEvent:
      description: More of a refusal.
      type: object
      required: [type]
      properties:
        type: {const: response.refusal.delta}
        <<: [*content, *piece]

    RefusalDoneEvent:
      description: A refusal is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.refusal.done}
        <<: *content
        refusal: {type: string, default: "", description: "All its deltas, joined."}

    ReasoningTextDeltaEvent:
      description: More of the model's thinking.
      type: object
      required: [type]
      properties:
        type: {const: response.reasoning_text.delta}
        <<: [*content, *piece]

    ReasoningTextDoneEvent:
      description: A passage of thinking is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.reasoning_text.done}
        <<: *content
        text: {type: string, default: "", description: "All its deltas, joined."}

    ReasoningPartAddedEvent:
      description: A passage of thinking begins, at vendors who do not send `content_part` for it.
      type: object
      required: [type, part]
      properties:
        type: {const: response.reasoning_part.added}
        <<: *content
        part: {$ref: "#/components/schemas/Part", description: "The part, mostly still empty."}

    ReasoningPartDoneEvent:
      description: A passage of thinking is finished, at those same vendors.
      type: object
      required: [type, part]
      properties:
        type: {const: response.reasoning_part.done}
        <<: *content
        part: {$ref: "#/components/schemas/Part", description: The whole part.}

    ReasoningSummaryPartAddedEvent:
      description: A passage of the thinking's digest begins.
      type: object
      required: [type, part]
      properties:
        type: {const: response.reasoning_summary_part.added}
        <<: *summary
        part: {$ref: "#/components/schemas/Part", description: "The part, mostly still empty."}

    ReasoningSummaryPartDoneEvent:
      description: A passage of the thinking's digest is finished.
      type: object
      required: [type, part]
      properties:
        type: {const: response.reasoning_summary_part.done}
        <<: *summary
        part: {$ref: "#/components/schemas/Part", description: The whole part.}
        status: {type: string, enum: [incomplete], description: Set if it was cut off.}

    ReasoningSummaryTextDeltaEvent:
      description: More of the thinking's digest.
      type: object
      required: [type]
      properties:
        type: {const: response.reasoning_summary_text.delta}
        <<: [*summary, *piece]

    ReasoningSummaryTextDoneEvent:
      description: The text of a passage of the digest is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.reasoning_summary_text.done}
        <<: *summary
        text: {type: string, default: "", description: "All its deltas, joined."}

    AudioDeltaEvent:
      description: More of a spoken answer, in base64.
      type: object
      required: [type]
      properties:
        type: {const: response.audio.delta}
        <<: [*event, *piece]

    AudioDoneEvent:
      description: A spoken answer is finished.
      type: object
      required: [type]
      properties:
        type: {const: response.audio.done}
        <<: *event
        response_id: {type: string, description: The response that it belongs to.}

    AudioTranscriptDeltaEvent:
      description: More of a spoken answer's words.
      type: object
      required: [type]
      properties:
        type: {const: response.audio.transcript.delta}
        <<: [*event, *piece]
        response_id: {type: string, description: The response that they belong to.}

    AudioTranscriptDoneEvent:
      description: A spoken answer's words are finished.
      type: object
      required: [type]
      properties:
        type: {const: response.audio.transcript.done}
        <<: *event
        response_id: {type: string, description: The response that they belong to.}

    CompactionCompactingEvent:
      description: The vendor is shortening the context.
      type: object
      required: [type]
      properties:
        type: {const: response.compaction.compacting}
        <<: *of_item
