# The tool that works a screen, a mouse and a keyboard.

x-shared-fields:
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}
    call_id: {type: string, default: "", description: Pairs a call with its output.}
    status: {anyOf: [{$ref: "#/components/schemas/ItemStatus"}, {type: "null"}], description: How far it has come.}
  point: &point
    x: {type: integer, default: 0, description: Pixels from the left edge.}
    "y": {type: integer, default: 0, description: Pixels from the top edge.}
  held: &held
    keys: {type: [array, "null"], items: {type: string}, description: Keys to hold down meanwhile.}

components:
  schemas:
    ComputerTool:
      description: Lets the model work a computer that you provide.
      type: object
      required: [type]
      properties:
        type: {const: computer}

    ComputerPreviewTool:
      description: The first version of the computer tool.
      type: object
      required: [type, environment, display_width, display_height]
      properties:
        type: {const: computer_use_preview}
        environment: {type: string, enum: [windows, mac, linux, ubuntu, browser], description: What the screen shows.}
        display_width: {type: integer, description: The screen's width in pixels.}
        display_height: {type: integer, description: The screen's height in pixels.}

    ComputerCall:
      description: The model wants something done on the screen.
      type: object
      required: [type, call_id]
      properties:
        type: {const: computer_call}
        <<: *item
        actions:
          description: The steps, in order.
          type: array
          items: {$ref: "#/components/schemas/ComputerAction"}
        action: {$ref: "#/components/schemas/ComputerAction", description: "The one step, in the tool's first version."}
        pending_safety_checks:
          description: Warnings that a person should confirm first.
          type: array
          items: {$ref: "#/components/schemas/SafetyCheck"}
          default: []

    ComputerCallOutput:
      description: The screen after the steps.
      type: object
      required: [type, call_id, output]
      properties:
        type: {const: computer_call_output}
        <<: *item
        output: {$ref: "#/components/schemas/ComputerScreenshot", description: A picture of it.}
        acknowledged_safety_checks:
          description: The warnings that were confirmed.
          type: [array, "null"]
          items: {$ref: "#/components/schemas/SafetyCheck"}
        created_by: {type: string, description: Who made the item.}

    ComputerScreenshot:
      description: A picture of the screen.
      type: object
      required: [type]
      properties:
        type: {const: computer_screenshot}
        image_url: {type: [string, "null"], description: "A web address, or a `data:` URL with the picture in it."}
        file_id: {type: [string, "null"], description: "An upload to use, if there is no URL."}
        detail: {$ref: "#/components/schemas/ImageDetail", description: How closely to look.}
        prompt_cache_breakpoint:
          description: Cache the prompt up to and including this part.
          $ref: "#/components/schemas/CacheBreakpoint"

    SafetyCheck:
      description: A warning about a step.
      type: object
      required: [id]
      properties:
        id: {type: string, description: Names the warning when you confirm it.}
        code: {type: [string, "null"], description: "The risk, for programs."}
        message: {type: [string, "null"], description: "The risk, for people."}

    ComputerAction:
      description: A step on the screen.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/ClickAction"}
        - {$ref: "#/components/schemas/DoubleClickAction"}
        - {$ref: "#/components/schemas/DragAction"}
        - {$ref: "#/components/schemas/MoveAction"}
        - {$ref: "#/components/schemas/ScrollAction"}
        - {$ref: "#/components/schemas/KeypressAction"}
        - {$ref: "#/components/schemas/TypeAction"}
        - {$ref: "#/components/schemas/ScreenshotAction"}
        - {$ref: "#/components/schemas/WaitAction"}

    ClickAction:
      description: Click at a point.
      type: object
      required: [type]
      properties:
        type: {const: click}
        <<: [*point, *held]
        button: {type: string, enum: [left, right, wheel, back, forward], description: Which mouse button.}

    DoubleClickAction:
      description: Click twice at a point.
      type: object
      required: [type]
      properties:
        type: {const: double_click}
        <<: [*point, *held]

    DragAction:
      description: Move the mouse with its button down.
      type: object
      required: [type, path]
      properties:
        type: {const: drag}
        path:
          description: The points to pass through.
          type: array
          items: {$ref: "#/components/schemas/Point"}
          default: []
        <<: *held

    Point:
      description: A place on the screen.
      type: object
      properties:
        <<: *point

    MoveAction:
      description: Put the pointer at a point.
      type: object
      required: [type]
      properties:
        type: {const: move}
        <<: [*point, *held]

    ScrollAction:
      description: Scroll with the pointer at a point.
      type: object
      required: [type]
      properties:
        type: {const: scroll}
        <<: [*point, *held]
        scroll_x: {type: integer, default: 0, description: How far to the right.}
        scroll_y: {type: integer, default: 0, description: How far down.}

    KeypressAction:
      description: Press keys together.
      type: object
      required: [type, keys]
      properties:
        type: {const: keypress}
        keys: {type: array, items: {type: string}, default: [], description: Their names.}

    TypeAction:
      description: Enter text at the keyboard.
      type: object
      required: [type, text]
      properties:
        type: {const: type}
        text: {type: string, default: "", description: The characters.}

    ScreenshotAction:
      description: Only look at the screen.
      type: object
      required: [type]
      properties:
        type: {const: screenshot}

    WaitAction:
      description: Let a moment pass.
      type: object
      required: [type]
      properties:
        type: {const: wait}
