"""What the generator knows of a schema: the little that decides a Python type, and nothing that could be code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Named:
    """A value of a named schema."""

    name: str


@dataclass(frozen=True)
class Scalar:
    """Any value of a JSON type that is not a container."""

    type: str


@dataclass(frozen=True)
class Choice:
    """One of some strings, integers or booleans."""

    values: tuple[str | int, ...]


@dataclass(frozen=True)
class ListOf:
    """An array."""

    members: Type


@dataclass(frozen=True)
class MapOf:
    """An object with no declared properties."""

    members: Type


Form = Named | Scalar | Choice | ListOf | MapOf
Type = tuple[Form, ...]
"""The forms that a value can take."""

ANY: Type = ()
NULL = Scalar("null")
UNKNOWN = Named("Unknown")
"""Stands in a union whose members are told apart by `type`, for the members that the spec lacks."""

SCALARS: dict[type, Scalar] = {
    str: Scalar("string"),
    int: Scalar("integer"),
    float: Scalar("number"),
    bool: Scalar("boolean"),
    type(None): NULL,
}


@dataclass(frozen=True)
class Property:
    """A field of a record."""

    type: Type
    description: str = ""
    required: bool = False
    default: Any = None
    where: str = field(default="", compare=False)


@dataclass(frozen=True)
class Record:
    """An object with declared properties."""

    properties: dict[str, Property]
    description: str = ""
    base: str | None = None
    """A record whose properties this one has too."""
    where: str = field(default="", compare=False)

    @property
    def tag(self) -> str | None:
        """The one value that its `type` can have."""
        match self.properties.get("type"):
            case Property(type=[Choice([str(tag)])]):
                return tag
        return None


@dataclass(frozen=True)
class Alias:
    """A name for a type that is not a record."""

    type: Type
    description: str = ""
    where: str = field(default="", compare=False)


Definition = Record | Alias
Definitions = dict[str, Definition]


def distinct(forms: Iterable[Form]) -> Type:
    """A union of these forms, with null last."""
    return tuple(sorted(dict.fromkeys(forms), key=lambda form: form == NULL))


def names_in(type_: Type) -> Iterator[str]:
    """The names that a type mentions."""
    for form in type_:
        if isinstance(form, Named):
            yield form.name
        elif isinstance(form, ListOf | MapOf):
            yield from names_in(form.members)


def uses(definition: Definition) -> list[str]:
    """The names that a definition mentions."""
    if isinstance(definition, Alias):
        return list(names_in(definition.type))
    names = [name for member in definition.properties.values() for name in names_in(member.type)]
    return [definition.base, *names] if definition.base else names


def reachable(definitions: Definitions, roots: Iterable[str]) -> Definitions:
    """What the roots need, each after what it uses. In a cycle it is a record that comes too early, never an alias."""
    ordered: Definitions = {}
    entered: set[str] = set()

    def visit(name: str) -> None:
        if name in entered or name not in definitions:
            return
        entered.add(name)
        for used in uses(definitions[name]):
            visit(used)
        place(name)

    def place(name: str) -> None:
        definition = definitions[name]
        if isinstance(definition, Alias):
            for used in uses(definition):
                if used in definitions and used not in ordered:
                    visit(used)
                    place(used)
        ordered.setdefault(name, definition)

    for root in roots:
        visit(root)
    return ordered


def changed(definitions: Definitions, base: Definitions, also: Iterable[str] = ()) -> Definitions:
    """The definitions that differ from the base, and those that lead to one of them or to a name in `also`."""
    names = {*also, *(name for name, definition in definitions.items() if definition != base.get(name))}
    used = {name: uses(definition) for name, definition in definitions.items()}
    while users := {name for name in used.keys() - names if not names.isdisjoint(used[name])}:
        names |= users
    return {name: definition for name, definition in definitions.items() if name in names}
