"""What a chat reply needs back on the next turn, though the Responses form has no place for it.

It rides on the translated items in one undeclared field, which a History replays only to the origin that made it:
`field` names where the reasoning text came, and `message` and `call` hold opaque fields such as signatures.
"""

from typing import Any

from respwire.settings.chat import ChatEndpoint
from respwire.wire.json import Json

ECHO = "chat_echo"

_USUAL_FIELDS = ("reasoning_details", "extra_content", "thought_signature")


def opaque_fields(source: Json, endpoint: ChatEndpoint) -> Json:
    """The parts of a message or a tool call that must go back unchanged."""
    reasoning = endpoint.reasoning
    found: Json = {}
    for path in reasoning.echo or (() if reasoning.replay == "none" else _USUAL_FIELDS):
        *parents, name = path.split(".")
        value: Any = source
        for step in (*parents, name):
            value = value.get(step) if isinstance(value, dict) else None
        if value:
            place = found
            for step in parents:
                place = place.setdefault(step, {})
            place[name] = value
    return found


def attach(item: Json, slot: str, value: Json | str | None) -> None:
    """Note something on an item for its replay."""
    if value:
        item[ECHO] = {**item.get(ECHO, {}), slot: value}
