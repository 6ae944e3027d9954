import json
from itertools import pairwise
from random import Random

import pytest

import respwire
from respwire.testing import Reply
from tests.chat.wire import ASK, DONE, call, calls_of, chunk, completion, deltas, frames, read, sse, usage_chunk

ODD_VALUES = [None, True, 0, -1, 1.5, 10**30, "", "x", "\ud83d", [], [None], [[1]], [{}], {}, {"type": []}, {"text": 1}]


def words(random):
    return "".join(random.choices(["a", " ", "é", "😀", "\u2028", '"', "\\", "{", "}", "\n", "data:"], k=6))


def split(random, text):
    """Pieces that can end between the halves of a surrogate pair."""
    units = text.replace("😀", "\ud83d\ude00")
    cuts = sorted(random.choices(range(len(units) + 1), k=random.randrange(5)))
    return [units[start:end] for start, end in pairwise([0, *cuts, len(units)])]


def made_up(random):
    """A completion, and chunks that say the same."""
    fields = (random.choice(["reasoning", "reasoning_content"]), random.choice(["content", "content", "refusal"]))
    message = {field: words(random) for field in fields if random.random() < 0.8}
    chunks = [chunk(role="assistant")]
    chunks += [chunk(**{field: piece}) for field, text in message.items() for piece in split(random, text)]
    calls = [
        (f"call_{number}", random.choice("fg"), json.dumps({"x": [words(random), {}]}, ensure_ascii=False))
        for number in range(random.randrange(4))
    ]
    style = random.choice(["counted", "zero", "absent"])
    for number, (call_id, name, arguments) in enumerate(calls):
        index = {"counted": number, "zero": 0, "absent": None}[style]
        first, *rest = split(random, arguments)
        chunks.append(chunk(tool_calls=[call(call_id, name, first, index=index)]))
        chunks += [chunk(tool_calls=[call(arguments=piece, index=index)]) for piece in rest]
    finish = random.choice(["stop", "tool_calls", "length", "content_filter"])
    whole = completion(finish, **message, tool_calls=[call(*each) for each in calls])
    return whole, [*chunks, chunk(finish), usage_chunk(), *random.choice([[], [DONE]])]


def meaning(reply):
    items = [{name: value for name, value in item.items() if name != "id"} for item in reply.wire_items()]
    return items, reply.status, reply.incomplete_details, calls_of(reply), reply.refusal


def test_chunks_mean_the_same_as_the_whole_reply(vendor, client):
    random = Random(1)
    for _ in range(150):
        whole, chunks = made_up(random)
        body = b"".join(frames(*chunks)).replace(b"\n", random.choice([b"\n", b"\r\n", b"\r"]))
        cuts = sorted(random.choices(range(len(body)), k=6))
        vendor.script(Reply.raw(whole), Reply.raw([body[a:b] for a, b in pairwise([0, *cuts, len(body)])]))
        expected = client.responses.create(**ASK)
        events, reply = read(client)
        assert (meaning(reply), reply.tokens) == (meaning(expected), expected.tokens)
        assert "".join(deltas(events)) == whole["choices"][0]["message"].get("content", "")
        assert "".join(deltas(events, "function_call_arguments")) == "".join(each[2] for each in calls_of(expected))


def test_a_stream_cut_at_any_byte_is_whole_or_an_error(vendor, connect):
    client = connect(wire="chat", max_retries=0)
    choices = [
        {"delta": {"content": "é"}},
        {"delta": {"tool_calls": [call("a", "f", "{}")]}},
        {"finish_reason": "stop"},
    ]
    answer = b"".join(frames(*({"choices": [choice]} for choice in choices)))
    body = answer + b"".join(frames(DONE))
    for size in range(len(body) + 1):
        vendor.script(Reply.raw(body[:size]))
        if size < len(answer.rstrip()):
            with pytest.raises(respwire.StreamCutError):
                read(client)
        else:
            _, reply = read(client)
            assert (reply.output_text, calls_of(reply)) == ("é", [("a", "f", "{}")])


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


def test_a_mutated_reply_is_a_reply_or_an_error(vendor, connect):
    client, random = connect(wire="chat", max_retries=0), Random(2)
    optional = ["annotations", "logprobs", "reasoning_details", "function_call", "error", "usage", "custom", "message"]
    for _ in range(400):
        whole, chunks = made_up(random)
        streamed = random.random() < 0.6
        documents = json.loads(json.dumps(chunks if streamed else [whole]))
        holder, key = random.choice(list(places(documents)))
        if isinstance(holder, dict) and random.random() < 0.4:
            key = random.choice(optional)
        holder[key] = random.choice(ODD_VALUES)
        vendor.script(sse(*documents) if streamed else Reply.raw(json.dumps(documents[0])))
        try:
            events, reply = read(client)
        except respwire.Error:
            continue
        assert reply.status in ("completed", "incomplete")
        text = "".join(deltas(events))
        assert not any("\ud800" <= letter <= "\udfff" for letter in text)
        if key in ("id", "object", "created", "model", "role", "type") and "function" not in holder:
            assert text == whole["choices"][0]["message"].get("content", "")
