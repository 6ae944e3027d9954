# The hosted tools that search the web and uploaded files.

x-shared-fields:
  preview: &preview
    search_context_size:
      description: How much of what is found the model gets to read.
      type: string
      enum: [low, medium, high]
    search_content_types: {type: array, items: {type: string, enum: [text, image]}, description: The media to look for.}
    user_location:
      description: Favour results from near this place.
      anyOf: [{$ref: "#/components/schemas/UserLocation"}, {type: "null"}]
  web: &web
    <<: *preview
    filters: {anyOf: [{$ref: "#/components/schemas/WebFilters"}, {type: "null"}], description: Limits on where to look.}
    external_web_access: {type: boolean, description: False keeps to pages that the vendor has already fetched.}
    image_settings: {$ref: "#/components/schemas/ImageSearchOptions", description: How pictures are returned.}
    return_token_budget:
      description: A preset, such as `default`, for the size of what a search returns.
      type: string
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}
    status:
      description: How far the search has come.
      type: string
      enum: [in_progress, searching, completed, incomplete, failed]

components:
  schemas:
    WebSearchTool:
      description: Lets the model search the web.
      type: object
      required: [type]
      properties:
        type: {const: web_search}
        <<: *web

    DatedWebSearchTool:
      description: Web search, pinned to one release.
      type: object
      required: [type]
      properties:
        type: {const: web_search_2025_08_26}
        <<: *web

    WebSearchPreviewTool:
      description: The first version of web search.
      type: object
      required: [type]
      properties:
        type: {const: web_search_preview}
        <<: *preview

    DatedWebSearchPreviewTool:
      description: The first version of web search, pinned to one release.
      type: object
      required: [type]
      properties:
        type: {const: web_search_preview_2025_03_11}
        <<: *preview

    WebFilters:
      description: Limits on where a web search looks.
      type: object
      properties:
        allowed_domains:
          description: Only these sites and their subdomains.
          type: [array, "null"]
          items: {type: string}

    ImageSearchOptions:
      description: How a web search returns pictures.
      type: object
      properties:
        max_results: {type: integer, description: At most this many.}
        caption: {type: boolean, description: Have each one described in words.}

    UserLocation:
      description: Roughly where the user is.
      type: object
      properties:
        type: {const: approximate}
        city: {type: [string, "null"], description: The town's name.}
        region: {type: [string, "null"], description: The state or province.}
        country: {type: [string, "null"], description: "A two-letter code, such as `PE`."}
        timezone: {type: [string, "null"], description: "An IANA name, such as `America/Lima`."}

    WebSearchCall:
      description: One step that the model took on the web.
      type: object
      required: [type]
      properties:
        type: {const: web_search_call}
        <<: *item
        action: {$ref: "#/components/schemas/WebAction", description: What it did.}
        results:
          description: What it found, if `include` asks for that.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/WebResult"}

    WebAction:
      description: A step on the web.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/SearchAction"}
        - {$ref: "#/components/schemas/OpenPageAction"}
        - {$ref: "#/components/schemas/FindInPageAction"}

    SearchAction:
      description: Ran a search.
      type: object
      required: [type]
      properties:
        type: {const: search}
        queries: {type: array, items: {type: string}, description: The search terms.}
        query: {type: string, description: "The older field, for a single search term."}
        sources:
          description: What was consulted, if `include` asks for that.
          type: array
          items: {$ref: "#/components/schemas/WebSource"}

    WebSource:
      description: A page or a feed that a search consulted.
      type: object
      properties:
        type: {type: string, enum: [url, api], description: Which of the two it is.}
        url: {type: string, description: A page's address.}
        name: {type: string, description: A feed's name.}

    OpenPageAction:
      description: Read a page.
      type: object
      required: [type]
      properties:
        type: {const: open_page}
        url: {type: [string, "null"], description: The page's address.}

    FindInPageAction:
      description: Looked for words within a page.
      type: object
      required: [type]
      properties:
        type: {const: find_in_page}
        url: {type: string, description: The page's address.}
        pattern: {type: string, description: What was looked for.}

    WebResult:
      description: Something that a web search found.
      discriminator: {propertyName: type}
      oneOf: [{$ref: "#/components/schemas/TextResult"}, {$ref: "#/components/schemas/ImageResult"}]

    TextResult:
      description: A page that was found.
      type: object
      required: [type]
      properties:
        type: {const: text_result}
        url: {type: string, description: Its address.}
        title: {type: string, description: Its heading.}
        snippet: {type: string, description: An excerpt from it.}

    ImageResult:
      description: A picture that was found.
      type: object
      required: [type]
      properties:
        type: {const: image_result}
        image_url: {type: string, description: The full picture's address.}
        image_width: {type: integer, description: Its width in pixels.}
        image_height: {type: integer, description: Its height in pixels.}
        thumbnail_url: {type: [string, "null"], description: A small copy's address.}
        thumbnail_width: {type: integer, description: The copy's width in pixels.}
        thumbnail_height: {type: integer, description: The copy's height in pixels.}
        source_website_url: {type: string, description: The page that shows it.}
        caption: {type: [string, "null"], description: "What it shows, in words."}

    FileSearchTool:
      description: Lets the model search files that you uploaded.
      type: object
      required: [type, vector_store_ids]
      properties:
        type: {const: file_search}
        vector_store_ids: {type: array, items: {type: string}, default: [], description: The stores to look in.}
        max_num_results: {type: integer, description: At most this many passages.}
        filters:
          description: Only files whose attributes pass this test.
          anyOf: [{$ref: "#/components/schemas/Filter"}, {type: "null"}]
        ranking_options: {$ref: "#/components/schemas/RankingOptions", description: How passages are scored.}

    RankingOptions:
      description: How a file search scores passages.
      type: object
      properties:
        ranker: {type: string, enum: [auto, default-2024-11-15], description: The scoring model.}
        score_threshold: {type: number, description: "Leave out passages that score lower, from 0 to 1."}
        hybrid_search:
          description: The balance between meaning and keywords.
          type: object
          required: [embedding_weight, text_weight]
          properties:
            embedding_weight: {type: number, description: The weight of closeness in meaning.}
            text_weight: {type: number, description: The weight of shared words.}

    Filter:
      description: A test on a file's attributes.
      oneOf: [{$ref: "#/components/schemas/ComparisonFilter"}, {$ref: "#/components/schemas/CompoundFilter"}]

    ComparisonFilter:
      description: Compares one attribute with a value.
      type: object
      required: [type, key, value]
      properties:
        type: {type: string, enum: [eq, ne, gt, gte, lt, lte, in, nin], description: The operator.}
        key: {type: string, description: The attribute's name.}
        value:
          description: "The other operand: a list for `in` and `nin`."
          anyOf: [{type: string}, {type: number}, {type: boolean}, {type: array, items: {type: [string, number]}}]

    CompoundFilter:
      description: Joins several tests.
      type: object
      required: [type, filters]
      properties:
        type: {type: string, enum: [and, or], description: "Whether all must pass, or one."}
        filters: {type: array, items: {$ref: "#/components/schemas/Filter"}, description: The tests.}

    FileSearchCall:
      description: A search that the model ran on your files.
      type: object
      required: [type, queries]
      properties:
        type: {const: file_search_call}
        <<: *item
        queries: {type: array, items: {type: string}, default: [], description: The search terms.}
        results:
          description: What it found, if `include` asks for that.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/FileResult"}

    FileResult:
      description: A passage that a file search found.
      type: object
      properties:
        text: {type: string, description: The passage.}
        score: {type: number, description: "How well it matches, from 0 to 1."}
        file_id: {type: string, description: The upload that it is from.}
        filename: {type: string, description: That upload's name.}
        vector_store_id: {type: string, description: The store that holds the upload.}
        attributes:
          description: Your labels on the upload.
          type: [object, "null"]
          additionalProperties: {type: [string, number, boolean]}
