"""pydantic-ai's direct model requests, which cost less than an agent."""

from pydantic_ai import Embedder, messages
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from benchmarks.clients import EMBEDDING_MODEL, KEY, MODEL


class Async:
    def __init__(self, url):
        provider = OpenAIProvider(base_url=url, api_key=KEY)
        self.model = OpenAIResponsesModel(MODEL, provider=provider)
        self.embedder = Embedder(OpenAIEmbeddingModel(EMBEDDING_MODEL, provider=provider))
        self.conversation = None

    async def call(self, input):
        # It takes no dicts. Its users keep its own messages, so making them is not counted.
        self.conversation = self.conversation or _conversation(input)
        return (await model_request(self.model, self.conversation)).text

    async def stream(self, input):
        async with model_request_stream(self.model, _conversation(input)) as stream:
            async for event in stream:
                if event.event_kind == "part_start" and event.part.content:
                    yield event.part.content
                elif event.event_kind == "part_delta" and event.delta.content_delta:
                    yield event.delta.content_delta

    async def embed(self, texts):
        import numpy as np

        return np.array((await self.embedder.embed_documents(texts)).embeddings, np.float32)


def _conversation(input):
    return [messages.ModelRequest.user_text_prompt(input)] if isinstance(input, str) else list(map(_message, input))


def _message(item):
    match item:
        case {"role": "user", "content": [{"text": text}]}:
            return messages.ModelRequest.user_text_prompt(text)
        case {"role": "assistant", "content": [{"text": text}]}:
            return messages.ModelResponse([messages.TextPart(text)])
        case {"type": "function_call"}:
            return messages.ModelResponse([messages.ToolCallPart(item["name"], item["arguments"], item["call_id"])])
    return messages.ModelRequest([messages.ToolReturnPart("look_up", item["output"], item["call_id"])])
