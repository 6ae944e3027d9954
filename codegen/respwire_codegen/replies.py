"""The schemas as replies hold them: open to values that the spec lacks, and in shapes that msgspec can decode."""

from dataclasses import replace
from typing import Any

from respwire.errors import ConfigError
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
    reachable,
)

REPLY_ROOTS = (
    *("Item", "Usage", "ResponseError", "IncompleteDetails", "Response", "Event"),
    *("ItemList", "TokenCount", "Compaction", "Deleted", "Conversation", "EmbeddingList"),
)
RESPONSE_VARIABLE = Named("ResponseT")
"""The type of an event's `response`, so that a change to `Response` needs no new events."""


def reply_definitions(definitions: Definitions) -> Definitions:
    """The definitions that a reply can reach."""
    view = _View(definitions)
    replies = {name: view.definition(one) for name, one in reachable(definitions, REPLY_ROOTS).items()}
    for form in view.flat((Named("Event"),)):
        if isinstance(form, Named) and isinstance(event := replies.get(form.name), Record):
            carried = event.properties.get("response")
            if carried and carried.type == (Named("Response"),):
                properties = event.properties | {"response": replace(carried, type=(RESPONSE_VARIABLE,))}
                replies[form.name] = replace(event, properties=properties)
    return reachable(replies, REPLY_ROOTS)


def widened(vendor: Definitions, base: Definitions) -> Definitions:
    """A vendor's replies, with what its overlay only takes away put back: to read more than is sent does no harm."""
    merged = base | {name: _widened(one, base.get(name)) for name, one in vendor.items()}
    return reachable(merged, REPLY_ROOTS)


def _widened(new: Definition, old: Definition | None) -> Definition:
    if isinstance(new, Alias) and isinstance(old, Alias) and _covers(old.type, new.type):
        return old
    if isinstance(new, Record) and isinstance(old, Record) and new.tag == old.tag:
        properties = {key: _optional(one) if one.required else one for key, one in old.properties.items()}
        for key, one in new.properties.items():
            was = old.properties.get(key)
            properties[key] = replace(one, type=was.type) if was and _covers(was.type, one.type) else one
        return replace(new, properties=properties)
    return new


def _covers(wide: Type, narrow: Type) -> bool:
    values = {value for form in wide if isinstance(form, Choice) for value in form.values}
    return narrow != ANY and all(
        values.issuperset(form.values) if isinstance(form, Choice) else form in wide for form in narrow
    )


def _optional(member: Property) -> Property:
    return replace(member, type=member.type and distinct([*member.type, NULL]), required=False, default=None)


class _View:
    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions

    def definition(self, definition: Definition) -> Definition:
        if isinstance(definition, Alias):
            return replace(definition, type=self._type(definition.type, definition.where))
        properties = {
            key: replace(member, required=True) if key == "type" and definition.tag else self._property(member)
            for key, member in definition.properties.items()
        }
        return replace(definition, properties=properties)

    def flat(self, type_: Type) -> list[Form]:
        """The forms of a type, with aliases replaced by theirs."""
        forms: list[Form] = []
        for form in type_:
            alias = self._definitions.get(form.name) if isinstance(form, Named) else None
            forms += self.flat(alias.type) if isinstance(alias, Alias) else [form]
        return list(dict.fromkeys(forms))

    def _property(self, member: Property) -> Property:
        member = replace(member, type=self._type(member.type, member.where))
        if self._takes_default(member.type, member.default):
            return replace(member, required=False)
        return replace(member, default=None) if member.required else _optional(member)

    def _takes_default(self, type_: Type, default: Any) -> bool:
        forms = _opened(self.flat(type_))
        if isinstance(default, list | dict):
            return not default and any(isinstance(form, ListOf if default == [] else MapOf) for form in forms)
        fits = [SCALARS[type(default)], *([Scalar("number")] if type(default) is int else [])]
        return default is not None and any(form in forms for form in fits)

    def _type(self, type_: Type, where: str) -> Type:
        """msgspec decodes a union that has one kind of list at most, and one kind of object unless all are tagged."""
        flat = self.flat(type_)
        lists = [form for form in flat if isinstance(form, ListOf)]
        objects = [form for form in flat if isinstance(form, Named | MapOf) and form != UNKNOWN]
        is_tagged = self._are_tagged(objects, where if UNKNOWN in type_ else None)
        if len(objects) > 1 and not is_tagged:
            type_ = (*(form for form in flat if not isinstance(form, Named | MapOf)), MapOf(ANY))
        elif len(objects) > 1 and UNKNOWN not in flat and any(form in objects for form in type_):
            type_ = (*type_, UNKNOWN)
        if len(lists) > 1:
            members = [form.members for form in lists]
            joined = ANY if ANY in members else distinct(form for member in members for form in member)
            type_ = (*(form for form in self.flat(type_) if not isinstance(form, ListOf)), ListOf(joined))
        return distinct(
            replace(form, members=self._type(form.members, where)) if isinstance(form, ListOf | MapOf) else form
            for form in _opened(list(type_))
        )

    def _are_tagged(self, objects: list[Named | MapOf], promised_at: str | None) -> bool:
        owners = {"unknown": UNKNOWN.name}
        for form in objects:
            name = form.name if isinstance(form, Named) else "an object with no properties"
            record = self._definitions.get(name)
            tag = record.tag if isinstance(record, Record) else None
            if tag is not None and tag not in owners:
                owners[tag] = name
            elif promised_at is None:
                return False
            elif tag is None:
                raise ConfigError(f"{(record and record.where) or promised_at}: {name} needs `type: {{const: ...}}`.")
            else:
                raise ConfigError(f"{record and record.where}: {name} and {owners[tag]} are both of type {tag!r}.")
        return True


def _opened(forms: list[Form]) -> list[Form]:
    """Beside each choice, the whole type of its values."""
    opened: list[Form] = []
    for form in forms:
        if isinstance(form, Choice):
            named = tuple(value for value in form.values if not isinstance(value, bool))
            opened += [Choice(named)] * bool(named) + [SCALARS[type(value)] for value in form.values]
        else:
            opened.append(form)
    return opened
