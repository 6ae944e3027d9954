"""How long a call may wait, and whether it is still wanted."""

from __future__ import annotations

from time import monotonic

from respwire.errors import ClosedError, DeadlineError

TICK = 0.05
"""Seconds between a wait's looks at its scope. Bytes end a wait at once; only deadlines and aborts go by the tick.

So a read needs no timer of its own, and an abort is a flag that any thread can set without a lock.
"""


class Scope:
    """Bounds every wait of one call."""

    __slots__ = ("aborted", "deadline", "parent")

    def __init__(self, deadline: float, parent: Scope | None = None) -> None:
        self.deadline = deadline
        """On the clock of `time.monotonic`. It may be moved between waits."""
        self.parent = parent
        """A scope whose abort is also this one's."""
        self.aborted = False

    def abort(self) -> None:
        """Make the current wait and all later ones raise `ClosedError`. Safe from any thread."""
        self.aborted = True

    def fault(self) -> ClosedError | DeadlineError | None:
        """The reason to stop waiting, if there is one."""
        scope: Scope | None = self
        while scope is not None:
            if scope.aborted:
                return ClosedError("the stream or the client was closed")
            scope = scope.parent
        if monotonic() >= self.deadline:
            return DeadlineError("timed out waiting for the server")
        return None

    def check(self) -> None:
        """Raise the reason to stop waiting, if there is one."""
        if fault := self.fault():
            raise fault

    def left(self) -> float:
        """Seconds to the deadline."""
        return max(self.deadline - monotonic(), 0.0)

    def within(self, seconds: float) -> Scope:
        """A scope for one step, which ends after `seconds` at the latest."""
        return Scope(min(self.deadline, monotonic() + seconds), self)
