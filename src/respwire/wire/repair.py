"""Puts a stream event that the compiled decoder refused into the protocol's own form."""

from collections.abc import Mapping
from typing import Any

from respwire.errors import ProtocolError
from respwire.wire.complaints import is_error
from respwire.wire.draft import Json
from respwire.wire.json import mend

TERMINAL = {"response.completed": "completed", "response.incomplete": "incomplete", "response.failed": "failed"}
"""The events that end a stream, and the status that each stands for."""

_ALIASES = {
    "response.done": "response.completed",
    "response.cancelled": "response.incomplete",
    "response.error": "error",
    "response.reasoning.delta": "response.reasoning_text.delta",
    "response.reasoning.done": "response.reasoning_text.done",
}


class EventRepair:
    """Repairs the events of one stream."""

    def __init__(self, aliases: Mapping[str, str]) -> None:
        self._aliases = _ALIASES | dict(aliases)
        self._first_halves: dict[tuple[str, ...], str] = {}

    def __call__(self, event: Any, name: str | None) -> Json:
        """`name` is the frame's `event` field, which stands in for a missing `type`."""
        kind = event.get("type") if isinstance(event, dict) else None
        if is_error(event) and not (isinstance(kind, str) and "." in kind):
            error = event[0] if isinstance(event, list) else event.get("error") or event
            return {"type": "error", "error": mend(error)}
        if not isinstance(event, dict):
            raise ProtocolError("A stream event is JSON, but not an object.")
        if kind := kind if isinstance(kind, str) else name:
            event["type"] = kind = self._aliases.get(kind, kind)
        if kind in TERMINAL and not isinstance(event.get("response"), dict):
            event["response"] = {}
        if isinstance(event.get("delta"), str):
            event["delta"] = self._whole_characters(event)
        repaired: Json = mend(event)
        return repaired

    def _whole_characters(self, event: Json) -> str:
        """Carry the first half of a surrogate pair over to the delta that has the second."""
        delta: str = event["delta"]
        text = tuple(str(event.get(field)) for field in ("type", "output_index", "item_id"))
        halves = self._first_halves
        if halves and "\udc00" <= delta[:1] <= "\udfff":
            delta = (halves.pop(text, None) or halves.popitem()[1]) + delta
        if "\ud800" <= delta[-1:] <= "\udbff":
            delta, halves[text] = delta[:-1], delta[-1]
        return delta
