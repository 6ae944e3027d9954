# Tools on Model Context Protocol servers, which the vendor calls for you.

x-shared-fields:
  item: &item
    id: {type: string, description: The vendor's id for the item.}
    agent: {$ref: "#/components/schemas/Agent", description: "The agent that made it, if several work."}
  call: &call
    <<: *item
    server_label: {type: string, default: "", description: Your label for the server.}
    name: {type: string, default: "", description: The tool on that server.}
    arguments: {type: string, default: "", description: "The arguments, as JSON text."}

components:
  schemas:
    McpTool:
      description: Lets the model use an MCP server's tools.
      type: object
      required: [type, server_label]
      properties:
        type: {const: mcp}
        server_label: {type: string, default: "", description: "Your label for the server, which its calls will carry."}
        server_description: {type: string, description: Tells the model what the server is for.}
        server_url: {type: string, description: The server's address.}
        connector_id:
          description: A server that the vendor runs, instead of an address.
          type: string
          enum:
            [connector_dropbox, connector_gmail, connector_googlecalendar, connector_googledrive,
             connector_microsoftteams, connector_outlookcalendar, connector_outlookemail, connector_sharepoint]
        tunnel_id: {type: string, description: "A tunnel to a private server, instead of an address."}
        authorization: {type: string, description: The OAuth token that the vendor presents to the server.}
        headers:
          description: Headers that the vendor adds when it calls the server.
          type: [object, "null"]
          additionalProperties: {type: string}
        allowed_tools:
          description: Offer only these of its tools.
          anyOf: [{type: array, items: {type: string}}, {$ref: "#/components/schemas/McpFilter"}, {type: "null"}]
        require_approval:
          description: Which calls wait for your consent.
          anyOf:
            - {type: string, enum: [always, never]}
            - {$ref: "#/components/schemas/McpApprovalRules"}
            - {type: "null"}
        allowed_callers:
          description: Who may call its tools.
          anyOf: [{$ref: "#/components/schemas/AllowedCallers"}, {type: "null"}]
        defer_loading: {type: boolean, description: Keep its tools out of the prompt until a tool search finds them.}

    McpFilter:
      description: Selects some of a server's tools.
      type: object
      properties:
        tool_names: {type: array, items: {type: string}, description: Those with these names.}
        read_only: {type: boolean, description: Those that the server marks as changing nothing.}

    McpApprovalRules:
      description: Which calls wait for your consent.
      type: object
      properties:
        always: {$ref: "#/components/schemas/McpFilter", description: The tools that do.}
        never: {$ref: "#/components/schemas/McpFilter", description: The tools that do not.}

    McpListTools:
      description: What a server said that it offers.
      type: object
      required: [type, server_label, tools]
      properties:
        type: {const: mcp_list_tools}
        <<: *item
        server_label: {type: string, default: "", description: Your label for the server.}
        tools: {type: array, items: {$ref: "#/components/schemas/McpToolInfo"}, default: [], description: Its tools.}
        error: {type: [string, "null"], description: Why there is no list.}

    McpToolInfo:
      description: A tool, as its server describes it.
      type: object
      required: [name]
      properties:
        name: {type: string, default: "", description: What it is called by.}
        description: {type: [string, "null"], description: What it does.}
        input_schema: {description: The JSON Schema of its arguments.}
        annotations: {description: "The server's hints, such as that it only reads."}

    McpCall:
      description: A call that the vendor made to a server.
      type: object
      required: [type, server_label, name, arguments]
      properties:
        type: {const: mcp_call}
        <<: *call
        output: {type: [string, "null"], description: What the tool returned.}
        error:
          description: Why it returned nothing.
          anyOf: [{type: string}, {$ref: "#/components/schemas/McpError"}, {type: "null"}]
        approval_request_id: {type: [string, "null"], description: The request for consent that came before.}
        status:
          description: How far the call has come.
          type: string
          enum: [in_progress, calling, completed, incomplete, failed]

    McpError:
      description: Why a call to a server failed.
      discriminator: {propertyName: type}
      oneOf:
        - {$ref: "#/components/schemas/McpProtocolError"}
        - {$ref: "#/components/schemas/McpExecutionError"}
        - {$ref: "#/components/schemas/McpHttpError"}

    McpProtocolError:
      description: The server answered with a JSON-RPC error.
      type: object
      required: [type]
      properties:
        type: {const: mcp_protocol_error}
        code: {type: integer, description: The error's number.}
        message: {type: string, description: The error's text.}

    McpExecutionError:
      description: The tool ran and reported a failure.
      type: object
      required: [type]
      properties:
        type: {const: mcp_tool_execution_error}
        content: {description: Its report.}

    McpHttpError:
      description: The server answered with an HTTP error.
      type: object
      required: [type]
      properties:
        type: {const: http_error}
        code: {type: integer, description: The status.}
        message: {type: string, description: The error's text.}

    McpApprovalRequest:
      description: A call that waits for your consent.
      type: object
      required: [type, server_label, name, arguments]
      properties:
        type: {const: mcp_approval_request}
        <<: *call

    McpApprovalResponse:
      description: Your decision on a call that waits.
      type: object
      required: [type, approval_request_id, approve]
      properties:
        type: {const: mcp_approval_response}
        <<: *item
        approval_request_id: {type: string, default: "", description: The `id` of the request.}
        approve: {type: boolean, description: True lets the call go ahead.}
        reason: {type: [string, "null"], description: Why you decided so.}
