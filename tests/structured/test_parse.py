import json
from dataclasses import dataclass
from typing import Annotated

import pytest
from msgspec import Meta

import respwire
from respwire.testing import Reply

ASK = {"model": "m", "input": "Capital of Peru?"}


@dataclass
class City:
    name: str
    people: Annotated[int, Meta(ge=0)] = 0


@dataclass
class Chain:
    next: "Chain | None"


@pytest.fixture(params=["sync", "async"])
def mode(request):
    return request.param


@pytest.fixture(params=["responses", "chat"])
def wire(request):
    return request.param


@pytest.fixture(params=["parse", "stream_parse"])
def ask(request):
    def streamed(client, target, **params):
        with client.responses.stream_parse(target, **ASK, **params) as stream:
            for _ in stream:
                pass
        return stream

    def whole(client, target, **params):
        return client.responses.parse(target, **ASK, **params)

    return whole if request.param == "parse" else streamed


def message(text, **fields):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], **fields}


def vendor_with(**responses):
    return respwire.Vendor({"id": "acme", "title": "Acme", "settings": {"responses": responses}})


def test_the_schema_is_sent_and_the_value_comes_back(vendor, connect, wire, ask):
    vendor.script(Reply.value(City("Lima", 11)))
    parsed = ask(connect(wire=wire), City, text={"verbosity": "low"})
    assert parsed.value == City("Lima", 11)
    assert parsed.response.tokens.total == 15
    form = {"name": "City", "strict": True, "schema": respwire.strict_schema(City)}
    sent = vendor.requests[0].json
    if wire == "chat":
        assert sent["response_format"] == {"type": "json_schema", "json_schema": form}
    else:
        assert sent["text"] == {"verbosity": "low", "format": {"type": "json_schema", **form}}


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply.refusal("No."), "refusal"),
        (Reply.truncated('{"name": "Lima"}'), "truncated"),
        (Reply.text(" "), "no_content"),
        (Reply.text('{"name": 1}'), "invalid_output"),
    ],
)
def test_each_failure_has_its_kind_and_carries_the_reply(vendor, connect, wire, ask, reply, kind):
    vendor.script(reply)
    with pytest.raises(respwire.Error) as caught:
        ask(connect(wire=wire), City)
    assert caught.value.kind == kind
    assert caught.value.response.id


@pytest.mark.parametrize(
    ("settings", "limit", "kind"),
    [({}, None, "invalid_output"), ({}, 5, "truncated"), ({"reply": {"cutoff": "tokens"}}, None, "truncated")],
)
def test_a_cut_off_that_is_called_completed(vendor, connect, settings, limit, kind):
    vendor.script('{"name": "Li')
    with pytest.raises(respwire.Error) as caught:
        connect(vendor_with(**settings)).responses.parse(City, **ASK, max_output_tokens=limit)
    assert caught.value.kind == kind


def test_commentary_is_not_the_answer(vendor, connect, ask):
    aside = message('{"name": "Cusco"}', id="a", phase="commentary")
    vendor.script(Reply.items(aside, message('{"name": "Lima"}', id="b")), Reply.items(aside))
    client = connect()
    assert ask(client, City).value == City("Lima")
    with pytest.raises(respwire.NoContentError):
        ask(client, City)


def test_a_format_of_the_callers_is_refused(connect):
    with pytest.raises(respwire.ConfigError, match="format"):
        connect().responses.parse(City, **ASK, text={"format": {"type": "text"}})


def test_the_dialect_is_the_vendors():
    acme = vendor_with(schema={"mode": "optional", "strip": ["minimum", "additionalProperties"], "recursion": False})
    assert respwire.strict_schema(City, acme) == {
        "type": "object",
        "properties": {
            "name": {"type": "string"},
            "people": {"type": "integer", "description": "(minimum: 0, default: 0)"},
        },
        "required": ["name"],
    }
    with pytest.raises(respwire.SchemaUnsupportedError, match="is recursive"):
        respwire.strict_schema(Chain, acme)


def test_a_vendor_that_enforces_no_schema_is_told_it(vendor, connect):
    acme = vendor_with(schema={"mode": "none"})
    vendor.script('{"name": "Lima"}')
    assert connect(acme).responses.parse(City, **ASK, instructions="Be brief.").value == City("Lima")
    sent = vendor.requests[0].json
    assert sent["text"] == {"format": {"type": "json_object"}}
    assert sent["instructions"].startswith("Be brief.")
    assert json.loads(sent["instructions"].splitlines()[-1]) == respwire.strict_schema(City, acme)


def test_snapshots_grow_in_the_callers_terms(vendor, connect, wire):
    vendor.script('{"result": [{"key": "a", "value": {"name": "San José", "people": null}}, {"key": "b", "value": ')
    vendor.script('{"result": [{"key": "a", "value": {"name": "San José", "people": null}}]}')
    client = connect(wire=wire)
    with client.responses.stream_parse(dict[str, City], **ASK) as stream, pytest.raises(respwire.InvalidOutputError):
        list(stream)
    with client.responses.stream_parse(dict[str, City], **ASK) as stream:
        with pytest.raises(respwire.ConfigError, match="not whole yet"):
            _ = stream.value
        assert list(stream) == [{}, {"a": {}}, {"a": {"name": "San"}}, {"a": {"name": "San José"}}]
    assert stream.value == {"a": City("San José")}


def test_finish_reads_the_rest(vendor, connect):
    vendor.script(Reply.value(["a b", "c d"]))
    with connect().responses.stream_parse(list[str], **ASK) as stream:
        assert stream.finish().value == ["a b", "c d"]
