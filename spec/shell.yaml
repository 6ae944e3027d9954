# The tools that run commands and edit files.

x-shared-fields:
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}
    call_id: {type: string, default: "", description: Pairs a call with its output.}
    status: {anyOf: [{$ref: "#/components/schemas/ItemStatus"}, {type: "null"}], description: How far it has come.}
  exchange: &exchange
    <<: *item
    caller: {anyOf: [{$ref: "#/components/schemas/Caller"}, {type: "null"}], description: Who made the call.}
    created_by: {type: string, description: Who made the item.}
  file: &file
    path: {type: string, default: "", description: "The file, relative to the workspace."}

components:
  schemas:
    ShellTool:
      description: Lets the model run shell commands.
      type: object
      required: [type]
      properties:
        type: {const: shell}
        environment: {anyOf: [{$ref: "#/components/schemas/Environment"}, {type: "null"}], description: Where they run.}
        allowed_callers:
          description: Who may call it.
          anyOf: [{$ref: "#/components/schemas/AllowedCallers"}, {type: "null"}]

    ShellCall:
      description: The model wants commands run.
      type: object
      required: [type, call_id]
      properties:
        type: {const: shell_call}
        <<: *exchange
        action:
          description: The commands and their limits.
          type: object
          required: [commands]
          properties:
            commands: {type: array, items: {type: string}, default: [], description: "Command lines, to run in order."}
            timeout_ms: {type: [integer, "null"], description: Give up after this many milliseconds.}
            max_output_length: {type: [integer, "null"], description: Keep at most this many characters of output.}
        environment: {anyOf: [{$ref: "#/components/schemas/Environment"}, {type: "null"}], description: Where they run.}

    ShellCallOutput:
      description: What the commands did.
      type: object
      required: [type, call_id, output]
      properties:
        type: {const: shell_call_output}
        <<: *exchange
        output:
          description: One entry for each command.
          type: array
          items: {$ref: "#/components/schemas/CommandOutput"}
          default: []
        max_output_length: {type: [integer, "null"], description: The limit that the call set.}

    CommandOutput:
      description: What one command did.
      type: object
      required: [stdout, stderr, outcome]
      properties:
        stdout: {type: string, default: "", description: Its standard output.}
        stderr: {type: string, default: "", description: Its standard error.}
        outcome:
          description: How it ended.
          discriminator: {propertyName: type}
          oneOf: [{$ref: "#/components/schemas/CommandExit"}, {$ref: "#/components/schemas/CommandTimeout"}]
        created_by: {type: string, description: Who made the entry.}

    CommandExit:
      description: The command ran to its end.
      type: object
      required: [type, exit_code]
      properties:
        type: {const: exit}
        exit_code: {type: integer, description: "Its status, where 0 is success."}

    CommandTimeout:
      description: The command ran out of time.
      type: object
      required: [type]
      properties:
        type: {const: timeout}

    LocalShellTool:
      description: The older shell tool, which always runs on your machine.
      type: object
      required: [type]
      properties:
        type: {const: local_shell}

    LocalShellCall:
      description: The model wants a program run on your machine.
      type: object
      required: [type, call_id]
      properties:
        type: {const: local_shell_call}
        <<: *item
        action: {$ref: "#/components/schemas/ExecAction", description: The program and its setting.}

    ExecAction:
      description: A program to start.
      type: object
      required: [type, command]
      properties:
        type: {const: exec}
        command: {type: array, items: {type: string}, default: [], description: Its name and arguments.}
        env: {type: object, additionalProperties: {type: string}, description: Environment variables to give it.}
        working_directory: {type: [string, "null"], description: The folder to start in.}
        user: {type: [string, "null"], description: The account to run as.}
        timeout_ms: {type: [integer, "null"], description: Give up after this many milliseconds.}

    LocalShellCallOutput:
      description: What the program did.
      type: object
      required: [type, output]
      properties:
        type: {const: local_shell_call_output}
        <<: *item
        output: {type: string, default: "", description: "Its result, as JSON text."}

    ApplyPatchTool:
      description: Lets the model edit your files with diffs.
      type: object
      required: [type]
      properties:
        type: {const: apply_patch}
        allowed_callers:
          description: Who may call it.
          anyOf: [{$ref: "#/components/schemas/AllowedCallers"}, {type: "null"}]

    ApplyPatchCall:
      description: The model wants a file changed.
      type: object
      required: [type, call_id]
      properties:
        type: {const: apply_patch_call}
        <<: *exchange
        operation:
          description: The change.
          discriminator: {propertyName: type}
          oneOf:
            - {$ref: "#/components/schemas/CreateFile"}
            - {$ref: "#/components/schemas/UpdateFile"}
            - {$ref: "#/components/schemas/DeleteFile"}

    CreateFile:
      description: Make a new file.
      type: object
      required: [type, path, diff]
      properties:
        type: {const: create_file}
        <<: *file
        diff: {type: string, default: "", description: "Its content, as added lines."}

    UpdateFile:
      description: Edit a file.
      type: object
      required: [type, path, diff]
      properties:
        type: {const: update_file}
        <<: *file
        diff: {type: string, default: "", description: The lines to change.}

    DeleteFile:
      description: Remove a file.
      type: object
      required: [type, path]
      properties:
        type: {const: delete_file}
        <<: *file

    ApplyPatchCallOutput:
      description: "Whether a change was made: `status` is `completed` or `failed`."
      type: object
      required: [type, call_id]
      properties:
        type: {const: apply_patch_call_output}
        <<: *exchange
        output: {type: [string, "null"], description: "Anything that the model should know, such as why it failed."}
