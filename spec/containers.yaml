# The code interpreter, and the places where a model's code and commands run.

x-shared-fields:
  container: &container
    file_ids: {type: array, items: {type: string}, description: Uploads to copy into it.}
    memory_limit: {type: [string, "null"], enum: [1g, 4g, 16g, 64g, null], description: How much memory it gets.}
    network_policy: {$ref: "#/components/schemas/NetworkPolicy", description: What it may connect to.}
  skill: &skill
    name: {type: string, default: "", description: What the model knows the skill by.}
    description: {type: string, default: "", description: Tells the model when to use it.}
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}

components:
  schemas:
    CodeInterpreterTool:
      description: Lets the model run Python at the vendor.
      type: object
      required: [type]
      properties:
        type: {const: code_interpreter}
        container:
          description: An existing container's id, or the settings for a new one.
          anyOf: [{type: string}, {$ref: "#/components/schemas/InterpreterContainer"}]
        allowed_callers:
          description: Who may call it.
          anyOf: [{$ref: "#/components/schemas/AllowedCallers"}, {type: "null"}]

    InterpreterContainer:
      description: A container that the vendor sets up for the interpreter.
      type: object
      required: [type]
      properties:
        type: {const: auto}
        <<: *container

    CodeInterpreterCall:
      description: Python that the model ran.
      type: object
      required: [type]
      properties:
        type: {const: code_interpreter_call}
        <<: *item
        code: {type: [string, "null"], description: Its source.}
        container_id: {type: string, description: Where it ran.}
        outputs:
          description: What it printed and drew, if `include` asks for that.
          type: [array, "null"]
          items:
            discriminator: {propertyName: type}
            oneOf: [{$ref: "#/components/schemas/CodeLogs"}, {$ref: "#/components/schemas/CodeImage"}]
        status:
          description: How far the run has come.
          type: string
          enum: [in_progress, interpreting, completed, incomplete, failed]

    CodeLogs:
      description: What the code printed.
      type: object
      required: [type, logs]
      properties:
        type: {const: logs}
        logs: {type: string, default: "", description: The text.}

    CodeImage:
      description: A picture that the code drew.
      type: object
      required: [type, url]
      properties:
        type: {const: image}
        url: {type: string, default: "", description: Where to fetch it.}

    Environment:
      description: Where shell commands run.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/AutoContainer"}
        - {$ref: "#/components/schemas/ContainerReference"}
        - {$ref: "#/components/schemas/LocalEnvironment"}

    AutoContainer:
      description: A container that the vendor sets up for the shell.
      type: object
      required: [type]
      properties:
        type: {const: container_auto}
        <<: *container
        skills:
          description: Skills to install in it.
          type: array
          items:
            discriminator: {propertyName: type}
            oneOf: [{$ref: "#/components/schemas/SkillReference"}, {$ref: "#/components/schemas/InlineSkill"}]

    ContainerReference:
      description: A container that already exists.
      type: object
      required: [type, container_id]
      properties:
        type: {const: container_reference}
        container_id: {type: string, default: "", description: Its id.}

    LocalEnvironment:
      description: "Your own machine: you run the commands."
      type: object
      required: [type]
      properties:
        type: {const: local}
        skills: {type: array, items: {$ref: "#/components/schemas/LocalSkill"}, description: The skills that it has.}

    NetworkPolicy:
      description: What a container may connect to.
      discriminator: {propertyName: type}
      oneOf: [{$ref: "#/components/schemas/NetworkDisabled"}, {$ref: "#/components/schemas/NetworkAllowlist"}]

    NetworkDisabled:
      description: Nothing.
      type: object
      required: [type]
      properties:
        type: {const: disabled}

    NetworkAllowlist:
      description: Only some domains.
      type: object
      required: [type, allowed_domains]
      properties:
        type: {const: allowlist}
        allowed_domains: {type: array, items: {type: string}, default: [], description: Those domains.}
        domain_secrets:
          description: Credentials to use with them.
          type: array
          items: {$ref: "#/components/schemas/DomainSecret"}

    DomainSecret:
      description: A credential that goes to one domain only.
      type: object
      required: [domain, name, value]
      properties:
        domain: {type: string, default: "", description: The domain that may receive it.}
        name: {type: string, default: "", description: What code in the container knows it by.}
        value: {type: string, default: "", description: The credential itself.}

    SkillReference:
      description: A skill that is stored at the vendor.
      type: object
      required: [type, skill_id]
      properties:
        type: {const: skill_reference}
        skill_id: {type: string, default: "", description: Its id.}
        version: {type: string, description: "A revision's number, or `latest`."}

    InlineSkill:
      description: A skill that is sent with the request.
      type: object
      required: [type, name, description, source]
      properties:
        type: {const: inline}
        <<: *skill
        source: {$ref: "#/components/schemas/SkillArchive", description: Its files.}

    SkillArchive:
      description: A skill's files, zipped.
      type: object
      required: [type, media_type, data]
      properties:
        type: {const: base64}
        media_type:
          description: The archive's format.
          type: string
          enum: [application/zip]
          default: application/zip
        data: {type: string, default: "", description: "The archive, in base64."}

    LocalSkill:
      description: A skill on your own machine.
      type: object
      required: [name, description, path]
      properties:
        <<: *skill
        path: {type: string, default: "", description: Its folder.}
