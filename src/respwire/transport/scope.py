"""How long a call may wait, and whether it is still wanted."""

from __future__ import annotations

from collections.abc import Callable, Coroutine
from time import monotonic
from typing import Any

from respwire.blocking import finish
from respwire.errors import ClosedError, DeadlineError

TICK = 0.05
"""Seconds between looks at its scope, for a wait that nothing can wake."""

_LONGEST_WAIT = 2e6  # The system's timers count milliseconds in 32 bits.


class Scope:
    """Bounds every wait of one call."""

    __slots__ = ("_family", "_wakers", "aborted", "deadline", "seconds")

    def __init__(self, deadline: float, parent: Scope | None = None) -> None:
        self.deadline = deadline
        """On the clock of `time.monotonic`. It may be moved between waits."""
        self.seconds = self.left()
        """The time that it had at first, which no one wait exceeds."""
        self.aborted = False
        self._wakers: set[Callable[[], object]] = set()
        self._family: tuple[Scope, ...] = (parent, *parent._family) if parent else ()

    def join(self, parent: Scope) -> None:
        """Take the abort of one more scope as this one's."""
        if parent not in self._family:
            self._family += (parent,)

    def abort(self) -> None:
        """Make the current wait and all later ones raise `ClosedError`. Safe from any thread."""
        self.aborted = True
        for wake in self._wakers.copy():
            wake()

    def watch(self, wake: Callable[[], object]) -> None:
        """Have an abort call `wake`, until `unwatch`. Call `check` next: the abort may have come already."""
        self._wakers.add(wake)
        for scope in self._family:
            scope._wakers.add(wake)

    def unwatch(self, wake: Callable[[], object]) -> None:
        self._wakers.discard(wake)
        for scope in self._family:
            scope._wakers.discard(wake)

    def fault(self) -> ClosedError | DeadlineError | None:
        """The reason to stop waiting, if there is one."""
        aborted = self.aborted
        for scope in self._family:
            aborted |= scope.aborted
        if aborted:
            return ClosedError("The stream or the client was closed.")
        if monotonic() >= self.deadline:
            return DeadlineError("Timed out waiting for the server.")
        return None

    def check(self) -> None:
        """Raise the reason to stop waiting, if there is one."""
        if fault := self.fault():
            raise fault

    def left(self) -> float:
        """Seconds to the deadline."""
        return min(max(self.deadline - monotonic(), 0.0), _LONGEST_WAIT)


class Guard:
    """Surrounds each wait of one exchange. A blocking wait looks after its scope itself, so this one does little."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    def __enter__(self) -> None:
        self.scope.check()

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        pass

    def stop(self) -> None:
        """There will be no more waits."""

    def run_soon(self, cleanup: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run a coroutine on behalf of a finalizer, which cannot await."""
        finish(cleanup())
