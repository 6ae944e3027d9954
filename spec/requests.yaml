# The bodies and queries of the calls on responses.

x-shared-fields:
  context: &context
    model: {type: string, description: The model's id at the vendor.}
    input:
      description: "What the model reads: a user's text, or the items of a conversation."
      anyOf: [{type: string}, {type: array, items: {$ref: "#/components/schemas/InputItem"}}]
    instructions: {type: [string, "null"], description: "The system prompt, for this call alone."}
    previous_response_id: {type: [string, "null"], description: Continue from this stored response.}
    reasoning:
      description: How a reasoning model thinks.
      anyOf: [{$ref: "#/components/schemas/ReasoningOptions"}, {type: "null"}]
    tools: {type: [array, "null"], items: {$ref: "#/components/schemas/Tool"}, description: What the model may call.}
  answer: &answer
    conversation:
      description: A stored conversation to read from and add to.
      anyOf: [{type: string}, {$ref: "#/components/schemas/ConversationRef"}, {type: "null"}]
    text:
      description: The format and length of the answer.
      anyOf: [{$ref: "#/components/schemas/TextOptions"}, {type: "null"}]
    tool_choice:
      description: Whether a tool must be called, and which.
      anyOf: [{$ref: "#/components/schemas/ToolChoice"}, {type: "null"}]
    parallel_tool_calls: {type: [boolean, "null"], description: False limits a turn to one call.}
    truncation:
      description: With `auto`, input that does not fit loses its oldest items instead of failing.
      type: [string, "null"]
      enum: [auto, disabled, null]
    access_programs: {$ref: "#/components/schemas/AccessPrograms", description: Restricted programs to run under.}
  serving: &serving
    image: {$ref: "#/components/schemas/ImageOptions", description: How images in the context are treated.}
    prompt_cache_key:
      description: Calls with the same key are routed to the same prompt cache.
      type: [string, "null"]
    prompt_cache_options:
      description: Where the prompt is cached, and for how long.
      anyOf: [{$ref: "#/components/schemas/PromptCacheOptions"}, {type: "null"}]
    prompt_cache_retention:
      description: The older way to set the cache's lifetime.
      type: [string, "null"]
      enum: [in_memory, 24h, null]
    safety_identifier: {type: [string, "null"], description: A hash that stands for your end user in abuse reports.}
    service_tier:
      description: The trade between price and speed.
      anyOf: [{$ref: "#/components/schemas/ServiceTier"}, {type: "null"}]

components:
  schemas:
    CreateResponse:
      description: Asks a model for a response.
      type: object
      properties:
        <<: [*context, *answer, *serving]
        max_output_tokens:
          description: Cut the reply off after this many tokens, reasoning included.
          type: [integer, "null"]
        max_tool_calls: {type: [integer, "null"], description: "A budget of calls, shared by all hosted tools."}
        temperature: {type: [number, "null"], description: "Randomness of sampling: 0 is the most repeatable."}
        top_p:
          description: Sample only from the likeliest tokens that add up to this probability.
          type: [number, "null"]
        top_logprobs: {type: [integer, "null"], description: How many runners-up to report for each token.}
        include:
          description: Optional fields to have in the reply.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Include"}
        store: {type: [boolean, "null"], description: "Keep the response at the vendor, to fetch or continue later."}
        metadata:
          description: Your own labels, kept with the response.
          anyOf: [{$ref: "#/components/schemas/Metadata"}, {type: "null"}]
        stream: {type: [boolean, "null"], description: Reply with events as the output is made.}
        stream_options:
          description: Settings that only a stream has.
          anyOf: [{$ref: "#/components/schemas/StreamOptions"}, {type: "null"}]
        background: {type: [boolean, "null"], description: "Return at once, and go on working at the vendor."}
        background_options:
          description: How background work is scheduled.
          $ref: "#/components/schemas/BackgroundOptions"
        context_management:
          description: When the vendor shortens the context by itself.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/ContextRule"}
        moderation:
          description: Screen the input and output for harmful content.
          anyOf: [{$ref: "#/components/schemas/ModerationOptions"}, {type: "null"}]
        multi_agent:
          description: Let the model share the work with agents of its own. In beta.
          anyOf: [{$ref: "#/components/schemas/MultiAgentOptions"}, {type: "null"}]
        prompt:
          description: A template saved at the vendor.
          anyOf: [{$ref: "#/components/schemas/Prompt"}, {type: "null"}]
        storage_routing:
          description: Where the data goes, if you host the storage.
          type: [object, "null"]
          properties:
            routing_key: {type: [string, "null"], description: Selects one of your stores.}
        user: {type: string, description: The older form of `safety_identifier` and `prompt_cache_key`.}

    CountTokens:
      description: Asks how many input tokens a request would use, without running it.
      type: object
      properties:
        <<: [*context, *answer]
        personality:
          description: The style preset to count in.
          anyOf: [{enum: [friendly, pragmatic]}, {type: string}]

    CompactResponse:
      description: Asks for a shorter stand-in for a long conversation.
      type: object
      properties:
        <<: [*context, *serving]

    RetrieveQuery:
      description: The query for one stored response or item.
      type: object
      properties:
        include:
          description: Optional fields to have in the reply.
          type: array
          items: {$ref: "#/components/schemas/Include"}
        include_obfuscation: {type: boolean, description: False leaves the padding out of replayed deltas.}
        starting_after: {type: integer, description: Replay only the events after this sequence number.}

    ListQuery:
      description: The query for a page of items.
      type: object
      properties:
        after: {type: string, description: Start behind the item with this id.}
        include:
          description: Optional fields to have in the items.
          type: array
          items: {$ref: "#/components/schemas/Include"}
        limit: {type: integer, description: The size of a page.}
        order: {type: string, enum: [asc, desc], description: "Oldest first, or newest first."}
