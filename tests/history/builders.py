"""Output items, and a turn of a conversation with the scripted vendor."""

import respwire
from respwire.testing import Reply


def thought(number, **fields):
    return {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": f"cipher{number}"} | fields


def text_thought(number):
    content = [{"type": "reasoning_text", "text": f"thought {number}"}]
    return {"type": "reasoning", "id": f"rs_{number}", "summary": [], "content": content}


def said(number, **fields):
    content = [{"type": "output_text", "text": f"answer {number}", "annotations": []}]
    return {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content} | fields


def call(number, call_id="call_0", **fields):
    arguments = f'{{"n":{number}}}'
    return {
        "type": "function_call",
        "id": f"fc_{number}",
        "call_id": call_id,
        "name": "f",
        "arguments": arguments,
    } | fields


def user(text):
    return {"type": "message", "role": "user", "content": text}


def output(text, call_id="call_0"):
    return {"type": "function_call_output", "call_id": call_id, "output": text}


def without_id(item):
    return {name: value for name, value in item.items() if name != "id"}


def started(*parts):
    history = respwire.History()
    history.add_user(*parts or ["Hi"])
    return history


def turn(vendor, client, history, *items, model="m", **fields):
    """Send the history, and add the reply that holds these items."""
    vendor.script(Reply.items(*items, **fields))
    reply = client.responses.create(model=model, input=history)
    history.add(reply)
    return reply


def sent(vendor, client, history, model="m"):
    """The input with which the history is sent, and what was left out."""
    vendor.script("OK")
    reply = client.responses.create(model=model, input=history)
    body = vendor.requests[-1].json
    return body.get("input") or body["messages"], [(part.index, part.reason) for part in reply.left_out]


def elsewhere(vendor):
    return vendor.base_url.replace("/v1", "/other")
