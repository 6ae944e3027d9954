# The objects of options that a request holds. A response repeats many of them.

components:
  schemas:
    Include:
      description: A field that replies leave out unless asked.
      type: string
      enum:
        [reasoning.encrypted_content, message.output_text.logprobs, message.input_image.image_url,
         file_search_call.results, web_search_call.results, web_search_call.action.sources,
         code_interpreter_call.outputs, computer_call_output.output.image_url]

    ServiceTier:
      description: A class of service, with its own price and speed.
      type: string
      enum: [auto, default, flex, scale, priority, fast, ultrafast]

    Metadata:
      description: Labels of your own, as names and texts.
      type: object
      additionalProperties: {type: string}

    Effort:
      description: An amount of thinking. Each model takes some of these.
      type: string
      enum: [none, minimal, low, medium, high, xhigh, max]

    ReasoningOptions:
      description: How a reasoning model thinks.
      type: object
      properties:
        effort:
          description: More is slower and dearer, and better on hard problems.
          anyOf: [{$ref: "#/components/schemas/Effort"}, {type: "null"}]
        summary:
          description: Ask for a readable digest of the thinking.
          type: [string, "null"]
          enum: [auto, concise, detailed, null]
        generate_summary:
          description: The older name of `summary`.
          type: [string, "null"]
          enum: [auto, concise, detailed, null]
        context:
          description: How much of its earlier reasoning the model sees again.
          type: [string, "null"]
          enum: [auto, current_turn, all_turns, null]
        mode:
          description: The way of reasoning, where a model has several.
          anyOf: [{enum: [standard, pro]}, {type: string}]
        experimental:
          description: Features that may still change.
          type: object
          properties:
            persistent:
              description: Keep thinking on one turn for hours. Needs the clock tool.
              type: object
              required: [deadline]
              properties:
                deadline: {type: string, enum: [24h], default: 24h, description: The longest that the turn may last.}

    TextOptions:
      description: The format and length of the answer.
      type: object
      properties:
        format: {$ref: "#/components/schemas/TextFormat", description: "Prose, any JSON, or JSON that fits a schema."}
        verbosity: {type: [string, "null"], enum: [low, medium, high, null], description: How wordy the answer is.}

    TextFormat:
      description: The form that an answer must take.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/PlainFormat"}
        - {$ref: "#/components/schemas/JsonObjectFormat"}
        - {$ref: "#/components/schemas/JsonSchemaFormat"}

    PlainFormat:
      description: Free text.
      type: object
      required: [type]
      properties:
        type: {const: text}

    JsonObjectFormat:
      description: A JSON object of any shape.
      type: object
      required: [type]
      properties:
        type: {const: json_object}

    JsonSchemaFormat:
      description: JSON that fits a schema.
      type: object
      required: [type, name, schema]
      properties:
        type: {const: json_schema}
        name: {type: string, default: "", description: "A label for the schema, in letters, digits, `_` and `-`."}
        schema: {type: object, default: {}, description: The JSON Schema to fit.}
        description: {type: [string, "null"], description: Tells the model what the object is for.}
        strict:
          description: Constrain sampling, so that the output cannot break the schema.
          type: [boolean, "null"]

    StreamOptions:
      description: Settings that only a stream has.
      type: object
      properties:
        include_obfuscation:
          description: False leaves out the padding that hides the size of each delta.
          type: boolean

    BackgroundOptions:
      description: How background work is scheduled.
      type: object
      properties:
        completion_window:
          description: How long you can wait. Longer is cheaper.
          type: string
          enum: [soonest, 2h, 8h]
        continuation_id: {type: string, description: Marks requests as one job for scheduling. It carries no history.}

    ContextRule:
      description: A rule for shortening the context.
      type: object
      required: [type]
      properties:
        type: {anyOf: [{enum: [compaction]}, {type: string}], default: compaction, description: The way of shortening.}
        compact_threshold: {type: [integer, "null"], description: Compact once the context holds this many tokens.}

    ConversationRef:
      description: Points to a stored conversation.
      type: object
      required: [id]
      properties:
        id: {type: string, description: The conversation's id.}

    Prompt:
      description: A template saved at the vendor.
      type: object
      required: [id]
      properties:
        id: {type: string, description: The template's id.}
        version: {type: [string, "null"], description: A revision to use instead of the current one.}
        variables:
          description: What goes in each placeholder.
          type: [object, "null"]
          additionalProperties: {anyOf: [{type: string}, {$ref: "#/components/schemas/PromptPart"}]}

    PromptPart:
      description: A part that can fill a placeholder.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/InputText"}
        - {$ref: "#/components/schemas/InputImage"}
        - {$ref: "#/components/schemas/InputFile"}

    PromptCacheOptions:
      description: Where the prompt is cached, and for how long.
      type: object
      properties:
        mode:
          description: With `explicit`, only the breakpoints that you mark are cached.
          type: string
          enum: [implicit, explicit]
        ttl: {type: string, enum: [30m, 12h], description: Cached prefixes last at least this long.}
        prewarm: {type: boolean, description: Fill the cache and give no answer.}
        comparison_response_id:
          description: Explain cache misses against this earlier response.
          type: [string, "null"]

    ImageOptions:
      description: How images in the context are treated.
      type: object
      properties:
        context_compression:
          description: Whether they may be stored in a compressed form.
          type: string
          enum: [auto, enabled, disabled]

    AccessPrograms:
      description: Restricted programs that an account can be admitted to.
      type: object
      properties:
        cyber:
          description: The level of access for security work.
          type: string
          enum: [standard, daybreak_blue, daybreak_red]
