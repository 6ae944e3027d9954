"""Puts blocking code that cannot be interrupted under a scope, by running it on a thread of its own."""

from collections.abc import Callable, Iterator
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Generic, Self, TypeVar

from respwire.transport.scope import TICK, Scope

T = TypeVar("T")


class Worker(Generic[T]):
    """Steps through an iterator on request. The thread is a daemon, so one that is stuck does not hold up the exit."""

    def __init__(self, start: Callable[[], Iterator[T]]) -> None:
        self._wanted: SimpleQueue[bool] = SimpleQueue()
        self._results: SimpleQueue[T | BaseException | None] = SimpleQueue()
        Thread(target=copy_context().run, args=(self._run, start), name="respwire", daemon=True).start()

    def _run(self, start: Callable[[], Iterator[T]]) -> None:
        try:
            items = start()
            while self._wanted.get():
                self._results.put(next(items, None))
        except BaseException as error:
            self._results.put(error)

    def ask(self) -> None:
        """Start a step."""
        self._wanted.put(True)

    def result(self, scope: Scope) -> T | None:
        """Wait for the step's item, which is None at the end."""
        while True:
            scope.check()
            try:
                result = self._results.get(timeout=TICK)
            except Empty:
                continue
            if isinstance(result, BaseException):
                raise result
            return result

    def next(self, scope: Scope) -> T | None:
        """Take one step."""
        self.ask()
        return self.result(scope)

    def stop(self) -> None:
        """Let the thread end, and drop the iterator, once its current step is over."""
        self._wanted.put(False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()
