"""Stored responses, background mode and conversations."""

import pytest

import respwire
from respwire.testing import Reply
from tests.core.events import ASK, completed, created, delta, message, read_all, response

RUNNING = Reply.raw(response(status="in_progress"))


def routes(vendor):
    return [f"{request.method} {request.path.removeprefix('/v1')}" for request in vendor.requests]


def page(*ids, has_more):
    return Reply.raw({"data": [message("x", id) for id in ids], "has_more": has_more, "last_id": ids[-1]})


def test_each_call_has_its_route(vendor, connect):
    vendor.script(
        "Nine.",
        Reply.raw(response(status="cancelled")),
        Reply.raw({"id": "r", "deleted": True}),
        Reply.raw({"input_tokens": 7}),
        Reply.raw({"id": "c", "output": [{"type": "compaction", "encrypted_content": "z"}]}),
    )
    responses = connect().responses
    assert responses.retrieve("r", include=["reasoning.encrypted_content"]).output_text == "Nine."
    assert responses.cancel("r").status == "cancelled"
    assert responses.delete("r").deleted
    assert responses.count_tokens(**ASK).input_tokens == 7
    assert responses.compact(**ASK).output[0].encrypted_content == "z"
    assert routes(vendor) == [
        "GET /responses/r?include%5B%5D=reasoning.encrypted_content",
        "POST /responses/r/cancel",
        "DELETE /responses/r",
        "POST /responses/input_tokens",
        "POST /responses/compact",
    ]


def test_input_items_pages_by_itself(vendor, connect):
    vendor.script(page("a", "b", has_more=True), page("c", has_more=False))
    assert [item.id for item in connect().responses.input_items("r", limit=2)] == ["a", "b", "c"]
    assert routes(vendor)[1] == "GET /responses/r/input_items?limit=2&after=b"


def test_pages_that_do_not_advance_are_an_error(vendor):
    vendor.otherwise = page("a", has_more=True)
    with pytest.raises(respwire.ProtocolError, match="advance"):
        list(vendor.client().responses.input_items("r"))


def test_an_id_stays_in_its_path_segment(vendor, connect):
    vendor.script("ok")
    responses = connect().responses
    responses.retrieve("../files?x=1#y")
    assert routes(vendor) == ["GET /responses/..%2Ffiles%3Fx%3D1%23y"]
    for bad in ("", "..", "a\nb", None):
        with pytest.raises(respwire.ConfigError):
            responses.delete(bad)


def test_conversations(vendor, connect):
    conversation = Reply.raw({"id": "c1", "metadata": {"topic": "ferries"}})
    item, items = Reply.raw(message("x", "i1")), page("i1", has_more=False)
    vendor.script(conversation, conversation, conversation, items, items, item, conversation)
    vendor.script(Reply.raw({"id": "c1", "deleted": True}))
    conversations = connect().conversations
    said = [{"role": "user", "content": "Hello"}]
    assert conversations.create(items=said).id == "c1"
    assert conversations.retrieve("c1").metadata == {"topic": "ferries"}
    conversations.update("c1", metadata={"topic": "ferries"})
    assert [item.id for item in conversations.items.create("c1", items=said)] == ["i1"]
    assert [item.id for item in conversations.items.list("c1", order="asc")] == ["i1"]
    assert conversations.items.retrieve("c1", "i1").type == "message"
    conversations.items.delete("c1", "i1")
    assert conversations.delete("c1").deleted
    assert vendor.requests[0].json == vendor.requests[3].json == {"items": said}
    assert routes(vendor) == [
        "POST /conversations",
        "GET /conversations/c1",
        "POST /conversations/c1",
        "POST /conversations/c1/items",
        "GET /conversations/c1/items?order=asc",
        "GET /conversations/c1/items/i1",
        "DELETE /conversations/c1/items/i1",
        "DELETE /conversations/c1",
    ]


def test_the_chat_wire_has_no_stored_responses(vendor):
    with pytest.raises(respwire.ConfigError, match="Responses wire"):
        vendor.client(wire="chat").responses.retrieve("r")


def test_wait_polls_until_the_end(vendor, connect):
    vendor.script(Reply.raw(response(status="queued")), RUNNING, RUNNING, "Nine.")
    responses = connect().responses
    assert responses.wait(responses.create(**ASK, background=True), interval=2).output_text == "Nine."
    assert routes(vendor)[1:] == ["GET /responses/resp_1"] * 3
    assert vendor.waits == [2, 2]


def test_wait_has_a_deadline(vendor, connect):
    vendor.otherwise = RUNNING
    with pytest.raises(respwire.DeadlineError, match="still running") as caught:
        connect().responses.wait("resp_1", timeout=3.5)
    assert caught.value.response.status == "in_progress"
    assert len(vendor.requests) == 4


def test_a_stored_failure_is_not_fetched_again(vendor):
    vendor.otherwise = Reply.raw(response(status="failed", error={"code": "server_error", "message": "Lost."}))
    with pytest.raises(respwire.ServerError, match="Lost"):
        vendor.client().responses.wait("resp_1")
    assert len(vendor.requests) == 1


EVENTS = [
    created(sequence_number=0),
    *(delta(letter, sequence_number=number) for number, letter in enumerate("abcde", 1)),
    completed(sequence_number=6),
]


def test_a_cut_background_stream_resumes_with_nothing_lost_or_repeated(vendor, connect):
    vendor.script(
        Reply.events(*EVENTS[:2]).cut(),
        Reply.error(503),
        Reply.events(*EVENTS[2:3]),
        Reply.events(*EVENTS[1:4]).cut(),  # This server repeats what it sent.
        Reply.events(*EVENTS[4:]),
    )
    events, reply = read_all(connect(), background=True)
    assert [event.sequence_number for event in events] == list(range(7))
    assert reply.output_text == "abcde"
    assert routes(vendor) == ["POST /responses"] + [
        f"GET /responses/resp_1?stream=true&starting_after={number}" for number in (1, 1, 2, 3)
    ]


def test_resumption_that_gets_nowhere_gives_up(vendor, connect):
    vendor.script(Reply.events(*EVENTS[:3]).cut())
    vendor.otherwise = Reply.events().cut()
    with pytest.raises(respwire.StreamCutError) as caught:
        read_all(connect(), background=True)
    assert (caught.value.response.id, caught.value.response.output_text) == ("resp_1", "ab")
    assert len(vendor.requests) == 3


def test_a_background_stream_without_true_numbers_neither_loses_nor_repeats(vendor):
    vendor.script(Reply.events(*(event | {"sequence_number": 0} for event in EVENTS)))
    assert read_all(vendor.client(), background=True)[1].output_text == "abcde"
    vendor.otherwise = Reply.events(created(), delta("a")).cut()
    with pytest.raises(respwire.StreamCutError) as caught:
        read_all(vendor.client(), background=True)
    assert (caught.value.response.output_text, len(vendor.requests)) == ("a", 2)


def test_resume_starts_where_the_caller_says(vendor, connect):
    vendor.script(Reply.events(*EVENTS[3:]))
    with connect().responses.resume("resp_1", starting_after=3) as stream:
        assert [event.sequence_number for event in stream] == [4, 5, 6]
    assert routes(vendor) == ["GET /responses/resp_1?starting_after=3&stream=true"]
