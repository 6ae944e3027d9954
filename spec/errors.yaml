# What a vendor says when a call fails.

components:
  schemas:
    ErrorBody:
      description: The body of a reply with an error status.
      type: object
      properties:
        error: {$ref: "#/components/schemas/ResponseError", description: What went wrong.}

    ResponseError:
      description: What went wrong.
      type: object
      properties:
        message: {type: string, default: "", description: "The cause, for people."}
        code:
          description: The cause, for programs. Some vendors put an HTTP status here.
          anyOf: [{$ref: "#/components/schemas/ErrorCode"}, {type: integer}]
        type:
          description: The broad class of the error.
          anyOf: [{enum: [invalid_request_error, server_error]}, {type: string}]
        param: {type: string, description: The parameter at fault.}
        misalignment:
          description: Set when a safety review stopped the model.
          $ref: "#/components/schemas/Misalignment"
        headers:
          description: On a socket, the headers that an HTTP reply would have had.
          type: object
          additionalProperties: {type: string}
        details:
          description: On a socket, the buffer that the error is about.
          type: object
          properties:
            buffer_id: {type: string, description: The buffer's id.}
            expires_at: {type: number, description: "When it lapses, in Unix seconds."}

    ErrorCode:
      description: The well-known causes of failure. Vendors have many more.
      type: string
      enum:
        [server_error, rate_limit_exceeded, invalid_prompt, data_residency_mismatch, bio_policy,
         misalignment_policy_violation, vector_store_timeout, invalid_image, invalid_image_format, invalid_base64_image,
         invalid_image_url, image_too_large, image_too_small, image_parse_error, image_content_policy_violation,
         invalid_image_mode, image_file_too_large, unsupported_image_media_type, empty_image_file,
         failed_to_download_image, image_file_not_found, response_not_found, invalid_input, steering_not_supported,
         too_many_pending_steers, response_already_completed, response_not_active, successor_creation_failed]

    Misalignment:
      description: Why a safety review stopped the model.
      type: object
      properties:
        error_type:
          description: The kind of risk that was seen.
          anyOf:
            - {enum: [potentially_unintended_data_transfer, potentially_unintended_data_access, potentially_unintended_destructive_activity, other]}
            - {type: string}
        detailed_explanation: {type: string, description: The reviewer's account.}
        review_target: {type: string, description: A handle for taking the review further.}
        steer:
          description: A suggested way to go on.
          type: object
          properties:
            message: {type: string, description: The instruction to send.}
