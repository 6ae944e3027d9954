"""Turns the structs of a reply back into the JSON that a request takes."""

from typing import Any

import msgspec

# Encoding leaves out a field that has its default, but a request must hold these.
_REQUIRED: dict[Any, dict[str, type]] = {
    "reasoning": {"summary": list},
    "function_call": {"arguments": str},
    "function_call_output": {"output": str},
    "output_text": {"text": str, "annotations": list},
}


def as_input(struct: msgspec.Struct) -> dict[str, Any]:
    """An item, a part or a tool of a reply, as a dict."""
    return _restored(msgspec.to_builtins(struct))


def _restored(fields: dict[str, Any]) -> dict[str, Any]:
    if fields.get("type") == "unknown":
        return dict(fields["data"])
    if isinstance(fields.get("content"), list):
        fields["content"] = [_restored(part) for part in fields["content"]]
    for name, empty in _REQUIRED.get(fields.get("type"), {}).items():
        fields.setdefault(name, empty())
    return fields
