import json
from dataclasses import dataclass

import pytest

import respwire
from respwire.testing import Reply
from respwire_vendors import deepseek
from tests.chat.wire import ASK, DONE, call, calls_of, chunk, completion, sse

THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}


@pytest.fixture
def answer(vendor, client):
    def reply(body):
        vendor.otherwise = Reply.raw(body)
        return client.responses.create(**ASK)

    return reply


def test_a_completion_is_an_ordinary_reply(answer):
    body = completion(content="Lima", reasoning_content="Hm.", tool_calls=[call("a", "f", "{}")]) | {"provider": "x"}
    reply = answer(body)
    assert (reply.id, reply.model, reply.created_at, reply.status) == ("c1", "m", 5, "completed")
    assert [item.type for item in reply.output] == ["reasoning", "message", "function_call"]
    assert (reply.output_text, calls_of(reply)) == ("Lima", [("a", "f", "{}")])
    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.tokens.total) == (7, 3, 10)
    assert json.loads(reply.raw) == body


@pytest.mark.parametrize(
    "message",
    [
        {"content": "Lima", "reasoning": "Hm."},
        {"content": "Lima", "reasoning": "Hm.", "reasoning_content": "Hm."},
        {"content": "Lima", "reasoning_details": [{"type": "reasoning.text", "text": "Hm."}]},
        {"content": [THINKING, {"type": "text", "text": "Li"}, {"type": "text", "text": "ma"}]},
    ],
)
def test_reasoning_is_found_and_kept_out_of_the_answer(answer, message):
    reply = answer(completion(**message))
    assert ([part.text for part in reply.output[0].content], reply.output_text) == (["Hm."], "Lima")


def test_json_that_the_server_parsed_is_text_again(answer):
    reply = answer(completion(content={"a": 1}, tool_calls=[call("a", "f", {"b": 2})]))
    assert (reply.output_text, calls_of(reply)) == ('{"a":1}', [("a", "f", '{"b":2}')])


def test_calls_with_no_id_get_distinct_ones(answer):
    reply = answer(completion(tool_calls=[call("", "f", "{}"), call(None, "f", "{}")]))
    assert len({each.call_id for each in reply.function_calls} - {""}) == 2


def test_citations_and_log_probabilities(answer):
    citation = {"url": "https://example.com", "title": "T", "start_index": 0, "end_index": 4}
    body = completion(content="Lima", annotations=[{"type": "url_citation", "url_citation": citation}])
    body["choices"][0]["logprobs"] = {"content": [{"token": "Lima", "logprob": -0.5}]}
    (part,) = answer(body).output[0].content
    assert (part.annotations[0].url, part.logprobs[0].logprob) == ("https://example.com", -0.5)


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (completion(content=None, refusal="No."), "refusal"),
        (completion("content_filter", content="Li"), "refusal"),
        (completion("length", content="Li"), "truncated"),
        (completion("model_length", content="Li"), "truncated"),
        (completion("insufficient_system_resource", content="Li"), "truncated"),
        (completion("length", content="", reasoning="Hm"), "truncated"),
        (completion("tool_calls", tool_calls=[call("a", "f", '{"x":')]), "truncated"),
        (completion("error", content="Li"), "failed"),
        (completion(content=None), "no_content"),
        (completion() | {"choices": []}, "no_content"),
        ({"choices": [{"message": {"content": "Li"}, "error": {"code": 502, "message": "Gone"}}]}, "truncated"),
        ({"choices": [{"error": {"code": 429, "message": "Busy"}}]}, "rate_limit"),
        ({"error": {"code": "insufficient_quota", "message": "Pay"}}, "quota"),
        ({"id": "resp_1", "output": []}, "protocol"),
        ({"choices": "none"}, "protocol"),
    ],
)
def test_complete_gives_a_whole_answer_or_says_why_not(vendor, client, body, kind):
    vendor.otherwise = Reply.raw(body)
    with pytest.raises(respwire.Error) as raised:
        client.responses.complete(**ASK)
    assert raised.value.kind == kind


@pytest.mark.parametrize("finish", ["stop", "eos", "STOP", "", None])
def test_other_finish_reasons_are_a_normal_end(answer, finish):
    assert answer(completion(finish, content="Lima")).status == "completed"


def test_parse(vendor, client):
    @dataclass
    class City:
        name: str

    vendor.script('{"name": "Lima"}')
    assert client.responses.parse(City, **ASK).value == City("Lima")
    assert vendor.requests[0].json["response_format"]["json_schema"]["schema"] == respwire.strict_schema(City)


def test_run(vendor, client):
    def double(number: int) -> int:
        return number * 2

    vendor.script(Reply.calls(("double", {"number": 21})), "42")
    assert client.responses.run(tools=[double], **ASK).output_text == "42"
    _, turn, result = vendor.requests[1].json["messages"]
    assert result == {"role": "tool", "tool_call_id": turn["tool_calls"][0]["id"], "content": "42"}


def replayed(vendor, client, first, model="m"):
    """The assistant's message in the request that follows a reply with one call."""
    history = respwire.History()
    history.add_user("Hi")
    vendor.script(first, "Done")
    history.add(client.responses.create(model="m", input=history))
    history.add_tool_output("a", "dry")
    client.responses.create(model=model, input=respwire.History.from_json(history.to_json()))
    return vendor.requests[-1].json["messages"][1]


CALL = call("a", "f", "{}")
SIGNED = {"extra_content": {"google": {"thought_signature": "sig"}}}
DETAILS = [{"type": "reasoning.text", "text": "Hm.", "signature": "sig", "index": 0}]


@pytest.mark.parametrize(
    "message",
    [
        {"reasoning_content": "Hm."},
        {"reasoning": "Hm.", "reasoning_details": DETAILS},
        {"content": [THINKING, {"type": "text", "text": "Looking."}]},
        {"tool_calls": [CALL | SIGNED]},
        SIGNED,
    ],
)
def test_reasoning_goes_back_as_it_came_and_only_to_its_model(vendor, client, message):
    message = {"role": "assistant", "content": None, "tool_calls": [CALL]} | message
    first = Reply.raw(completion("tool_calls", **message))
    assert replayed(vendor, client, first) == message
    elsewhere = json.dumps(replayed(vendor, client, first, model="other"))
    assert "Hm." not in elsewhere
    assert "sig" not in elsewhere


def test_streamed_signed_reasoning_goes_back_whole(vendor, client):
    pieces = [{"text": "H"}, {"text": "m."}, {"signature": "sig"}]
    chunks = [chunk(reasoning_details=[{"type": "reasoning.text", "index": 0, **piece}]) for piece in pieces]
    first = sse(*chunks, chunk("tool_calls", tool_calls=[CALL]), DONE)
    assert replayed(vendor, client, first)["reasoning_details"] == DETAILS


def test_an_overlay_names_the_field_for_reasoning_in_a_plain_list(vendor, connect):
    client = connect(deepseek, wire="chat")
    vendor.script(Reply.raw(completion(content="Lima", reasoning_content="Hm.")), "Done")
    reply = client.responses.create(**ASK)
    client.responses.create(model="m", input=[*reply.output, {"role": "user", "content": "Why?"}])
    assert vendor.requests[1].json["messages"][0] == {
        "role": "assistant",
        "content": "Lima",
        "reasoning_content": "Hm.",
    }


def test_a_history_leaves_encrypted_reasoning_out(vendor, client):
    said = {"role": "assistant", "content": "Lima"}
    asked = {"role": "user", "content": "Why?"}
    history = respwire.History([{"type": "reasoning", "summary": [], "encrypted_content": "x"}, said, asked])
    vendor.script("Done")
    assert [part.type for part in client.responses.create(model="m", input=history).left_out] == ["reasoning"]
    assert vendor.requests[0].json["messages"] == [said, asked]
