"""The official SDK's nearest way to each feature that it has."""

from base64 import b64encode
from functools import cache
from itertools import takewhile

import httpx2
import numpy as np
import openai

from benchmarks import traffic
from benchmarks.clients import EMBEDDING_MODEL, KEY, MODEL
from benchmarks.clients.inputs import ASK, Rivers, deltas, document
from benchmarks.feature_traffic import recordings

_CHAT = {"model": MODEL, "messages": [{"role": "user", "content": traffic.QUESTION}]}


@cache
def _messages(size):
    return list(map(_message, traffic.history(size)))


def _message(item):
    if "role" in item:
        return {"role": item["role"], "content": item["content"][0]["text"]}
    if "output" in item:
        return {"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]}
    function = {"name": item["name"], "arguments": item["arguments"]}
    return {"role": "assistant", "tool_calls": [{"id": item["call_id"], "type": "function", "function": function}]}


class Sync:
    def __init__(self, url):
        self.client = openai.OpenAI(base_url=url, api_key=KEY)
        self.responses, self.chat = self.client.responses, self.client.chat.completions
        self.own = openai.OpenAI(base_url=url, api_key=KEY, http_client=httpx2.Client()).responses
        self.socket = None

    def parse_pydantic(self, size):
        return self.responses.parse(text_format=Rivers, **ASK).output_parsed.rivers

    def history(self, size):
        self.responses.create(model=MODEL, input=traffic.history(size))
        return range(size)

    def chat_call(self, size):
        self.chat.create(model=MODEL, messages=_messages(size))
        return range(size)

    def chat_text(self, size):
        return [delta.content for delta in self._chat_deltas() if delta.content]

    def chat_arguments(self, size):
        return [call for delta in self._chat_deltas() for call in delta.tool_calls or () if call.function.arguments]

    def _chat_deltas(self):
        return [choice.delta for chunk in self.chat.create(**_CHAT, stream=True) for choice in chunk.choices]

    def slow_path(self, size):
        return self.responses.create(**ASK).output

    def recordings(self, size):
        for number, row in list(enumerate(recordings())) * (size // 100):
            resource, request = (self.chat, _CHAT) if row["api"] == "chat" else (self.responses, ASK)
            reply = resource.create(**request | {"model": str(number), "stream": row["stream"]})
            if row["stream"]:
                list(reply)
        return range(size)

    def attachment(self, size):
        data = f"data:application/pdf;base64,{b64encode(document(size)).decode()}"
        part = {"type": "input_file", "filename": "file.pdf", "file_data": data}
        self.responses.create(model=MODEL, input=[{"role": "user", "content": [part]}])
        return range(size)

    def bulk(self, size):
        texts = traffic.texts(size)
        batches = (texts[start : start + 1000] for start in range(0, size, 1000))
        replies = (self.client.embeddings.create(model=EMBEDDING_MODEL, input=batch) for batch in batches)
        return np.concatenate([np.array([item.embedding for item in reply.data], np.float32) for reply in replies])

    def socket_turn(self, size):
        self.socket = self.socket or self.responses.connect().enter()
        self.socket.response.create(**ASK)
        return deltas(takewhile(lambda event: event.type != "response.completed", self.socket))

    socket_paced = socket_turn

    def own_calls(self, size):
        return [self.own.create(**ASK) for _ in range(size)]

    def own_stream(self, size):
        return deltas(self.own.create(**ASK, stream=True))

    own_paced = own_stream
