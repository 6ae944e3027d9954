"""Reads a document's schemas into the generator's model.

Only the keywords named here are read. An extension, such as a custom type's import path, goes no further.
"""

from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar

from respwire.errors import ConfigError
from respwire.overlay import Overlay, Spec
from respwire.overlay.schemas import REF_PREFIX
from respwire.overlay.source import Place
from respwire.overlay.spec import SCHEMAS
from respwire.settings.names import suggest
from respwire_codegen.model import (
    ANY,
    NULL,
    SCALARS,
    UNKNOWN,
    Alias,
    Choice,
    Definition,
    Definitions,
    Form,
    ListOf,
    MapOf,
    Named,
    Property,
    Record,
    Scalar,
    Type,
    distinct,
    uses,
)
from respwire_codegen.names import class_name, pascal

T = TypeVar("T")
Schema = dict[str, Any]

_JSON_TYPES = ("array", "object", *(scalar.type for scalar in SCALARS.values()))
_KINDS = {dict: "an object", list: "a list", str: "text"}


def read_definitions(source: Spec | Overlay) -> Definitions:
    """Every schema, by its class name. An object written inline is named after its place."""
    definitions = _Reader(source).read()
    aliases = {name: uses(alias) for name, alias in definitions.items() if isinstance(alias, Alias)}
    try:
        TopologicalSorter(aliases).prepare()
    except CycleError as error:
        cycle = error.args[1]
        problem = f"{' > '.join(cycle)} is a cycle with no object in it."
        raise ConfigError(f"{definitions[cycle[0]].where}: {problem}") from None
    return definitions


class _Reader:
    def __init__(self, source: Spec | Overlay) -> None:
        self._source = source
        self._schemas: Schema = source.document["components"]["schemas"]
        self._definitions: Definitions = {}
        self._classes: dict[str, str] = {}
        self._taken: set[str] = set()

    def read(self) -> Definitions:
        self._classes = {name: self._new_name(name) for name in self._schemas}
        for name, schema in self._schemas.items():
            self._definitions[self._classes[name]] = self._definition(schema, (*SCHEMAS, name), self._classes[name])
        return self._definitions

    def _definition(self, schema: Any, place: Place, name: str) -> Definition:
        schema = self._schema(schema, place)
        if _is_record(schema):
            return self._record(schema, place, name)
        return Alias(self._type(schema, place, name), self._description(schema, place), self._where(place))

    def _record(self, schema: Schema, place: Place, name: str) -> Record:
        properties: dict[str, Property] = {}
        required = set()
        for part, where in self._parts(schema, place):
            required |= set(map(str, self._get(part, "required", list, where)))
            for key, member in self._get(part, "properties", dict, where).items():
                at = (*where, "properties", key)
                member = self._schema(member, at)
                type_ = self._type(member, at, name + (pascal(key) or "Field"))
                description = self._description(member, at)
                properties[key] = Property(type_, description, False, member.get("default"), self._where(at))
        for key in sorted(required):
            if key not in properties:
                raise self._fault((*place, "required"), f"{key!r} is not a property.{suggest(key, properties)}")
            properties[key] = replace(properties[key], required=True)
        return Record(properties, self._description(schema, place), where=self._where(place))

    def _parts(self, schema: Schema, place: Place, above: tuple[Place, ...] = ()) -> list[tuple[Schema, Place]]:
        """A schema and all that its `allOf` takes in."""
        if place in above:
            raise self._fault(place, "`allOf` leads back to this schema.")
        parts = []
        for index, part in enumerate(self._get(schema, "allOf", list, place)):
            where: Place = (*place, "allOf", index)
            if "$ref" in (part := self._schema(part, where)):
                where = (*SCHEMAS, self._target(part, where))
                part = self._schema(self._schemas[str(where[-1])], where)
            parts += self._parts(part, where, (*above, place))
        return [*parts, (schema, place)]

    def _type(self, schema: Any, place: Place, name: str) -> Type:
        schema = self._schema(schema, place)
        forms = self._forms(schema, place, name)
        return distinct([*forms, NULL] if forms and schema.get("nullable") is True else forms)

    def _forms(self, schema: Schema, place: Place, name: str) -> list[Form]:
        types = self._json_types(schema, place)
        null: list[Form] = [NULL] if "null" in types else []
        if "$ref" in schema:
            return [Named(self._classes[self._target(schema, place)])]
        if _is_record(schema):
            name = self._new_name(name)
            self._definitions[name] = self._record(schema, place, name)
            return [Named(name), *null]
        for keyword in ("oneOf", "anyOf", "allOf"):
            if keyword in schema:
                return self._union(schema, keyword, place, name)
        if "const" in schema or "enum" in schema:
            values = [schema["const"]] if "const" in schema else self._get(schema, "enum", list, place)
            return [*_choice(values), *null]
        forms: list[Form] = []
        for kind in types:
            if kind == "array":
                forms.append(ListOf(self._type(schema.get("items", {}), (*place, "items"), name)))
            elif kind == "object":
                values = schema.get("additionalProperties", {})
                forms.append(MapOf(self._type(values, (*place, "additionalProperties"), name)))
            else:
                forms.append(Scalar(kind))
        return forms

    def _union(self, schema: Schema, keyword: str, place: Place, name: str) -> list[Form]:
        members = [
            self._type(member, (*place, keyword, index), name + _written_tag(member))
            for index, member in enumerate(self._get(schema, keyword, list, place))
        ]
        if ANY in members:
            return []
        tagged = self._get(schema, "discriminator", dict, place).get("propertyName") == "type"
        return [form for member in members for form in member] + [UNKNOWN] * tagged

    def _json_types(self, schema: Schema, place: Place) -> list[str]:
        declared = schema.get("type", "array" if "items" in schema else [])
        types = declared if isinstance(declared, list) else [declared]
        for kind in types:
            if kind not in _JSON_TYPES:
                problem = 'write the type "null" in quotes.' if kind is None else f"{kind!r} is not a JSON type."
                raise self._fault((*place, "type"), problem + suggest(kind, _JSON_TYPES))
        return types

    def _target(self, schema: Schema, place: Place) -> str:
        reference = self._get(schema, "$ref", str, place)
        name = reference.removeprefix(REF_PREFIX)
        if name == reference or name not in self._schemas:
            hint = suggest(reference, (REF_PREFIX + known for known in self._schemas))
            raise self._fault((*place, "$ref"), f"the reference {reference!r} leads nowhere.{hint}")
        return name

    def _schema(self, schema: Any, place: Place) -> Schema:
        if isinstance(schema, bool):
            return {}
        if not isinstance(schema, dict):
            raise self._fault(place, "must be a schema, such as {type: string}.")
        return schema

    def _get(self, schema: Schema, keyword: str, kind: type[T], place: Place) -> T:
        value = schema.get(keyword, kind())
        if not isinstance(value, kind):
            raise self._fault((*place, keyword), f"must be {_KINDS[kind]}.")
        return value

    def _description(self, schema: Schema, place: Place) -> str:
        return self._get(schema, "description", str, place)

    def _new_name(self, text: str) -> str:
        name = class_name(text, self._taken)
        self._taken.add(name)
        return name

    def _where(self, place: Place) -> str:
        return f"{self._source.locate(place)}: {'.'.join(map(str, place[len(SCHEMAS) :]))}"

    def _fault(self, place: Place, problem: str) -> ConfigError:
        return ConfigError(f"{self._where(place)}: {problem}")


def _is_record(schema: Schema) -> bool:
    return "$ref" not in schema and ("properties" in schema or _is_merger(schema))


def _is_merger(schema: Schema) -> bool:
    """An `allOf` of one member is only a way to describe that member."""
    return isinstance(schema.get("allOf"), list) and len(schema["allOf"]) > 1


def _choice(values: list[Any]) -> list[Form]:
    """`Literal` takes strings, integers and booleans. Any other value stands for its whole type."""
    literals = tuple(dict.fromkeys(value for value in values if isinstance(value, str | int)))
    wider: dict[type, Form] = {**SCALARS, list: ListOf(ANY), dict: MapOf(ANY)}
    others = [wider[type(value)] for value in values if not isinstance(value, str | int)]
    return [Choice(literals), *others] if literals else others


def _written_tag(schema: Any) -> str:
    match schema:
        case {"properties": {"type": {"const": str(tag)} | {"enum": [str(tag)]}}}:
            return pascal(tag)
    return ""
