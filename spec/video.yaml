# The tool that looks into videos.

x-shared-fields:
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}
    call_id: {type: string, default: "", description: Pairs a call with its output.}
    execution: {$ref: "#/components/schemas/Execution", description: Who holds the video and reads it.}
  video: &video
    video_id: {type: string, description: "Your own name for the video, if you hold it."}
    file_id: {type: string, description: "The upload, if the vendor holds it."}
  size: &size
    width: {type: integer, description: Pixels across.}
    height: {type: integer, description: Pixels down.}

components:
  schemas:
    VideoReadTool:
      description: Lets the model look into the videos that messages refer to.
      type: object
      required: [type, execution]
      properties:
        type: {const: video_read}
        execution: {$ref: "#/components/schemas/Execution", description: Who holds the videos and reads them.}

    VideoMetadataCall:
      description: The model asks for a video's length and size.
      type: object
      required: [type, call_id]
      properties:
        type: {const: video_metadata_call}
        <<: [*item, *video]

    VideoMetadataCallOutput:
      description: A video's length and size.
      type: object
      required: [type, call_id, output]
      properties:
        type: {const: video_metadata_call_output}
        <<: *item
        output:
          description: The facts, or a text in their place.
          anyOf: [{type: string}, {$ref: "#/components/schemas/VideoMetadata"}]
          default: ""

    VideoMetadata:
      description: The facts about a video.
      type: object
      properties:
        duration_seconds: {type: number, description: Its running time.}
        <<: *size
        has_audio: {type: boolean, description: True if it has a sound track.}
        source_fps: {type: [number, "null"], description: Its own frame rate.}

    VideoReadCall:
      description: The model asks for a stretch of a video.
      type: object
      required: [type, call_id]
      properties:
        type: {const: video_read_call}
        <<: [*item, *video]
        start_seconds: {type: number, description: Where the stretch begins.}
        end_seconds: {type: number, description: Where it ends.}
        modalities:
          description: Pictures, sound, or both.
          type: array
          items: {type: string, enum: [frames, audio]}
        frames: {$ref: "#/components/schemas/FrameOptions", description: How to take the pictures.}
        compression: {type: number, description: A compression setting for the read. Its scale is not published.}
        status: {$ref: "#/components/schemas/ItemStatus", description: How far it has come.}

    FrameOptions:
      description: How to take pictures from a video.
      type: object
      properties:
        fps: {type: number, description: How many for each second.}
        crop:
          description: Keep only this rectangle.
          type: object
          properties:
            x: {type: integer, description: Its distance from the left edge.}
            "y": {type: integer, description: Its distance from the top edge.}
            <<: *size
        size:
          description: Scale each picture to this.
          type: object
          properties:
            <<: *size

    VideoReadCallOutput:
      description: A stretch of a video.
      type: object
      required: [type, call_id]
      properties:
        type: {const: video_read_call_output}
        <<: *item
        output:
          description: Its pictures and sound, or a text in their place.
          anyOf: [{type: string}, {$ref: "#/components/schemas/VideoMedia"}]
        status: {$ref: "#/components/schemas/ItemStatus", description: How far it has come.}

    VideoMedia:
      description: The pictures and sound of a stretch of video.
      type: object
      properties:
        frames: {type: array, items: {$ref: "#/components/schemas/VideoFrame"}, description: "The pictures, in order."}
        audio:
          description: The sound.
          type: object
          properties:
            audio_url: {type: string, description: A URL that holds it.}
            start_seconds: {type: number, description: Where in the video it begins.}
        prompt_cache_breakpoint:
          description: Cache the prompt up to and including this output.
          $ref: "#/components/schemas/CacheBreakpoint"

    VideoFrame:
      description: One picture from a video.
      type: object
      properties:
        image_url: {type: string, description: A URL that holds it.}
        timestamp_seconds: {type: number, description: Where in the video it stands.}
