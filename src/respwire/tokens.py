"""Token counts that mean the same for every vendor."""

from __future__ import annotations

import msgspec


class Tokens(msgspec.Struct, frozen=True):
    """Five counts that never overlap, so each can be multiplied by its price. They add with `+` and `sum`."""

    input: int = 0
    """Input that was neither read from the cache nor written to it."""
    cache_read: int = 0
    """Input that was read from the cache."""
    cache_write: int = 0
    """Input that was written to the cache."""
    output: int = 0
    """Output, without reasoning."""
    reasoning: int = 0
    """Output that was spent on reasoning."""

    @property
    def total(self) -> int:
        """The sum of the five counts."""
        return self.input + self.cache_read + self.cache_write + self.output + self.reasoning

    def __add__(self, other: Tokens) -> Tokens:
        if not isinstance(other, Tokens):
            return NotImplemented
        return Tokens(*map(int.__add__, msgspec.structs.astuple(self), msgspec.structs.astuple(other)))

    def __radd__(self, other: int) -> Tokens:
        # `sum` starts from zero.
        return self if other == 0 else NotImplemented
