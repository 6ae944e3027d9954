from benchmarks.clients import EMBEDDING_MODEL, KEY, MODEL
from respwire_vendors.openai import AsyncClient, Client


class Sync:
    def __init__(self, url):
        self.client = Client(base_url=url, api_key=KEY)

    def call(self, input):
        return self.client.responses.create(model=MODEL, input=input).output_text

    def stream(self, input):
        with self.client.responses.stream(model=MODEL, input=input) as stream:
            for event in stream:
                if event.type == "response.output_text.delta":
                    yield event.delta

    def embed(self, texts):
        return self.client.embeddings.create(model=EMBEDDING_MODEL, input=texts).vectors


class Async:
    fast = False

    def __init__(self, url):
        self.client = AsyncClient(base_url=url, api_key=KEY, fast=self.fast)

    async def call(self, input):
        return (await self.client.responses.create(model=MODEL, input=input)).output_text

    async def stream(self, input):
        async with self.client.responses.stream(model=MODEL, input=input) as stream:
            async for event in stream:
                if event.type == "response.output_text.delta":
                    yield event.delta

    async def embed(self, texts):
        return (await self.client.embeddings.create(model=EMBEDDING_MODEL, input=texts)).vectors


class Fast(Async):
    fast = True
