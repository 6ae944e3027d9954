"""Seeded streams and replies, split, cut and damaged. Each ends in the right reply or in a `respwire.Error`."""

import copy
import json
from contextlib import suppress
from itertools import pairwise
from random import Random

import pytest

import respwire
from respwire.testing import Reply, SeenRequest
from tests.core.events import call, calls_of, frames, message, raw_stream, read_all, response

ALPHABET = ["a", " ", "é", "語", "🚢", "\u2028", "\n", "\r", '"', "\\", "data: ", "{"]
ODD_VALUES = [None, 0, -1, 1.5, 2**70, True, "", "x", "\ud83d", [], [None], [[]], {}, {"type": None}, {"type": []}]
both_wires = pytest.mark.parametrize("wire", ["responses", "chat"])


def random_text(random):
    return "x" + "".join(random.choices(ALPHABET, k=random.randint(0, 8)))


def random_items(random):
    thought = {"type": "reasoning", "id": "rs", "summary": [], "content": [{"type": "reasoning_text", "text": "Hm."}]}
    calls = [
        call("f", f"c{n}", json.dumps({"a": random_text(random)}), id=f"f{n}") for n in range(random.randint(0, 2))
    ]
    return [thought] * random.randint(0, 1) + [message(random_text(random))] + calls


def rendered(items, wire, *, streaming):
    """The JSON documents of a reply: its events, or its one body."""
    headers = {"accept": "text/event-stream"} if streaming else {}
    request = SeenRequest("POST", "/", headers, b'{"messages": []}' if wire == "chat" else b"{}")
    content = Reply.items(*items).render(request).content
    texts = [frame.partition(b"data: ")[2] for frame in content] if streaming else [content]
    return [json.loads(text) for text in texts if b"[DONE]" not in text]


def as_bytes(events, random):
    text = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events)
    return text.replace("\n", random.choice(["\n", "\r", "\r\n"])).encode()


def assert_right(reply, items):
    assert reply.output_text == next(item["content"][0]["text"] for item in items if item["type"] == "message")
    assert calls_of(reply) == [("f", item["call_id"], item["arguments"]) for item in items if "call_id" in item]


def places(document):
    members = document.items() if isinstance(document, dict) else enumerate(document)
    for key, member in members:
        yield document, key
        if isinstance(member, dict | list):
            yield from places(member)


@both_wires
def test_any_split_gives_the_same_reply(vendor, connect, wire):
    client, random = connect(wire=wire), Random(1)
    for _ in range(15):
        items = random_items(random)
        body = as_bytes(rendered(items, wire, streaming=True), random)
        edges = [0, *sorted(random.sample(range(len(body)), 40)), len(body)]
        vendor.script(raw_stream([body[start:end] for start, end in pairwise(edges)]))
        assert_right(read_all(client)[1], items)


@both_wires
def test_a_cut_at_any_byte_is_never_taken_for_the_whole(vendor, wire):
    client, items = vendor.client(wire=wire, max_retries=0), [message("Go 🚢 now")]
    events = [event for event in rendered(items, wire, streaming=True) if ".done" not in event.get("type", "")]
    body, whole = as_bytes(events, Random(2)), 0
    for length in range(len(body) + 1):
        vendor.script(raw_stream(body[:length]))
        try:
            assert_right(read_all(client)[1], items)
            whole += 1
        except respwire.StreamCutError as error:
            assert error.response is None or "Go 🚢 now".startswith(error.response.output_text)
    assert 0 < whole < len(body) / 2


def test_a_stream_survives_the_loss_of_what_is_redundant(vendor):
    client, random = vendor.client(), Random(3)
    for _ in range(150):
        items = random_items(random)
        events = rendered(items, "responses", streaming=True)
        events[-1]["response"] = response()
        lost_field = random.choice(["output_index", "item_id", "content_index", "sequence_number"])
        lost_events = random.choice([("created", "content_part"), (".delta",), (".done",), ("text.done", "ments.done")])
        kept = [event for event in events if not any(word in event["type"] for word in lost_events)]
        vendor.script(Reply.events(*({k: v for k, v in event.items() if k != lost_field} for event in kept)))
        assert_right(read_all(client)[1], items)


@both_wires
@pytest.mark.parametrize("streaming", [False, True])
def test_damage_never_lets_another_exception_out(vendor, wire, streaming):
    client, random, survived = vendor.client(wire=wire, max_retries=0), Random(4), 0
    for _ in range(300):
        documents = copy.deepcopy(rendered(random_items(random), wire, streaming=streaming))
        for holder, key in random.sample(list(places(documents)), 3):
            holder[key] = random.choice(ODD_VALUES)
        vendor.script(Reply.raw(frames(*documents) if streaming else json.dumps(documents[0])))
        with suppress(respwire.Error):
            events, reply = read_all(client)
            for text in (reply.output_text, *(getattr(event, "delta", "") for event in events)):
                text.encode()
            assert isinstance(json.loads(reply.raw), dict)
            assert reply.tokens is None or reply.tokens.total >= 0
            survived += 1
    assert 30 < survived < 300
