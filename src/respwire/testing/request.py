"""What the scripted vendor keeps of a request."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec


@dataclass(frozen=True)
class SeenRequest:
    """A request as it arrived."""

    method: str
    path: str
    """With its query."""
    headers: dict[str, str] = field(repr=False)
    """Names are in lower case."""
    body: bytes = field(repr=False)

    @cached_property
    def json(self) -> dict[str, Any]:
        """The body, decoded. Empty if there is none."""
        return msgspec.json.decode(self.body or b"{}", type=dict[str, Any])
