"""The official SDK. Streams are its raw events, which cost less than its accumulating helper."""

import openai

from benchmarks.clients import EMBEDDING_MODEL, KEY, MODEL


class Sync:
    def __init__(self, url):
        self.client = openai.OpenAI(base_url=url, api_key=KEY)

    def call(self, input):
        return self.client.responses.create(model=MODEL, input=input).output_text

    def stream(self, input):
        with self.client.responses.create(model=MODEL, input=input, stream=True) as stream:
            for event in stream:
                if event.type == "response.output_text.delta":
                    yield event.delta

    def embed(self, texts):
        return _array(self.client.embeddings.create(model=EMBEDDING_MODEL, input=texts))


class Async:
    def __init__(self, url, http_client=None):
        self.client = openai.AsyncOpenAI(base_url=url, api_key=KEY, http_client=http_client)

    async def call(self, input):
        return (await self.client.responses.create(model=MODEL, input=input)).output_text

    async def stream(self, input):
        async with await self.client.responses.create(model=MODEL, input=input, stream=True) as stream:
            async for event in stream:
                if event.type == "response.output_text.delta":
                    yield event.delta

    async def embed(self, texts):
        return _array(await self.client.embeddings.create(model=EMBEDDING_MODEL, input=texts))


class Aiohttp(Async):
    def __init__(self, url):
        super().__init__(url, openai.DefaultAioHttpClient())


def _array(reply):
    import numpy as np

    return np.array([item.embedding for item in reply.data], np.float32)
