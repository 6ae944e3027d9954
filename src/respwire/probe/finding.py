"""What the probe learns."""

from collections.abc import Iterator
from typing import Any

import msgspec

from respwire.settings import Wire
from respwire.wire.json import Json

Place = tuple[str, ...]


class Finding(msgspec.Struct, frozen=True):
    """One fact about a server, and what its overlay must say because of it."""

    wire: Wire
    topic: str
    evidence: str
    """One line of printable text, without the key."""
    settings: Json = {}
    """To be merged into `x-vendor`."""
    removes: bool = False
    """Whether the topic is a parameter to remove from the spec."""
    decided: bool = True


def leaves(settings: Json, above: Place = ()) -> Iterator[tuple[Place, Any]]:
    """Each setting, with the names that lead to it."""
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value
