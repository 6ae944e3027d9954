import litellm

from benchmarks.clients import EMBEDDING_MODEL, KEY, MODEL


class Sync:
    def __init__(self, url):
        self.options = {"api_base": url, "api_key": KEY}

    def call(self, input):
        return litellm.responses(model=f"openai/{MODEL}", input=input, **self.options).output_text

    def stream(self, input):
        for event in litellm.responses(model=f"openai/{MODEL}", input=input, stream=True, **self.options):
            if event.type == "response.output_text.delta":
                yield event.delta

    def embed(self, texts):
        import numpy as np

        reply = litellm.embedding(model=f"openai/{EMBEDDING_MODEL}", input=texts, **self.options)
        return np.array([item["embedding"] for item in reply.data], np.float32)


class Async:
    def __init__(self, url):
        self.options = {"api_base": url, "api_key": KEY}

    async def stream(self, input):
        async for event in await litellm.aresponses(model=f"openai/{MODEL}", input=input, stream=True, **self.options):
            if event.type == "response.output_text.delta":
                yield event.delta
