"""What makes two vectors comparable."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Space:
    """Vectors can be compared only if their spaces are equal."""

    vendor: str
    model: str
    dimensions: int | None
    """The size that is asked for. `None` is the model's own."""
    url: str
    """Two servers can run different models under one name."""
