"""Laying settings over others."""

from typing import Any

_ADDING = ("reject", "drop", "strip", "echo", "errors", "limits")


def merged(base: Any, update: Any) -> Any:
    """As an overlay's `update` does it: objects merge, lists join, and any other value replaces."""
    if isinstance(base, dict) and isinstance(update, dict):
        return base | {name: merged(base.get(name), value) for name, value in update.items()}
    if isinstance(base, list) and isinstance(update, list):
        return base + update
    return update


def refined(base: Any, update: Any, name: str = "") -> Any:
    """A vendor's settings, as a model has them. A list of rules gains the model's, first; any other is replaced."""
    if isinstance(base, dict) and isinstance(update, dict):
        return base | {key: refined(base.get(key), value, key) for key, value in update.items()}
    return update + base if name in _ADDING and isinstance(base, list) and isinstance(update, list) else update
