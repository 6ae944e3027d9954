"""Puts blocking code that cannot be woken under a scope, by running it on a thread of its own."""

from collections.abc import Generator
from contextlib import closing, suppress
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any

from respwire.transport.scope import Scope

_ITEMS_AHEAD = 64


class Worker:
    """Runs a generator a little ahead of its reader. The thread is a daemon, so it never holds up the exit."""

    def __init__(self, steps: Generator[Any, None, None], scope: Scope) -> None:
        self._scope = scope
        self._results: SimpleQueue[Any] = SimpleQueue()
        self._taken: SimpleQueue[None] = SimpleQueue()
        self._stopped = False
        Thread(target=copy_context().run, args=(self._run, steps), name="respwire", daemon=True).start()

    def _run(self, steps: Generator[Any, None, None]) -> None:
        try:
            with closing(steps):
                for count, item in enumerate(steps):
                    self._results.put(item)
                    if count >= _ITEMS_AHEAD:
                        self._taken.get()
                    if self._stopped:
                        break
            self._results.put(None)
        except BaseException as error:
            self._results.put(error)

    def take(self) -> Any:
        """Wait for the next item; `None` after the last."""
        scope = self._scope
        scope.watch(self._wake)
        try:
            while True:
                scope.check()
                with suppress(Empty):
                    result = self._results.get(timeout=scope.left())
                    break
        finally:
            scope.unwatch(self._wake)
        self._taken.put(None)
        if isinstance(result, BaseException):
            raise result
        return result

    def stop(self) -> None:
        """Let the thread end once its current step is over."""
        self._stopped = True
        self._taken.put(None)

    def _wake(self) -> None:
        self._results.put(self._scope.fault())
