# The hosted tool that makes pictures.

x-shared-fields:
  picture: &picture
    action:
      description: Draw anew, or change a picture from the input.
      type: [string, "null"]
      enum: [auto, generate, edit, null]
    background:
      description: Whether the backdrop shows through.
      type: [string, "null"]
      enum: [auto, transparent, opaque, null]
    output_format: {type: [string, "null"], enum: [png, webp, jpeg, gif, svg, null], description: The file type.}
    quality:
      description: The care in rendering, which sets the price.
      type: [string, "null"]
      enum: [auto, low, medium, high, xhigh, max, null]
    size:
      description: Width by height, in pixels.
      anyOf: [{enum: [auto, 1024x1024, 1024x1536, 1536x1024]}, {type: string}]
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}

components:
  schemas:
    ImageGenerationTool:
      description: Lets the model draw and edit pictures.
      type: object
      required: [type]
      properties:
        type: {const: image_generation}
        model: {type: string, description: The image model's id.}
        <<: *picture
        "n": {type: integer, description: How many pictures a call makes.}
        complexity:
          description: The care in planning, apart from rendering.
          type: string
          enum: [low, medium, high]
        input_fidelity:
          description: How closely an edit keeps to the original.
          type: [string, "null"]
          enum: [high, low, null]
        input_image_mask:
          description: Marks the area that an edit may touch.
          type: object
          properties:
            image_url: {type: string, description: "The mask, as a `data:` URL."}
            file_id: {type: string, description: An upload to use instead.}
        moderation: {type: string, enum: [auto, low], description: How strictly pictures are screened.}
        output_compression: {type: integer, description: "For JPEG and WebP, a level from 0 to 100."}
        partial_images: {type: integer, description: How many previews a stream shows.}
        frame_count: {type: integer, description: "For a GIF, its length in frames."}
        frame_duration_ms: {type: integer, description: "For a GIF, how long each frame shows."}
        svg:
          description: For an SVG, who writes it and how.
          type: object
          properties:
            model: {type: string, description: The id of the model that writes it.}
            reasoning:
              description: How that model thinks.
              type: object
              properties:
                effort: {anyOf: [{$ref: "#/components/schemas/Effort"}, {type: "null"}], description: How much.}

    ImageGenerationCall:
      description: A picture that the model made.
      type: object
      required: [type]
      properties:
        type: {const: image_generation_call}
        <<: [*item, *picture]
        result: {type: [string, "null"], description: "The file, in base64."}
        revised_prompt: {type: [string, "null"], description: The wording that the image model was given.}
        status:
          description: How far the picture has come.
          type: string
          enum: [in_progress, generating, completed, failed]
        error: {$ref: "#/components/schemas/ImageError", description: Why there is no picture.}
        svg_usage:
          description: What writing an SVG consumed.
          type: object
          properties:
            model: {type: string, description: The model that wrote it.}
            input_tokens: {type: integer, description: All that it read.}
            output_tokens: {type: integer, description: All that it wrote.}
            reasoning_tokens: {type: integer, description: The output that was thinking.}
            total_tokens: {type: integer, description: Input and output together.}

    ImageError:
      description: Why a picture was not made.
      type: object
      properties:
        message: {type: string, description: "The cause, for people."}
        code: {type: [string, "null"], description: "The cause, for programs."}
        type: {type: string, description: The broad class of the error.}
        param: {type: [string, "null"], description: The setting at fault.}
        moderation_details:
          description: Set when screening blocked it.
          type: object
          properties:
            categories: {type: array, items: {type: string}, description: The categories that were hit.}
            moderation_stage:
              description: Whether the prompt or the picture was blocked.
              type: string
              enum: [input, output, unknown]
