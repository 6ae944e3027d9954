# What a call consumed.

components:
  schemas:
    Usage:
      description: Token counts as on the wire, where the details overlap the totals.
      type: object
      properties:
        input_tokens: {type: integer, description: All that the model read.}
        input_tokens_details:
          description: The cache's share of the input.
          $ref: "#/components/schemas/InputTokensDetails"
        output_tokens: {type: integer, description: All that the model wrote.}
        output_tokens_details:
          description: Reasoning's share of the output.
          $ref: "#/components/schemas/OutputTokensDetails"
        total_tokens: {type: integer, description: The vendor's own sum.}

    InputTokensDetails:
      description: The cache's share of the input.
      type: object
      properties:
        cached_tokens: {type: integer, description: Read from the cache.}
        cache_write_tokens: {type: integer, description: Put in the cache.}
        cache_write_tokens_details:
          description: The writes, by lifetime.
          type: object
          properties:
            ttl_30m_tokens: {type: integer, description: Kept for half an hour.}
            ttl_12h_tokens: {type: integer, description: Kept for twelve hours.}

    OutputTokensDetails:
      description: Reasoning's share of the output.
      type: object
      properties:
        reasoning_tokens: {type: integer, description: Spent on thinking.}

    ToolUsage:
      description: What hosted tools consumed.
      type: object
      properties:
        image_gen: {$ref: "#/components/schemas/ImageUsage", description: For making images.}
        web_search:
          description: For searching the web.
          type: object
          properties:
            num_requests: {type: integer, description: How many searches ran.}

    ImageUsage:
      description: The tokens of the image model.
      type: object
      properties:
        input_tokens: {type: integer, description: All that it read.}
        input_tokens_details: {$ref: "#/components/schemas/MediaTokens", description: "The input, by medium."}
        output_tokens: {type: integer, description: All that it made.}
        output_tokens_details: {$ref: "#/components/schemas/MediaTokens", description: "The output, by medium."}
        cached_tokens: {type: integer, description: The input that came from the cache.}
        cached_tokens_details:
          description: The cached input, by medium.
          type: object
          properties:
            cached_image_tokens: {type: integer, description: Cached pictures.}
            cached_text_tokens: {type: integer, description: Cached words.}
        total_tokens: {type: integer, description: Input and output together.}

    MediaTokens:
      description: A count of tokens, by medium.
      type: object
      properties:
        image_tokens: {type: integer, description: For pictures.}
        text_tokens: {type: integer, description: For words.}
