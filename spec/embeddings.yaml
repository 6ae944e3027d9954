# Texts as vectors.

components:
  schemas:
    CreateEmbedding:
      description: Asks for a vector for each input.
      type: object
      properties:
        model: {type: string, description: The embedding model's id at the vendor.}
        input:
          description: One text or a list of them, as words or as token ids.
          anyOf:
            - {type: string}
            - {type: array, items: {type: string}}
            - {type: array, items: {type: integer}}
            - {type: array, items: {type: array, items: {type: integer}}}
        dimensions: {type: [integer, "null"], description: "Shorten the vectors to this length, where the model can."}
        encoding_format:
          description: How the vectors travel. Base64 is smaller and quicker to read.
          type: string
          enum: [float, base64]
        user: {type: string, description: Stands for your end user in abuse reports.}

    EmbeddingList:
      description: The vectors for one request.
      type: object
      properties:
        id: {type: string, description: "Names this reply, at vendors who give it a name."}
        object: {type: string, enum: [list], description: The kind of object.}
        data:
          description: One entry for each input, not always in order.
          type: array
          items: {$ref: "#/components/schemas/Embedding"}
          default: []
        model: {type: string, description: The model that made them.}
        usage: {$ref: "#/components/schemas/EmbeddingUsage", description: "The token counts, as the vendor gave them."}

    Embedding:
      description: The vector for one input.
      type: object
      required: [embedding]
      properties:
        object: {type: string, enum: [embedding], description: The kind of object.}
        index: {type: integer, description: The input's position in the request.}
        embedding:
          description: The numbers, or their packed bytes in base64.
          anyOf: [{type: array, items: {type: number}}, {type: string}]

    EmbeddingUsage:
      description: What embedding consumed.
      type: object
      properties:
        prompt_tokens: {type: integer, description: All that the model read.}
        completion_tokens: {type: integer, description: "Zero, at vendors who report it."}
        total_tokens: {type: integer, description: The vendor's own sum.}
