"""Builds the events and bodies that the core's tests send."""

import json

from respwire.testing import Reply

ASK = {"model": "m", "input": "When is the ferry?"}
SSE = {"content-type": "text/event-stream"}


def message(text, id="msg_1", **fields):
    part = {"type": "output_text", "text": text, "annotations": []}
    return {"type": "message", "id": id, "role": "assistant", "content": [part], **fields}


def call(name, call_id, arguments, **fields):
    return {"type": "function_call", "name": name, "call_id": call_id, "arguments": arguments, **fields}


def response(*output, status="completed", **fields):
    return {"id": "resp_1", "model": "m", "status": status, "output": list(output), **fields}


def created(**fields):
    return {"type": "response.created", "response": response(status="in_progress"), **fields}


def completed(*output, **fields):
    return {"type": "response.completed", "response": response(*output), **fields}


def added(item, index=0):
    return {"type": "response.output_item.added", "output_index": index, "item": item}


def done(item, index=0):
    return {"type": "response.output_item.done", "output_index": index, "item": item}


def delta(text, **fields):
    return {"type": "response.output_text.delta", "item_id": "msg_1", "output_index": 0, "delta": text, **fields}


def arguments(text, **fields):
    return {"type": "response.function_call_arguments.delta", "delta": text, **fields}


def frames(*events):
    return b"".join(b"data: %b\n\n" % json.dumps(event).encode() for event in events)


def raw_stream(body):
    return Reply.raw(body, headers=SSE)


def one_by_one(body):
    return [body[at : at + 1] for at in range(len(body))]


def read_all(client, **params):
    """The events of a stream, and its reply."""
    with client.responses.stream(**ASK | params) as stream:
        return list(stream), stream.response


def calls_of(reply):
    return [(item.name, item.call_id, item.arguments) for item in reply.function_calls]
