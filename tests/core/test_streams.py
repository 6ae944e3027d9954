import json
import threading

import pytest

import respwire
from respwire.testing import Reply
from tests.core.events import (
    ASK,
    added,
    arguments,
    call,
    calls_of,
    completed,
    created,
    delta,
    done,
    frames,
    message,
    one_by_one,
    raw_stream,
    read_all,
    response,
)
from tests.waiting import eventually

PLAIN = frames(created(), delta("At "), delta("nine."), completed(message("At nine.")))
both_wires = pytest.mark.parametrize("wire", ["responses", "chat"])


def test_each_event_is_handed_out_before_the_next_is_sent(vendor, connect):
    seen = threading.Semaphore(0)

    def paced():
        for event in (created(), delta("a"), delta("b"), completed()):
            yield frames(event)
            assert seen.acquire(timeout=20)

    vendor.script(raw_stream(paced()))
    so_far = []
    with connect(timeout=10).responses.stream(**ASK) as stream:
        for _ in stream:
            so_far.append(stream.response.output_text)
            seen.release()
    assert so_far == ["", "a", "ab", "ab"]


@pytest.mark.parametrize("split", [lambda body: body, one_by_one], ids=["whole", "bytes"])
@pytest.mark.parametrize(
    "body",
    [
        pytest.param(PLAIN.replace(b"\n", b"\r"), id="CR"),
        pytest.param(PLAIN.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(b"\xef\xbb\xbf" + PLAIN, id="BOM"),
        pytest.param(PLAIN.replace(b"data:", b": hello\n\n: data: no\nid: 4\ndata:"), id="comments"),
        pytest.param(PLAIN.replace(b', "', b',\ndata: "'), id="multi-line"),
        pytest.param(PLAIN.replace(b"data:", b"data\n\nevent: ping\n\ndata:\n\n\ndata:"), id="no data"),
        pytest.param(PLAIN + b"data: [DONE]\n\n", id="DONE"),
        pytest.param(PLAIN.rstrip(), id="no last blank line"),
        pytest.param(
            PLAIN.replace(
                b'data: {"type": "response.output_text.delta", ', b"event: response.output_text.delta\ndata: {"
            ),
            id="type only in the event line",
        ),
    ],
)
def test_every_form_of_sse(vendor, body, split):
    vendor.script(raw_stream(split(body)))
    events, reply = read_all(vendor.client())
    assert [getattr(event, "delta", None) for event in events] == [None, "At ", "nine.", None]
    assert reply.output_text == "At nine."


OBAN, MULL = call("ferry", "c1", '{"a":1}', id="f1"), call("ferry", "c2", '{"b":2}', id="f2")
BLANK = {"arguments": ""}


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([added(OBAN | BLANK), added(MULL | BLANK, 1), done(OBAN), done(MULL, 1)], id="only at the end"),
        pytest.param([done(OBAN), done(MULL, 1)], id="never opened"),
        pytest.param(
            [
                added(OBAN | BLANK | {"name": ""}),
                OBAN | {"type": "response.function_call_arguments.done"},
                done(MULL, 1),
            ],
            id="named only at the end",
        ),
        pytest.param(
            [
                added(OBAN | BLANK, None),
                added(MULL | BLANK, None),
                arguments('{"b"', item_id="f2"),
                arguments('{"a":1}', item_id="f1"),
                arguments(":2}", item_id="f2"),
            ],
            id="no indexes",
        ),
        pytest.param(
            [
                added(OBAN | BLANK),
                arguments('{"a":1}', output_index=0),
                added(MULL | BLANK),
                arguments('{"b":2}', output_index=0),
            ],
            id="one index for all",
        ),
        pytest.param(
            [
                added(OBAN | BLANK),
                added(MULL | BLANK, 1),
                arguments('{"b":2}', output_index=1, item_id="x1"),
                arguments('{"a":1}', output_index=0, item_id="x2"),
                done(OBAN | BLANK | {"id": "x3"}),
            ],
            id="changing ids",
        ),
    ],
)
@pytest.mark.parametrize("output", [[], None])
def test_the_reply_is_built_from_the_events(vendor, events, output):
    vendor.script(Reply.events(*events, {"type": "response.completed", "response": response() | {"output": output}}))
    _, reply = read_all(vendor.client())
    assert calls_of(reply) == [("ferry", "c1", '{"a":1}'), ("ferry", "c2", '{"b":2}')]
    assert len(json.loads(reply.raw)["output"]) == 2


NINE, OPENED = message("At nine."), message("")


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([delta("At ", item_id="a"), delta("nine.", item_id="b"), completed()], id="new ids, never opened"),
        pytest.param([delta("At ", item_id="a"), done(NINE), completed()], id="closed under another id"),
        pytest.param([delta("At ", item_id=None), added(OPENED), delta("nine."), completed()], id="opened late"),
        pytest.param(
            [added(OPENED), delta("At nine.", item_id="a", output_index=1), completed(NINE)], id="another id and index"
        ),
        pytest.param([done(message("At ", "a")), done(message("nine.", "b"), 1), completed(NINE)], id="merged"),
        pytest.param([done(message("At ", "a")), done(message("nine."), 1), completed(message("nine."))], id="omitted"),
        pytest.param(
            [done(message("Hm", "a", phase="commentary")), done(message("At nine.", "b"), 1), completed(NINE)],
            id="commentary omitted",
        ),
    ],
)
def test_no_text_is_lost_or_doubled(vendor, events):
    vendor.script(Reply.events(*events))
    assert read_all(vendor.client())[1].output_text == "At nine."


@pytest.mark.parametrize(
    "events",
    [
        pytest.param([added(OBAN | {"id": "x"}), added(OBAN), done(OBAN), completed()], id="opened twice"),
        pytest.param([done(OBAN), done(OBAN, 1), completed(OBAN)], id="closed twice"),
        pytest.param(
            [arguments('{"a"', item_id="x"), arguments(":1}", item_id="y"), done(OBAN), completed()], id="new ids"
        ),
    ],
)
def test_no_call_is_doubled(vendor, events):
    vendor.script(Reply.events(*events))
    assert calls_of(read_all(vendor.client())[1]) == [("ferry", "c1", '{"a":1}')]


@pytest.mark.parametrize(
    "frame",
    [
        b"event: ping\ndata: 09:00",
        b"data: keep-alive",
        b"data: : busy",
        b"data: null",
        b'data: {"type": "status", "message": "Thinking"}',
        b'event: ping\ndata: {"message": "Alive"}',
    ],
)
def test_a_heartbeat_of_any_form_is_harmless(vendor, frame):
    vendor.script(raw_stream(frames(delta("At ")) + frame + b"\n\n" + frames(delta("nine."), completed())))
    assert read_all(vendor.client())[1].output_text == "At nine."


@pytest.mark.parametrize("split", [bytes, one_by_one])
def test_comments_can_come_before_json(vendor, split):
    vendor.script(raw_stream(split(b": busy\r\n\r\n: busy\n" + json.dumps(response(NINE)).encode())))
    assert vendor.client().responses.complete(**ASK) == "At nine."


def test_a_stream_does_not_go_on_past_events_that_a_hook_lost(vendor, connect):
    vendor.script(raw_stream([frames(created(), delta("a"), delta("b")), frames(completed())]))
    hooks = respwire.Hooks(reply=lambda event: {}["a"] if event.get("delta") == "a" else None)
    with connect(hooks=hooks).responses.stream(**ASK) as stream:
        with pytest.raises(KeyError):
            list(stream)
        with pytest.raises(respwire.ClosedError):
            stream.finish()


def test_a_split_surrogate_pair_is_joined(vendor, connect):
    vendor.script(Reply.events(delta("Go \ud83d"), delta("\udea2!"), completed()))
    events, reply = read_all(connect())
    assert [event.delta for event in events[:2]] == ["Go ", "🚢!"]
    assert reply.output_text == "Go 🚢!"


def test_an_unknown_event_is_handed_out(vendor):
    vendor.script(Reply.events({"type": "response.weather", "rain": True}, delta("a"), completed()))
    events, reply = read_all(vendor.client())
    assert (events[0].type, events[0].data) == ("unknown", {"type": "response.weather", "rain": True})
    assert reply.output_text == "a"


def test_text_includes_what_came_only_at_the_end(vendor, connect):
    vendor.script(Reply.events(delta("At "), completed(message("At nine."))))
    with connect().responses.stream(**ASK) as stream:
        assert list(stream.text()) == ["At ", "nine."]


@both_wires
def test_a_stream_ends_at_its_terminal_event_though_the_socket_stays_open(vendor, connect, wire):
    vendor.otherwise = Reply.text("At nine.").hang()
    client = connect(wire=wire, timeout=10)
    assert [read_all(client)[1].output_text for _ in range(2)] == ["At nine."] * 2


@both_wires
def test_the_connection_is_reused(vendor, connect, wire):
    vendor.otherwise = "At nine."
    client = connect(wire=wire)
    for _ in range(10):
        read_all(client)
    assert vendor.connections <= 3  # A busy machine can delay the end of a body past the next call.


@both_wires
@pytest.mark.parametrize("end", ["cut", "close"])
def test_a_stream_with_no_terminal_event_raises_with_what_came(vendor, connect, wire, end):
    whole = Reply.text("At nine tonight.")
    vendor.script(Reply(whole.render, stop_after=5 if wire == "responses" else 3, end=end))
    with pytest.raises(respwire.StreamCutError) as caught:
        read_all(connect(wire=wire))
    assert caught.value.response.output_text == "At nine"
    assert len(vendor.requests) == 1


def test_leaving_early_frees_the_connection(vendor, connect):
    vendor.script(Reply.text("At nine.").hang(4))
    with connect().responses.stream(**ASK) as stream:
        next(stream)
        assert vendor.open_connections == 1
    assert eventually(lambda: vendor.open_connections == 0)


def test_json_in_answer_to_a_stream(vendor, connect):
    vendor.script(Reply.raw(response(message("At nine."), OBAN)))
    events, reply = read_all(connect())
    assert [event.delta for event in events if event.type == "response.output_text.delta"] == ["At nine."]
    assert events[-1].response is reply
    assert calls_of(reply) == [("ferry", "c1", '{"a":1}')]


def test_a_stream_in_answer_to_create(vendor, connect):
    vendor.script(Reply.raw(PLAIN, headers={"content-type": "application/json"}))
    assert connect().responses.create(**ASK).output_text == "At nine."
