"""The slow decoding path. It confines the damage of an unknown tag or an odd field to that item or field."""

import logging
from functools import cache
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import msgspec

from respwire.errors import ProtocolError
from respwire_types import Unknown

_log = logging.getLogger("respwire.decoding")

# Losing one of these would pass off part of an answer as the whole, so damage to one fails the reply.
_ANSWER_FIELDS = {
    "message": {"content"},
    "output_text": {"text"},
    "refusal": {"refusal"},
    "function_call": {"name", "call_id", "arguments"},
    "response.output_text.delta": {"delta"},
    "response.refusal.delta": {"delta"},
    "response.function_call_arguments.delta": {"delta"},
    None: {"output", "data"},
}


class _Unfit(Exception):
    """No part of the value fits its type."""


class _Shape(NamedTuple):
    """What a type admits, by the kind of JSON value."""

    tagged: dict[str | int, Any]
    untagged: Any
    member: Any


def salvage(document: dict[str, Any], annotation: Any) -> Any:
    """Decode all of a reply or an event that can be decoded."""
    _log.debug("A reply or an event took the slow decoding path")
    try:
        return _value(document, annotation)
    except _Unfit as unfit:
        raise ProtocolError(f"The reply lacks a usable `{unfit}`.") from None


def _value(value: Any, annotation: Any) -> Any:
    shape = _shape(annotation)
    if isinstance(value, dict) and shape.tagged:
        return _tagged(value, shape)
    if isinstance(value, dict) and shape.untagged:
        return _struct(value, shape.untagged)
    if isinstance(value, list) and shape.member:
        return [_value(member, shape.member) for member in value if member is not None]
    try:
        return msgspec.convert(value, annotation, strict=False)
    except msgspec.ValidationError:
        raise _Unfit from None


def _tagged(value: dict[str, Any], shape: _Shape) -> Any:
    tag = value.get("type") or ("message" if "role" in value else None)
    struct = shape.tagged.get(tag) if isinstance(tag, str) else None
    if struct and tag != "unknown":
        try:
            return _struct(value, struct, tag)
        except _Unfit:
            pass
    if "unknown" not in shape.tagged:
        raise _Unfit("type")
    return Unknown(data=value)


def _struct(value: dict[str, Any], struct: Any, tag: str | None = None) -> Any:
    try:
        return msgspec.convert(value, struct, strict=False)
    except msgspec.ValidationError:
        pass
    fitting = {}
    for field in _fields(struct):
        given = value.get(field.encode_name)
        if given is not None:
            try:
                fitting[field.name] = _value(_usual_form(tag, field, given), field.type)
            except _Unfit:
                if field.name in _ANSWER_FIELDS.get(tag, ()):
                    raise ProtocolError(f"The reply's `{field.name}` has the wrong type.") from None
        if field.required and field.name not in fitting:
            raise _Unfit(field.encode_name)
    return struct(**fitting)


def _usual_form(tag: str | None, field: msgspec.structs.FieldInfo, value: Any) -> Any:
    """Undo the departures whose meaning is plain."""
    if tag == "message" and field.name == "content" and isinstance(value, str):
        return [{"type": "output_text", "text": value}]
    if field.name == "arguments" and field.type is str and isinstance(value, dict | list):
        return msgspec.json.encode(value).decode()
    if field.name.endswith("id") and type(value) is int:
        return str(value)
    return value


@cache
def _fields(struct: Any) -> tuple[msgspec.structs.FieldInfo, ...]:
    return msgspec.structs.fields(struct)


@cache
def _shape(annotation: Any) -> _Shape:
    tagged, untagged, member = {}, None, None
    for option in _options(annotation):
        origin = get_origin(option) or option
        if origin is list:
            (member,) = get_args(option)
        elif isinstance(origin, type) and issubclass(origin, msgspec.Struct):
            if tag := origin.__struct_config__.tag:
                tagged[tag] = option
            else:
                untagged = option
    return _Shape(tagged, untagged, member)


def _options(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Annotated:
        return _options(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        return [option for member in get_args(annotation) for option in _options(member)]
    return [annotation]
