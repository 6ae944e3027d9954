# The pieces that messages and tool outputs are made of.

x-shared-fields:
  cacheable: &cacheable
    prompt_cache_breakpoint:
      description: Cache the prompt up to and including this part.
      $ref: "#/components/schemas/CacheBreakpoint"
  span: &span
    start_index: {type: integer, description: Where the supported passage starts in the text.}
    end_index: {type: integer, description: Where it ends.}
  token: &token
    token: {type: string, default: "", description: The token's text.}
    bytes: {type: array, items: {type: integer}, description: "Its UTF-8 bytes, for tokens that split a character."}
    logprob: {type: number, description: The natural logarithm of its probability.}

components:
  schemas:
    InputPart:
      description: A piece of a message to send.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/InputText"}
        - {$ref: "#/components/schemas/InputImage"}
        - {$ref: "#/components/schemas/InputFile"}
        - {$ref: "#/components/schemas/InputAudio"}
        - {$ref: "#/components/schemas/InputVideo"}
        - {$ref: "#/components/schemas/BufferReference"}
        - {$ref: "#/components/schemas/OutputText"}
        - {$ref: "#/components/schemas/Refusal"}

    ResultPart:
      description: A piece of a tool's output.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/InputText"}
        - {$ref: "#/components/schemas/InputImage"}
        - {$ref: "#/components/schemas/InputFile"}
        - {$ref: "#/components/schemas/InputAudio"}

    Part:
      description: A piece of an item in a reply.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/OutputText"}
        - {$ref: "#/components/schemas/Refusal"}
        - {$ref: "#/components/schemas/SummaryText"}
        - {$ref: "#/components/schemas/ReasoningText"}
        - {$ref: "#/components/schemas/TextPart"}
        - {$ref: "#/components/schemas/InputText"}
        - {$ref: "#/components/schemas/InputImage"}
        - {$ref: "#/components/schemas/InputFile"}
        - {$ref: "#/components/schemas/InputAudio"}
        - {$ref: "#/components/schemas/InputVideo"}
        - {$ref: "#/components/schemas/ComputerScreenshot"}
        - {$ref: "#/components/schemas/EncryptedPart"}

    InputText:
      description: Text for the model to read.
      type: object
      required: [type, text]
      properties:
        type: {const: input_text}
        text: {type: string, default: "", description: The words.}
        <<: *cacheable

    InputImage:
      description: A picture for the model to see.
      type: object
      required: [type]
      properties:
        type: {const: input_image}
        image_url: {type: [string, "null"], description: "A web address, or a `data:` URL with the picture in it."}
        file_id: {type: [string, "null"], description: "An upload to use, if there is no URL."}
        detail:
          description: How closely to look. Closer costs more tokens.
          anyOf: [{$ref: "#/components/schemas/ImageDetail"}, {type: "null"}]
        <<: *cacheable

    ImageDetail:
      description: The resolution at which a model sees a picture.
      type: string
      enum: [auto, low, high, original]

    InputFile:
      description: A document, such as a PDF, for the model to read.
      type: object
      required: [type]
      properties:
        type: {const: input_file}
        file_data: {type: [string, "null"], description: "A `data:` URL with the document in it."}
        filename: {type: [string, "null"], description: The name to go with `file_data`.}
        file_url: {type: [string, "null"], description: A web address to fetch it from.}
        file_id: {type: [string, "null"], description: An upload to use.}
        detail: {type: string, enum: [auto, low, high], description: How closely to look at its pages.}
        <<: *cacheable

    InputAudio:
      description: A recording for the model to hear.
      type: object
      required: [type]
      properties:
        type: {const: input_audio}
        audio_url: {type: string, description: A URL that holds the recording.}
        file_id: {type: string, description: "An upload to use, if there is no URL."}
        format: {$ref: "#/components/schemas/AudioFormat", description: How it is encoded.}
        input_audio:
          description: The recording inline, as Chat Completions takes it.
          type: object
          required: [data, format]
          properties:
            data: {type: string, default: "", description: "Its bytes, in base64."}
            format: {type: string, enum: [mp3, wav], default: wav, description: Its file type.}
        <<: *cacheable

    AudioFormat:
      description: How a recording is encoded.
      type: object
      required: [type]
      properties:
        type:
          description: Its media type.
          type: string
          enum: [audio/wav, audio/mpeg, audio/mp4, audio/webm, audio/ogg, audio/pcm]
        sample_rate: {type: integer, description: Samples a second. Raw PCM needs it.}

    InputVideo:
      description: A video that the model can look into with the video tool.
      type: object
      required: [type, execution]
      properties:
        type: {const: input_video_reference}
        execution: {$ref: "#/components/schemas/Execution", description: Who holds the video and reads it.}
        video_id: {type: string, description: "Your own name for it, if you hold it."}
        file_id: {type: string, description: "The upload, if the vendor holds it."}
        <<: *cacheable

    CacheBreakpoint:
      description: The end of a prefix to cache.
      type: object
      required: [mode]
      properties:
        mode: {type: string, enum: [explicit], default: explicit, description: Says that you placed it.}
        ttl: {type: string, enum: [30m, 12h], description: "A lifetime for this prefix, instead of the request's."}

    OutputText:
      description: Text that the model wrote.
      type: object
      required: [type, text]
      properties:
        type: {const: output_text}
        text: {type: string, default: "", description: The words.}
        annotations:
          description: Citations and files that the text points to.
          type: array
          items: {$ref: "#/components/schemas/Annotation"}
          default: []
        logprobs:
          description: The probability of each token, if asked for.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/Logprob"}

    TextPart:
      description: Text that some vendors send in place of `output_text`.
      type: object
      required: [type, text]
      properties:
        type: {const: text}
        text: {type: string, default: "", description: The words.}

    Refusal:
      description: The model declined to answer.
      type: object
      required: [type, refusal]
      properties:
        type: {const: refusal}
        refusal: {type: string, default: "", description: What it said instead.}

    SummaryText:
      description: A passage of the digest of the model's thinking.
      type: object
      required: [type, text]
      properties:
        type: {const: summary_text}
        text: {type: string, default: "", description: The words.}

    ReasoningText:
      description: A passage of the model's thinking itself.
      type: object
      required: [type, text]
      properties:
        type: {const: reasoning_text}
        text: {type: string, default: "", description: The words.}

    Annotation:
      description: A link from a text to a source or a file.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/UrlCitation"}
        - {$ref: "#/components/schemas/FileCitation"}
        - {$ref: "#/components/schemas/ContainerFileCitation"}
        - {$ref: "#/components/schemas/FilePath"}

    UrlCitation:
      description: A web page that supports a passage.
      type: object
      required: [type]
      properties:
        type: {const: url_citation}
        url: {type: string, default: "", description: The page's address.}
        title: {type: string, description: The page's heading.}
        <<: *span

    FileCitation:
      description: An uploaded file that supports the text.
      type: object
      required: [type]
      properties:
        type: {const: file_citation}
        file_id: {type: string, description: The upload's id.}
        filename: {type: string, description: The upload's name.}
        index: {type: integer, description: The position that the citation belongs to.}

    ContainerFileCitation:
      description: A file in a container that a passage refers to.
      type: object
      required: [type]
      properties:
        type: {const: container_file_citation}
        container_id: {type: string, description: The container that has it.}
        file_id: {type: string, description: Its id there.}
        filename: {type: string, description: Its name there.}
        <<: *span

    FilePath:
      description: A file that the model made and mentions.
      type: object
      required: [type]
      properties:
        type: {const: file_path}
        file_id: {type: string, description: The id to download it by.}
        index: {type: integer, description: The position that the mention belongs to.}

    Logprob:
      description: A token that was chosen, and how likely it was.
      type: object
      properties:
        <<: *token
        top_logprobs:
          description: The likeliest candidates at this position.
          type: array
          items: {$ref: "#/components/schemas/TopLogprob"}

    TopLogprob:
      description: A candidate for a position, and how likely it was.
      type: object
      properties:
        <<: *token
