"""What of a history goes to which endpoint and model."""

import pytest

import respwire
from respwire.testing import Reply
from tests.history.builders import (
    call,
    elsewhere,
    output,
    said,
    sent,
    started,
    text_thought,
    thought,
    turn,
    user,
    without_id,
)

REJECTION = Reply.error(400, "The content could not be verified.", code="invalid_encrypted_content")
COMPACTION = {"type": "compaction", "id": "cmp_1", "encrypted_content": "all of it"}


def vendor_with(name="acme", **reasoning):
    return respwire.Vendor({"id": name, "title": name, "settings": {"responses": {"reasoning": reasoning}}})


@pytest.mark.parametrize("streaming", [False, True])
def test_items_go_back_as_they_came(vendor, connect, streaming):
    client, history = connect(), started()
    items = [
        thought(1, format="v2"),
        said(1, phase="commentary", status="completed", acme={"score": 1.5, "note": None}),
        {"type": "acme:lookup", "id": "al_1", "hits": [1, 2]},
        COMPACTION,
        call(1, signature="s"),
    ]
    vendor.script(Reply.items(*items))
    ask = {"model": "m", "input": history}
    history.add(client.responses.stream(**ask).finish() if streaming else client.responses.create(**ask))
    history.add_tool_output("call_0", "done")
    assert sent(vendor, client, history) == ([user("Hi"), *items, output("done")], [])


def test_ciphertext_is_asked_for_only_with_a_history(vendor, connect):
    client, include = connect(), ["message.output_text.logprobs"]
    vendor.otherwise = "OK"
    client.responses.create(model="m", input="Hi")
    client.responses.create(model="m", input=started(), include=include)
    connect(vendor_with(include=False)).responses.create(model="m", input=started())
    asked = [request.json.get("include") for request in vendor.requests]
    assert asked == [None, ["message.output_text.logprobs", "reasoning.encrypted_content"], None]
    assert include == ["message.output_text.logprobs"]


@pytest.mark.parametrize(
    ("settings", "item", "expected", "left_out"),
    [
        ({}, text_thought(1), [without_id(said(1))], [(1, "needs_storage")]),
        ({"replay": "text"}, text_thought(1), [text_thought(1), said(1)], []),
        ({"replay": "text"}, thought(1, encrypted_content=None), [without_id(said(1))], [(1, "needs_storage")]),
        ({"replay": "none"}, thought(1), [without_id(said(1))], [(1, "not_replayed")]),
        ({"keep_ids": False}, thought(1), [without_id(thought(1)), without_id(said(1))], []),
    ],
)
def test_reasoning_replays_as_the_overlay_says(vendor, connect, settings, item, expected, left_out):
    client, history = connect(vendor_with(**settings)), started()
    turn(vendor, client, history, item, said(1))
    assert sent(vendor, client, history) == ([user("Hi"), *expected], left_out)


def test_reasoning_stays_with_its_endpoint_and_model(vendor, connect):
    client, history = connect(vendor_with("old_name")), started()
    turn(vendor, client, history, thought(1), call(1))
    history.add_tool_output("call_0", "done")
    whole = history.items
    bare = [user("Hi"), without_id(call(1)), output("done")]
    assert sent(vendor, client, history, model="other") == (bare, [(1, "other_model")])
    assert sent(vendor, connect(base_url=elsewhere(vendor)), history) == (bare, [(1, "other_endpoint")])
    assert sent(vendor, connect(vendor_with("new_name")), history) == (whole, [])
    assert sent(vendor, connect(vendor_with(scope="endpoint")), history, model="other") == (whole, [])


def test_another_endpoint_gets_only_the_protocols_fields(vendor, connect):
    history = started()
    search = {"type": "web_search_call", "id": "ws_1", "status": "completed"}
    turn(vendor, connect(), history, search, said(1, phase="final_answer", status="completed", acme=1))
    expected = [user("Hi"), without_id(said(1, phase="final_answer"))]
    assert sent(vendor, connect(base_url=elsewhere(vendor)), history) == (expected, [(1, "other_endpoint")])


def test_reasoning_that_led_to_nothing_is_left_out(vendor, connect):
    client, history = connect(), started()
    turn(vendor, client, history, thought(1), status="incomplete")
    assert sent(vendor, client, history) == ([user("Hi")], [(1, "orphaned")])


def test_an_id_is_never_sent_twice(vendor, connect):
    client, history = connect(), started()
    turn(vendor, client, history, said(1))
    turn(vendor, client, history, said(1))
    assert sent(vendor, client, history) == ([user("Hi"), said(1), without_id(said(1))], [])


@pytest.mark.parametrize("streaming", [False, True])
def test_rejected_reasoning_is_retried_without_it_and_then_stays_out(vendor, connect, streaming):
    client, history = connect(max_retries=0), started()
    turn(vendor, client, history, thought(1), said(1))
    vendor.script(REJECTION, Reply.items(thought(2), said(2)))
    ask = {"model": "m", "input": history}
    reply = client.responses.stream(**ask).finish() if streaming else client.responses.create(**ask)
    assert vendor.requests[-1].json["input"] == [user("Hi"), without_id(said(1))]
    assert reply.left_out == (respwire.LeftOut(1, "reasoning", "rejected"),)
    history.add(reply)
    expected = [user("Hi"), without_id(said(1)), thought(2), said(2)], [(1, "rejected")]
    assert sent(vendor, client, history) == expected
    assert sent(vendor, client, respwire.History.from_json(history.to_json())) == expected


@pytest.mark.parametrize(
    ("items", "error", "requests"),
    [
        ([thought(1), said(1)], REJECTION, 2),
        ([said(1)], REJECTION, 1),
        ([COMPACTION, said(1)], REJECTION, 1),
        ([thought(1), said(1)], Reply.error(400, "Unknown tool."), 1),
    ],
)
def test_the_retry_happens_once_and_only_if_it_can_help(vendor, connect, items, error, requests):
    client, history = connect(), started()
    turn(vendor, client, history, *items)
    vendor.otherwise = error
    with pytest.raises(respwire.BadRequestError):
        client.responses.create(model="m", input=history)
    assert len(vendor.requests) == 1 + requests


def test_a_compaction_replaces_the_past_and_is_never_dropped(vendor, connect):
    client, history = connect(), started()
    turn(vendor, client, history, thought(1), said(1))
    vendor.script(Reply.raw({"id": "c", "object": "response.compaction", "output": [user("Hi"), COMPACTION]}))
    history.add(client.responses.compact(model="m", input=history))
    assert "include" not in vendor.requests[-1].json
    assert sent(vendor, client, history, model="other") == ([user("Hi"), COMPACTION], [])
    for other in (connect(base_url=elsewhere(vendor)), connect(wire="chat")):
        with pytest.raises(respwire.ConfigError, match="compaction"):
            other.responses.create(model="m", input=history)


def test_chat_reasoning_and_signatures_go_back_only_to_their_source(vendor, connect):
    client, history = connect(wire="chat"), started()
    plain_call = {"id": "call_0", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    signed_call = plain_call | {"extra_content": {"google": {"thought_signature": "signed"}}}
    message = {"role": "assistant", "content": None, "reasoning_content": "hm", "tool_calls": [signed_call]}
    vendor.script(Reply.raw({"id": "c", "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]}))
    history.add(client.responses.create(model="m", input=history))
    history.add_tool_output("call_0", "done")
    history = respwire.History.from_json(history.to_json())

    (_, back, answer), left_out = sent(vendor, client, history)
    assert (back["reasoning_content"], back["tool_calls"], left_out) == ("hm", [signed_call], [])
    assert answer == {"role": "tool", "tool_call_id": "call_0", "content": "done"}

    (_, back, _), left_out = sent(vendor, client, history, model="other")
    assert ("reasoning_content" in back, back["tool_calls"]) == (False, [plain_call])
    assert left_out == [(1, "other_model"), (2, "other_model")]

    items, _ = sent(vendor, connect(), history)
    assert items == [user("Hi"), without_id(call(0, arguments="{}")), output("done")]


def test_a_responses_conversation_goes_on_over_chat(vendor, connect):
    history = started()
    turn(vendor, connect(), history, thought(1), said(1))
    history.add_user("More")
    messages, left_out = sent(vendor, connect(wire="chat"), history)
    assert [(message["role"], message["content"]) for message in messages] == [
        ("user", "Hi"),
        ("assistant", "answer 1"),
        ("user", "More"),
    ]
    assert left_out == [(1, "other_endpoint")]


def test_given_ciphertext_is_left_out_on_chat(vendor, connect):
    messages, left_out = sent(vendor, connect(wire="chat"), respwire.History([user("Hi"), thought(1), said(1)]))
    assert (len(messages), left_out) == (2, [(1, "needs_storage")])
