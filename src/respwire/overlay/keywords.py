"""The keywords of JSON Schema that the spec and an overlay can use."""

from collections.abc import Iterator
from typing import Any

from respwire.overlay.source import Place
from respwire.settings.names import suggest

JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}

_TYPES = (*JSON_TYPES.values(), "null")
_KINDS = {
    **dict.fromkeys(("oneOf", "anyOf", "allOf", "enum", "required"), list),
    **dict.fromkeys(("properties", "discriminator"), dict),
    **dict.fromkeys(("$ref", "description"), str),
}
KEYWORDS = {
    *(*_KINDS, "type", "const", "default", "items", "additionalProperties"),
    # The rest leave the Python type as it is.
    *("title", "format", "deprecated", "example", "examples", "readOnly", "writeOnly", "externalDocs", "nullable"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "pattern"),
    *("minItems", "maxItems", "uniqueItems", "prefixItems", "contains", "minContains", "maxContains"),
    *("minProperties", "maxProperties", "patternProperties", "propertyNames", "dependentRequired", "dependentSchemas"),
    *("unevaluatedItems", "unevaluatedProperties", "contentEncoding", "contentMediaType", "not", "if", "then", "else"),
}


def declared_types(schema: dict[str, Any]) -> list[Any]:
    """What `type` names, as a list."""
    declared = schema.get("type", [])
    return declared if isinstance(declared, list) else [declared]


def keyword_faults(schema: Any) -> Iterator[tuple[Place, str]]:
    """What is wrong with one schema, and where in it. The schemas inside it are not looked at."""
    if not isinstance(schema, dict):
        if not isinstance(schema, bool):
            yield (), "must be a schema, such as {type: string}."
        return
    for keyword, value in schema.items():
        if not isinstance(value, _KINDS.get(keyword, object)):
            yield (keyword,), f"must be of type {JSON_TYPES[_KINDS[keyword]]}."
        if keyword not in KEYWORDS and not keyword.startswith(("x-", "$")):
            yield (keyword,), f"is not a keyword of JSON Schema.{suggest(keyword, KEYWORDS)}"
    if not all(isinstance(name, str) for name in schema.get("required", ())):
        yield ("required",), "must list names."
    for kind in declared_types(schema):
        if kind is None:
            yield ("type",), 'write the type "null" in quotes.'
        elif kind not in _TYPES:
            yield ("type",), f"{kind!r} is not a JSON type.{suggest(kind, _TYPES)}"
