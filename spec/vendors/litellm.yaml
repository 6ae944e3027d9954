overlay: 1.1.0
info: {title: LiteLLM proxy, version: "1"}
actions:
  - target: $
    update:
      x-vendor:
        evidence: docs
        notes: Pass your proxy's `base_url`, or set `LITELLM_PROXY_API_BASE`. The quirks of the upstream can show through.
        base_url: http://localhost:4000/v1
        base_url_env: LITELLM_PROXY_API_BASE
        auth: {env: LITELLM_PROXY_API_KEY}
        responses:
          default: {store: false} # Some upstreams store prompts unless told not to.
          reasoning: {replay: text} # Each upstream has its own form, which goes back as it came.
