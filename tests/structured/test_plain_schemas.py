import copy
import json

import pytest
from jsonschema import Draft202012Validator

import respwire
from respwire import strict_schema

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def record(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


@pytest.mark.parametrize(
    ("schema", "answer", "value"),
    [
        (record(a=TEXT, b={"type": ["string", "null"]}), {"a": None, "b": None}, {"b": None}),
        (record(a={"enum": ["x"]}, b={"const": 1}), {"a": None, "b": None}, {}),
        (record(a={"type": ["string", "null"], "enum": ["x"]}), {"a": None}, {}),
        ({"type": "array", "items": {"$ref": "#"}}, {"result": [[], [[]]]}, [[], [[]]]),
        (record(next={"$ref": "#"}), {"next": {"next": None}}, {"next": {}}),
        (record(next={"allOf": [{"$ref": "#"}], "description": "More."}), {"next": {"next": None}}, {"next": {}}),
        (record(next={"$ref": "#", "type": "object"}), {"next": {"next": None}}, {"next": {}}),
        (record(next={"type": "object", "oneOf": [{"$ref": "#"}]}), {"next": {"next": None}}, {"next": {}}),
        (
            {"allOf": [{"oneOf": [record([a], **{a: TEXT}), record([b], **{b: TEXT})]} for a, b in ("ab", "cd")]},
            {"result": {"b": "x", "c": "y"}},
            {"b": "x", "c": "y"},
        ),
        ({"additionalProperties": TEXT, "propertyNames": True, "type": "object"}, {"result": []}, {}),
        (
            record(["a"], a=NUMBER | {"minimum": 0, "exclusiveMinimum": True})
            | {"$schema": "http://json-schema.org/draft-04/schema#"},
            {"a": 1},
            {"a": 1},
        ),
        ({"oneOf": [record(["a"], a=TEXT), NUMBER]}, {"result": 3}, 3),
        ({"allOf": [record(["a"], a=TEXT), record(b=NUMBER)]}, {"a": "x", "b": None}, {"a": "x"}),
        (record(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}]}, {"result": {"a": "x", "b": None}}, {"a": "x"}),
        (record(a={"$ref": "#/definitions/a~1b"}) | {"definitions": {"a/b": TEXT}}, {"a": "x"}, {"a": "x"}),
        (record(a={"type": ["array", "null"], "items": record(b=TEXT)}), {"a": [{"b": None}]}, {"a": [{}]}),
        ({"type": "object", "additionalProperties": NUMBER}, {"result": [{"key": "k", "value": 1}]}, {"k": 1}),
        ({"type": "object", "patternProperties": {"^k": NUMBER}}, {"result": [{"key": "k", "value": 1}]}, {"k": 1}),
        ({"prefixItems": [TEXT, NUMBER]}, {"result": {"item_0": "x", "item_1": 1}}, ["x", 1]),
        (record(default=TEXT, type=TEXT), {"default": "x", "type": None}, {"default": "x"}),
        (record(), {}, {}),
    ],
)
def test_an_answer_comes_back_in_the_terms_of_the_schema(read, schema, answer, value):
    original = copy.deepcopy(schema)
    Draft202012Validator(strict_schema(schema)).validate(answer)
    assert read(schema, json.dumps(answer)) == value
    assert schema == original


def test_a_strict_schema_is_sent_as_it_is():
    schema = record(["a"], a={"type": ["integer", "null"], "minimum": 1}) | {"additionalProperties": False}
    assert strict_schema(schema) == schema


@pytest.mark.parametrize(
    ("member", "bad"),
    [
        (TEXT | {"maxLength": 3}, "SECRET"),
        (TEXT | {"format": "uri"}, "SECRET"),
        (TEXT | {"not": {"pattern": "^S"}}, "SECRET"),
        ({"type": "array", "items": TEXT, "uniqueItems": True}, ["SECRET", "SECRET"]),
        (record() | {"additionalProperties": False}, {"SECRET": 1}),
        ({"type": "object", "additionalProperties": NUMBER}, [{"key": "SECRET", "value": "SECRET"}]),
    ],
)
def test_the_whole_schema_is_checked_on_return(invalid, member, bad):
    message = invalid(record(a=member), json.dumps({"a": bad}))
    assert "`$.a" in message
    assert "SECRET" not in message


@pytest.mark.parametrize(
    "schema",
    [{}, {"type": "object"}, {"type": "strin"}, {"$ref": "#/$defs/gone"}, {"$ref": "#"}, record(["a"]), {"type": str}],
    ids=str,
)
def test_a_schema_that_cannot_be_sent_is_refused(schema):
    with pytest.raises(respwire.SchemaUnsupportedError):
        strict_schema(schema)


def test_a_remote_reference_is_never_fetched(vendor, tmp_path):
    (saved := tmp_path / "text.json").write_text(json.dumps(TEXT))
    for address in (f"{vendor.base_url}/text.json", saved.as_uri()):
        with pytest.raises(respwire.SchemaUnsupportedError):
            strict_schema(record(a=TEXT | {"not": {"$ref": address}}))
    assert vendor.connections == 0
