# Screening for harmful content.

components:
  schemas:
    ModerationOptions:
      description: How to screen a call.
      type: object
      required: [model]
      properties:
        model: {type: string, description: The classifier's id.}
        policy:
          description: What to do with a finding.
          type: [object, "null"]
          properties:
            input:
              description: For what you send.
              anyOf: [{$ref: "#/components/schemas/ModerationPolicy"}, {type: "null"}]
            output:
              description: For what the model writes.
              anyOf: [{$ref: "#/components/schemas/ModerationPolicy"}, {type: "null"}]

    ModerationPolicy:
      description: What to do with a finding on one side of a call.
      type: object
      required: [mode]
      properties:
        mode: {type: string, enum: [score, block], description: "Only report it, or stop the call."}

    Moderation:
      description: What the screening found.
      type: object
      properties:
        input: {$ref: "#/components/schemas/Verdict", description: On what you sent.}
        output: {$ref: "#/components/schemas/Verdict", description: On what the model wrote.}

    Verdict:
      description: The outcome of screening one side of a call.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/ModerationResult"}
        - {$ref: "#/components/schemas/ModerationResults"}
        - {$ref: "#/components/schemas/ModerationFailure"}

    ModerationResult:
      description: A classifier's findings.
      type: object
      required: [type]
      properties:
        type: {const: moderation_result}
        flagged: {type: boolean, description: True if any category was hit.}
        categories:
          description: For each category, whether it was hit.
          type: object
          additionalProperties: {type: boolean}
        category_scores:
          description: For each category, the confidence from 0 to 1.
          type: object
          additionalProperties: {type: number}
        category_applied_input_types:
          description: For each category, the media that were judged.
          type: object
          additionalProperties: {type: array, items: {type: string, enum: [text, image]}}
        model: {type: string, description: The classifier's id.}

    ModerationResults:
      description: A classifier's findings, as the chat wire lists them.
      type: object
      required: [type]
      properties:
        type: {const: moderation_results}
        results: {type: array, items: {$ref: "#/components/schemas/ModerationResult"}, description: The findings.}
        model: {type: string, description: The classifier's id.}

    ModerationFailure:
      description: The classifier could not run.
      type: object
      required: [type]
      properties:
        type: {const: error}
        code: {type: string, description: "The cause, for programs."}
        message: {type: string, description: "The cause, for people."}
