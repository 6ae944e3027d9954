import copy
import random

import pytest

import respwire
from respwire.testing import Reply
from tests.overlay.support import PARAMETERS, SCHEMAS, call, config_error, output, removal, update, user

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "status": "completed"}
SCHEMA_FORMAT = {"type": "json_schema", "name": "city", "schema": {"type": "object"}}


@pytest.mark.parametrize(
    ("rules", "given", "expected"),
    [
        ("", {"temperature": 0}, {"temperature": 0}),
        ("drop: [temperature]", {"temperature": 0, "top_p": 1}, {"top_p": 1}),
        ("drop: [reasoning.summary]", {"reasoning": {"summary": "auto"}}, {}),
        ("drop: [service_tier=auto]", {"service_tier": "auto"}, {}),
        ("drop: [service_tier=auto]", {"service_tier": "flex"}, {"service_tier": "flex"}),
        ("allow: [model, input, top_p]", {"top_p": 1}, {"top_p": 1}),
        ("rename: {max_output_tokens: max_tokens}", {"max_output_tokens": 9}, {"max_tokens": 9}),
        ("rename: {max_output_tokens: max_tokens}", {}, {}),
        ("rename: {reasoning.effort: think.level}", {"reasoning": {"effort": "low"}}, {"think": {"level": "low"}}),
        ("default: {parallel_tool_calls: false}", {}, {"parallel_tool_calls": False}),
        ("default: {parallel_tool_calls: true}", {}, {"parallel_tool_calls": True}),
        ("default: {parallel_tool_calls: true}", {"parallel_tool_calls": False}, {"parallel_tool_calls": False}),
        ("default: {parallel_tool_calls: true}", {"parallel_tool_calls": None}, {"parallel_tool_calls": True}),
        ("force: {store: false}", {"store": False}, {"store": False}),
        ("force: {store: false}", {}, {"store": False}),
        (
            "default: {reasoning: {summary: detailed}}",
            {"reasoning": {"effort": "low"}},
            {"reasoning": {"effort": "low", "summary": "detailed"}},
        ),
        ("map: {reasoning.effort: {max: high}}", {"reasoning": {"effort": "max"}}, {"reasoning": {"effort": "high"}}),
        ("map: {reasoning.effort: {max: high}}", {"reasoning": {"effort": "low"}}, {"reasoning": {"effort": "low"}}),
        ("map: {reasoning.effort: {none: null}}", {"reasoning": {"effort": "none"}}, {}),
        ("default: {max_output_tokens: 5}, rename: {max_output_tokens: max_tokens}", {}, {"max_tokens": 5}),
        (
            "rename: {text.format: response_format}",
            {"text": {"format": SCHEMA_FORMAT}},
            {"response_format": {"type": "json_schema", "json_schema": {"name": "city", "schema": {"type": "object"}}}},
        ),
        (
            "drop: ['input[type=reasoning].status']",
            {"input": [REASONING, {**call("a"), "status": "completed"}]},
            {"input": [{"type": "reasoning", "id": "rs_1", "summary": []}, {**call("a"), "status": "completed"}]},
        ),
        ("drop: ['input[*].id']", {"input": [{**user("Hi"), "id": "1"}]}, {"input": [user("Hi")]}),
        ("drop: ['input[type=reasoning]']", {"input": [REASONING, user("Hi")]}, {"input": [user("Hi")]}),
        (
            "default: {'input[type=message].type': message}",
            {"input": [user("Hi"), output("a")]},
            {"input": [{"type": "message", **user("Hi")}, output("a")]},
        ),
    ],
)
def test_rules_shape_the_body_and_leave_the_callers_values_alone(acme, sent, rules, given, expected):
    before = copy.deepcopy(given)
    assert sent(acme(f"responses: {{{rules}}}"), **given) == {"input": "Hi", **expected}
    assert given == before


@pytest.mark.parametrize(
    ("rules", "given", "named"),
    [
        ("force: {store: false}", {"store": True}, "store"),
        ("force: {reasoning: {effort: low}}", {"reasoning": {"effort": "high"}}, "reasoning.effort"),
        ("allow: [model, input]", {"top_p": 1}, "top_p"),
        ("reject: [top_p]", {"top_p": 0}, "top_p"),
        ("reject: [tool_choice!=auto]", {"tool_choice": {"type": "function", "name": "f"}}, "only as auto"),
        ("reject: ['tools[type=web_search]']", {"tools": [{"type": "web_search"}]}, "web_search"),
    ],
)
def test_a_conflicting_value_is_refused_before_sending(acme, sent, vendor, rules, given, named):
    assert named in config_error(sent, acme(f"responses: {{{rules}}}"), **given)
    assert not vendor.requests


@pytest.mark.parametrize(
    ("action", "given", "named"),
    [
        (removal(f"{PARAMETERS}.previous_response_id"), {"previous_response_id": "r"}, "History"),
        (removal(f"{SCHEMAS}.ReasoningOptions.properties.summary"), {"reasoning": {"summary": "auto"}}, "summary"),
        (removal(f"{SCHEMAS}.WebSearchTool"), {"tools": [{"type": "web_search"}]}, "web_search"),
        (removal(f"{SCHEMAS}.InputFile"), {"input": [user([{"type": "input_file", "file_id": "f"}])]}, "input_file"),
        (removal(f"{SCHEMAS}.Effort.enum[?@ == 'max']"), {"reasoning": {"effort": "max"}}, "max"),
        (update(f"{PARAMETERS}.background", {"const": False}), {"background": True}, "only as false"),
        (update(PARAMETERS, {"tier": {"type": "string"}}), {"teir": "bulk"}, "'tier'"),
    ],
)
def test_what_the_schemas_lack_is_refused_before_sending(acme, sent, vendor, action, given, named):
    client = acme("wire: responses", action)
    assert named in config_error(sent, client, **given)
    assert not vendor.requests
    assert sent(client, reasoning={"effort": "low"}, background=False)["input"] == "Hi"


def test_an_added_parameter_belongs_to_its_vendor_alone(acme, sent, connect):
    added = update(f"{SCHEMAS}.ReasoningOptions.properties", {"budget": {"type": "integer"}})
    assert sent(acme("wire: responses", added), reasoning={"budget": 3})["reasoning"] == {"budget": 3}
    assert "reasoning.budget" in config_error(sent, connect(), reasoning={"budget": 3})


def test_the_client_adds_nothing_that_the_overlay_removes(acme, sent):
    history = respwire.History()
    history.add_user("Hi")
    client = acme("extends: openai", removal(f"{PARAMETERS}['store', 'include', 'prompt_cache_key']"))
    assert list(sent(client, input=history, session_id="s")) == ["input"]


@pytest.mark.parametrize(
    ("given", "store"),
    [
        ({}, False),
        ({"background": False}, False),
        ({"store": True}, True),
        ({"previous_response_id": "resp_1"}, None),
        ({"conversation": "conv_1"}, None),
        ({"background": True}, None),
        ({"previous_response_id": "resp_1", "store": False}, False),
    ],
)
def test_prompts_are_stored_only_when_the_call_needs_it(acme, sent, given, store):
    assert sent(acme("responses: {default: {store: false}}"), **given).get("store") is store


def test_a_missing_earlier_response_points_to_store(acme, sent, vendor):
    vendor.script(Reply.error(400, "Previous response with id 'r' not found.", code="previous_response_not_found"))
    with pytest.raises(respwire.Error, match="store=True"):
        sent(acme("responses: {default: {store: false}}"), previous_response_id="r")


def test_counting_tokens_gets_no_parameter_that_only_create_has(acme, vendor):
    vendor.script(Reply.raw({"input_tokens": 3}))
    client = acme("responses: {force: {store: false, stream: true}, default: {parallel_tool_calls: false}}")
    client.responses.count_tokens(model="m", input="Hi")
    assert vendor.requests[0].json == {"model": "m", "input": "Hi", "parallel_tool_calls": False}


def test_a_forced_stream_is_gathered(acme, vendor):
    reply = acme("responses: {force: {stream: true}}").responses.create(model="m", input="Hi")
    assert reply.output_text == "ok"
    assert vendor.requests[0].json["stream"] is True
    assert vendor.requests[0].headers["accept"] == "text/event-stream"


def test_each_endpoint_has_its_own_rules(acme, sent, vendor):
    overlay = (
        "responses: {drop: [top_p]}\nchat: {rename: {max_tokens: limit}}\n"
        "embeddings: {path: /vectors, rename: {dimensions: size}, max_items: 2}"
    )
    assert sent(acme(overlay, wire="chat"), top_p=1, max_output_tokens=9) == {
        "messages": [user("Hi")],
        "top_p": 1,
        "limit": 9,
    }
    client = acme(overlay)
    vendor.otherwise = Reply.vectors()
    assert client.embedder("e", dimensions=8).embed(list("abc")).shape == (3, 8)
    seen = sorted((seen.path, seen.json["size"], len(seen.json["input"])) for seen in vendor.requests[1:])
    assert seen == [("/v1/vectors", 8, 1), ("/v1/vectors", 8, 2)]


def test_on_a_chat_vendor_the_responses_rules_carry_over(acme, sent):
    client = acme("wire: chat\nresponses: {drop: [temperature], default: {max_output_tokens: 5}}")
    assert sent(client, temperature=1) == {"messages": [user("Hi")], "max_tokens": 5}


def test_every_matching_model_pattern_applies_in_order(acme, sent):
    client = acme(
        "responses: {drop: [top_p], map: {reasoning.effort: {max: high}}}\nmodels:\n"
        "  big-*: {responses: {drop: [temperature], map: {reasoning.effort: {max: xhigh}}}}\n"
        "  big-2*: {responses: {map: {reasoning.effort: {max: max}}}}\n"
        "  old: {wire: chat}"
    )
    given = {"top_p": 1, "temperature": 1, "reasoning": {"effort": "max"}}
    assert sent(client, "small", **given) == {"input": "Hi", "temperature": 1, "reasoning": {"effort": "high"}}
    assert sent(client, "big-1", **given) == {"input": "Hi", "reasoning": {"effort": "xhigh"}}
    assert sent(client, "big-2", **given) == {"input": "Hi", "reasoning": {"effort": "max"}}
    assert sent(client, "old") == {"messages": [user("Hi")]}


def test_hooks_do_what_data_cannot(acme, sent):
    hooks = respwire.Hooks(request=lambda body: body | {"length": len(body["prompt_text"])})
    assert sent(acme("responses: {rename: {input: prompt_text}}", hooks=hooks)) == {"prompt_text": "Hi", "length": 2}


def test_filters_touch_exactly_the_items_that_they_name(acme, sent):
    client = acme("responses: {drop: ['input[type=message|reasoning].status'], map: {'input[*].id': {x: y}}}")
    chance = random.Random(3)
    for _ in range(40):
        kinds = chance.choices([user("Hi"), REASONING, call("a"), output("a")], k=chance.randint(1, 6))
        items = [item | {"status": "completed", "id": chance.choice("xz")} for item in kinds]
        expected = [item | {"id": item["id"].replace("x", "y")} for item in items]
        for item in expected:
            if "call_id" not in item:
                del item["status"]
        assert sent(client, input=items)["input"] == expected


def test_a_refusal_sees_what_a_drop_takes_away(acme, sent):
    client = acme("responses: {drop: [reasoning], reject: [reasoning.effort=high]}")
    assert sent(client, reasoning={"effort": "low"}) == {"input": "Hi"}
    assert "reasoning.effort" in config_error(sent, client, reasoning={"effort": "high"})


@pytest.mark.parametrize("rule", ["allow: [model, input]", "reject: [include, prompt_cache_key]"])
def test_the_client_adds_nothing_that_the_vendor_refuses(acme, sent, rule):
    client = acme(f"responses: {{{rule}}}")
    assert sent(client, input=respwire.History([user("Hi")]), session_id="s") == {"input": [user("Hi")]}


def test_a_model_can_take_less_than_its_vendor(acme, sent):
    client = acme(
        "responses: {allow: [model, input, user, top_p], drop: [top_p]}\n"
        "models: {small: {responses: {allow: [model, input], drop: [temperature]}}}"
    )
    assert sent(client, user="u") == {"input": "Hi", "user": "u"}
    assert sent(client, "small", top_p=1, temperature=1) == {"input": "Hi"}
    assert "user" in config_error(sent, client, "small", user="u")


def test_removing_a_path_or_streams_is_not_ignored(acme, vendor):
    client = acme("wire: responses", removal("$.paths['/embeddings']"), removal(f"{PARAMETERS}.stream"))
    assert "no embeddings endpoint" in config_error(client.embeddings.create, model="m", input="Hi")
    assert "stream" in config_error(lambda: client.responses.stream(model="m", input="Hi").finish())
    assert not vendor.requests


def test_an_option_has_its_own_properties_and_those_of_its_parts(acme, sent):
    lane = {"properties": {"a": {"type": "string"}}, "allOf": [{"properties": {"b": {"type": "string"}}}]}
    client = acme("wire: responses", update(PARAMETERS, {"lane": lane}))
    assert sent(client, lane={"a": "1", "b": "2"})["lane"] == {"a": "1", "b": "2"}
