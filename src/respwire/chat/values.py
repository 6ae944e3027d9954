"""Checked access to the JSON of a chat reply, so that a malformed one is a ProtocolError."""

import msgspec

from respwire.errors import ProtocolError
from respwire.wire.json import Json, mend


def read_object(value: object, name: str) -> Json:
    """An object that may be absent."""
    if isinstance(value, dict):
        return value
    if not value:
        return {}
    raise ProtocolError(f"`{name}` in the chat reply is not an object.")


def read_objects(value: object, name: str) -> list[Json]:
    """A list of objects that may be absent."""
    if not value:
        return []
    if isinstance(value, list):
        return [read_object(entry, f"{name}[]") for entry in value]
    raise ProtocolError(f"`{name}` in the chat reply is not a list.")


def read_text(value: object) -> str:
    """Text that may be absent. Some servers parse text that happens to be JSON, so that is written out again."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    return msgspec.json.encode(mend(value)).decode()


def join_text(pieces: list[str]) -> str:
    """Join streamed pieces into valid Unicode, though a surrogate pair was split between two."""
    text: str = mend("".join(pieces))
    return text
