"""Carries an overlay's changes to the schemas through to the places that depend on them."""

from copy import deepcopy
from typing import Any

from respwire.overlay.keywords import keyword_faults
from respwire.overlay.schemas import REF_PREFIX, Schema
from respwire.overlay.source import Origins, Place
from respwire.overlay.spec import SCHEMAS
from respwire.settings.names import CALL_OPTIONS, suggest

_LIKE_CREATE = ("CountTokens", "CompactResponse")
_UNIONS = ("oneOf", "anyOf", "allOf")


def tidy_schemas(document: Schema, base: Schema, origins: Origins) -> None:
    """Check the changed schemas, prune what leads to a removed one, and keep the requests in step."""
    before = base["components"]["schemas"]
    match document:
        case {"components": {"schemas": {"CreateResponse": {"properties": dict()}} as schemas}}:
            pass
        case _:
            raise origins.fault((), "the actions remove CreateResponse, which every vendor needs.")
    pruner = _Pruner(schemas, before, origins)
    while gone := [name for name in pruner.suspects() if not pruner.keeps(schemas[name], (*SCHEMAS, name))]:
        for name in gone:
            del schemas[name]
    for name in schemas["CreateResponse"]["properties"].keys() & CALL_OPTIONS:
        problem = f"{name!r} is an option of every call, and is not sent. Use another name, and `rename` it."
        raise origins.fault((*SCHEMAS, "CreateResponse", "properties", name), problem)
    for name in _LIKE_CREATE:
        if "properties" in schemas.get(name, {}):
            _follow(schemas[name], before[name], schemas["CreateResponse"], before["CreateResponse"])


def _follow(request: Schema, old_request: Schema, create: Schema, old_create: Schema) -> None:
    """What is done to a parameter of `create` is done here too, unless the overlay changes this one itself."""
    properties = request["properties"]
    for name, old in old_create["properties"].items():
        new = create["properties"].get(name)
        if name in properties and new != old and properties[name] == old_request["properties"].get(name):
            if new is None:
                del properties[name]
            else:
                properties[name] = deepcopy(new)
    _require_what_is_left(request)


def _require_what_is_left(schema: Schema) -> None:
    if "required" in schema and "properties" in schema:
        schema["required"] = [name for name in dict.fromkeys(schema["required"]) if name in schema["properties"]]


class _Pruner:
    def __init__(self, schemas: Schema, before: Schema, origins: Origins) -> None:
        self._schemas = schemas
        self._before = before
        self._origins = origins

    def suspects(self) -> list[str]:
        """The schemas that changed, or all of them once one is removed."""
        any_removed = self._before.keys() - self._schemas.keys()
        return [name for name, schema in self._schemas.items() if any_removed or schema != self._before.get(name)]

    def keeps(self, schema: Any, place: Place) -> bool:
        """Prune a schema, and say whether any value can still fit it."""
        for where, problem in keyword_faults(schema):
            path = ".".join(map(str, (*place, *where)[len(SCHEMAS) :]))
            raise self._origins.fault((*place, *where), f"{path}: {problem}")
        if isinstance(schema, bool):
            return True
        if "$ref" in schema:
            return self._resolves(schema["$ref"], (*place, "$ref"))
        for keyword in schema.keys() & _UNIONS:
            members = enumerate(schema[keyword])
            schema[keyword] = [member for index, member in members if self.keeps(member, (*place, keyword, index))]
        for name, member in list(schema.get("properties", {}).items()):
            if not self.keeps(member, (*place, "properties", name)):
                del schema["properties"][name]
        _require_what_is_left(schema)
        for keyword in ("items", "additionalProperties"):
            if keyword in schema and not self.keeps(schema[keyword], (*place, keyword)):
                return False
        return all(schema.get(keyword) not in ([], [{"type": "null"}]) for keyword in (*_UNIONS, "enum"))

    def _resolves(self, reference: str, place: Place) -> bool:
        name = reference.removeprefix(REF_PREFIX)
        if name == reference or (name not in self._schemas and name not in self._before):
            hint = suggest(reference, (REF_PREFIX + known for known in self._schemas))
            raise self._origins.fault(place, f"the reference {reference!r} leads nowhere.{hint}")
        return name in self._schemas
