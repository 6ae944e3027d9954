"""Chat Completions replies, written by hand."""

import json

from respwire.testing import Reply

ASK = {"model": "m", "input": "Hi"}
USAGE = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
DONE = "[DONE]"


def completion(finish="stop", **message):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return {"id": "c1", "object": "chat.completion", "created": 5, "model": "m", "choices": [choice], "usage": USAGE}


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c1", "object": "chat.completion.chunk", "created": 5, "model": "m", "choices": [choice]}


def usage_chunk():
    return chunk() | {"choices": [], "usage": USAGE}


def call(call_id=None, name=None, arguments=None, **fields):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}, **fields}


def frames(*chunks):
    return [
        f"data: {each if isinstance(each, str) else json.dumps(each)}\n\n".encode(errors="replace") for each in chunks
    ]


def sse(*chunks):
    return Reply.raw(b"".join(frames(*chunks)))


def calls_of(reply):
    return [(each.call_id, each.name, each.arguments) for each in reply.function_calls]


def read(client):
    """The events of a stream, and its reply."""
    with client.responses.stream(**ASK) as stream:
        return list(stream), stream.response


def deltas(events, kind="output_text"):
    return [event.delta for event in events if event.type == f"response.{kind}.delta"]
