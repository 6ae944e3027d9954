"""Writes a Python value as a model would, under a schema that respwire sent."""

from os import fspath
from typing import Any

import msgspec

from respwire.structured.keywords import Schema, kind_of, kinds
from respwire.structured.translate import WRAPPER


def as_answer(value: object, schema: Schema) -> str:
    plain = msgspec.to_builtins(value, enc_hook=_dump)
    if [*schema.get("properties", ())] == [WRAPPER] and not (isinstance(plain, dict) and [*plain] == [WRAPPER]):
        plain = {WRAPPER: plain}
    return msgspec.json.encode(_written(plain, schema, schema.get("$defs", {}))[0]).decode()


def _dump(value: Any) -> Any:
    return value.model_dump(mode="json", by_alias=True) if hasattr(value, "model_dump") else fspath(value)


def _written(value: Any, schema: Schema, definitions: Schema) -> tuple[Any, float]:
    """The value in the schema's encoding, and in how many places it does not fit. Those stay as they are."""
    if "$ref" in schema:
        return _written(value, definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        tries = [_written(value, branch, definitions) for branch in schema["anyOf"]]
        return min(tries, key=lambda tried: tried[1])
    if isinstance(value, dict) and [*schema.get("items", {}).get("properties", ())] == ["key", "value"]:
        value = [{"key": key, "value": member} for key, member in value.items()]
    if isinstance(value, list | tuple) and "items" in schema:
        items = [_written(item, schema["items"], definitions) for item in value]
        return [item for item, _ in items], sum(faults for _, faults in items)
    properties = schema.get("properties")
    if isinstance(value, list | tuple) and properties and len(properties) == len(value):
        value = dict(zip(properties, value, strict=True))
    if isinstance(value, dict) and properties is not None:
        filled = dict.fromkeys(schema.get("required", ())) | value
        members = {name: _written(member, properties.get(name, {}), definitions) for name, member in filled.items()}
        # Of two classes that fit, the one that has no more fields than the value is nearer.
        faults = sum(faults for _, faults in members.values()) + (len(filled) - len(value)) / 1000
        return {name: member for name, (member, _) in members.items()}, faults
    fits = kind_of(value) in kinds(schema) or (type(value) is int and "number" in kinds(schema))
    return value, not (fits and value in schema.get("enum", [value]))
