"""Laying settings over others."""

from typing import Any


def merged(base: Any, update: Any) -> Any:
    """As an overlay's `update` does it: objects merge, lists join, and any other value replaces."""
    if isinstance(base, dict) and isinstance(update, dict):
        return base | {name: merged(base.get(name), value) for name, value in update.items()}
    if isinstance(base, list) and isinstance(update, list):
        return base + update
    return update
