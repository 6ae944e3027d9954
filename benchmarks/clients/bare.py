"""Stock httpx and msgspec, reading only the fields that the rows need. It checks nothing and never retries."""

from base64 import b64decode

import httpx
import msgspec

from benchmarks.clients import EMBEDDING_MODEL, KEY, MODEL


class Part(msgspec.Struct):
    text: str


class Item(msgspec.Struct):
    content: list[Part]


class Response(msgspec.Struct):
    output: list[Item]


class Event(msgspec.Struct):
    type: str
    delta: str = ""


class Vector(msgspec.Struct):
    embedding: str


class Vectors(msgspec.Struct):
    data: list[Vector]


_HEADERS = {"authorization": f"Bearer {KEY}", "content-type": "application/json"}
_decode_event = msgspec.json.Decoder(Event).decode


class Sync:
    def __init__(self, url):
        self.client = httpx.Client(base_url=url, headers=_HEADERS, timeout=600)

    def call(self, input):
        reply = self.client.post("responses", content=_body(input=input))
        return msgspec.json.decode(reply.content, type=Response).output[0].content[0].text

    def stream(self, input):
        rest = b""
        with self.client.stream("POST", "responses", content=_body(input=input, stream=True)) as reply:
            for chunk in reply.iter_raw():
                deltas, rest = _deltas(rest + chunk)
                yield from deltas

    def embed(self, texts):
        import numpy as np

        body = _body(model=EMBEDDING_MODEL, input=texts, encoding_format="base64")
        vectors = msgspec.json.decode(self.client.post("embeddings", content=body).content, type=Vectors).data
        packed = b"".join([b64decode(vector.embedding) for vector in vectors])
        return np.frombuffer(packed, np.float32).reshape(len(vectors), -1)


class Async:
    def __init__(self, url):
        self.client = httpx.AsyncClient(base_url=url, headers=_HEADERS, timeout=600)

    async def stream(self, input):
        rest = b""
        async with self.client.stream("POST", "responses", content=_body(input=input, stream=True)) as reply:
            async for chunk in reply.aiter_raw():
                deltas, rest = _deltas(rest + chunk)
                for delta in deltas:
                    yield delta


def _body(**fields):
    return msgspec.json.encode({"model": MODEL} | fields)


def _deltas(data):
    *frames, rest = data.split(b"\n\n")
    events = [_decode_event(frame.partition(b"data: ")[2]) for frame in frames]
    return [event.delta for event in events if event.type == "response.output_text.delta"], rest
