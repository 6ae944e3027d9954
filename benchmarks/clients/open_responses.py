"""openresponses-client, which is async only and has no embeddings."""

from openresponses_client import OpenResponsesClient

from benchmarks.clients import KEY, MODEL


class Async:
    def __init__(self, url):
        self.client = OpenResponsesClient(url, api_key=KEY)

    async def call(self, input):
        return (await self.client.create(model=MODEL, input=input)).output_text

    async def stream(self, input):
        async with self.client.stream(model=MODEL, input=input) as stream:
            async for event in stream:
                if event.type == "response.output_text.delta":
                    yield event.delta
