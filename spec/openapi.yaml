openapi: 3.1.0
info:
  title: The Responses and embeddings wire
  version: "1"
  license: {name: MIT, identifier: MIT}
  description: |
    The protocol as vendors speak it. Each other file in this folder holds one topic's schemas, and all are merged
    into this document. What only one vendor has is in its overlay, under `vendors/`.

    - One schema serves both directions. In a reply, a field that is not `required` can be absent or null.
    - `default` is what a reader gets for an absent field, even one that requests require. It is never sent.
    - In a reply, every enum is open, and every union with a `discriminator` can hold members that are not listed.
    - Each member of such a union has a `type` of its own.
    - `x-shared-fields` holds the fields that several schemas of a file take in with YAML's `<<`.
security:
  - key: []
paths:
  /responses:
    post:
      operationId: createResponse
      summary: Ask a model for a response.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CreateResponse"}}}
      responses:
        "200": {$ref: "#/components/responses/ResponseOrStream"}
        default: {$ref: "#/components/responses/Error"}
    x-websocket:
      send: {$ref: "#/components/schemas/ClientEvent"}
      receive: {$ref: "#/components/schemas/Event"}
  /responses/{response_id}:
    parameters:
      - {name: response_id, in: path, required: true, schema: {type: string}}
    get:
      operationId: retrieveResponse
      summary: Fetch a stored response, or replay its events.
      parameters:
        - {name: query, in: query, schema: {$ref: "#/components/schemas/RetrieveQuery"}}
        - {name: stream, in: query, schema: {type: boolean}}
      responses:
        "200": {$ref: "#/components/responses/ResponseOrStream"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteResponse
      summary: Remove a stored response.
      responses:
        "200": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Error"}
  /responses/{response_id}/cancel:
    parameters:
      - {name: response_id, in: path, required: true, schema: {type: string}}
    post:
      operationId: cancelResponse
      summary: Stop a background response.
      responses:
        "200": {$ref: "#/components/responses/Response"}
        default: {$ref: "#/components/responses/Error"}
  /responses/{response_id}/input_items:
    parameters:
      - {name: response_id, in: path, required: true, schema: {type: string}}
    get:
      operationId: listInputItems
      summary: Page through what a stored response read.
      parameters:
        - {name: query, in: query, schema: {$ref: "#/components/schemas/ListQuery"}}
      responses:
        "200": {$ref: "#/components/responses/ItemList"}
        default: {$ref: "#/components/responses/Error"}
  /responses/input_tokens:
    post:
      operationId: countTokens
      summary: Measure a request's input.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CountTokens"}}}
      responses:
        "200": {$ref: "#/components/responses/TokenCount"}
        default: {$ref: "#/components/responses/Error"}
  /responses/compact:
    post:
      operationId: compactResponse
      summary: Shorten a conversation.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CompactResponse"}}}
      responses:
        "200": {$ref: "#/components/responses/Compaction"}
        default: {$ref: "#/components/responses/Error"}
  /conversations:
    post:
      operationId: createConversation
      summary: Start a stored conversation.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CreateConversation"}}}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{conversation_id}:
    parameters:
      - {name: conversation_id, in: path, required: true, schema: {type: string}}
    get:
      operationId: retrieveConversation
      summary: Fetch a stored conversation.
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: updateConversation
      summary: Change its labels.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/UpdateConversation"}}}
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteConversation
      summary: Remove it.
      responses:
        "200": {$ref: "#/components/responses/Deleted"}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{conversation_id}/items:
    parameters:
      - {name: conversation_id, in: path, required: true, schema: {type: string}}
    get:
      operationId: listItems
      summary: Page through a conversation's items.
      parameters:
        - {name: query, in: query, schema: {$ref: "#/components/schemas/ListQuery"}}
      responses:
        "200": {$ref: "#/components/responses/ItemList"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createItems
      summary: Add to its end.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CreateItems"}}}
      responses:
        "200": {$ref: "#/components/responses/ItemList"}
        default: {$ref: "#/components/responses/Error"}
  /conversations/{conversation_id}/items/{item_id}:
    parameters:
      - {name: conversation_id, in: path, required: true, schema: {type: string}}
      - {name: item_id, in: path, required: true, schema: {type: string}}
    get:
      operationId: retrieveItem
      summary: Fetch one item of a conversation.
      parameters:
        - {name: query, in: query, schema: {$ref: "#/components/schemas/RetrieveQuery"}}
      responses:
        "200": {$ref: "#/components/responses/Item"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteItem
      summary: Take it out of the conversation.
      responses:
        "200": {$ref: "#/components/responses/Conversation"}
        default: {$ref: "#/components/responses/Error"}
  /embeddings:
    post:
      operationId: createEmbedding
      summary: Turn texts into vectors.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CreateEmbedding"}}}
      responses:
        "200": {$ref: "#/components/responses/EmbeddingList"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    key: {type: http, scheme: bearer}
  responses:
    ResponseOrStream:
      description: The response, or its events if `stream` is true.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Response"}}
        text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}
    Response:
      description: The response.
      content: {application/json: {schema: {$ref: "#/components/schemas/Response"}}}
    TokenCount:
      description: The count.
      content: {application/json: {schema: {$ref: "#/components/schemas/TokenCount"}}}
    Compaction:
      description: The shorter conversation.
      content: {application/json: {schema: {$ref: "#/components/schemas/Compaction"}}}
    Conversation:
      description: The conversation.
      content: {application/json: {schema: {$ref: "#/components/schemas/Conversation"}}}
    Item:
      description: The item.
      content: {application/json: {schema: {$ref: "#/components/schemas/Item"}}}
    ItemList:
      description: A page of items.
      content: {application/json: {schema: {$ref: "#/components/schemas/ItemList"}}}
    Deleted:
      description: The receipt.
      content: {application/json: {schema: {$ref: "#/components/schemas/Deleted"}}}
    EmbeddingList:
      description: The vectors.
      content: {application/json: {schema: {$ref: "#/components/schemas/EmbeddingList"}}}
    Error:
      description: The call failed.
      content: {application/json: {schema: {$ref: "#/components/schemas/ErrorBody"}}}
