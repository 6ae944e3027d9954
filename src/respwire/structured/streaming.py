"""A structured answer as it grows."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any, Generic, Self, TypeVar, cast

from respwire.errors import ConfigError
from respwire.reply import Response
from respwire.session import Session
from respwire.streams import AsyncStream, Stream
from respwire.structured.parsing import Parsed, Question
from respwire.structured.partial import PartialValue
from respwire.structured.translate import WRAPPER

T_co = TypeVar("T_co", covariant=True)
R_co = TypeVar("R_co", bound=Response, covariant=True)


class _Growing(Generic[T_co, R_co]):
    _events: Stream[Any, R_co] | AsyncStream[Any, R_co]

    def __init__(self, session: Session, target: Any, params: Mapping[str, Any]) -> None:
        self._question = Question(session, target, params)
        self._partial = PartialValue(self._question.codec.shape)
        self._shown: Any = None
        self._parsed: Parsed[Any, Response] | None = None

    @property
    def response(self) -> R_co:
        """The reply so far, and the whole reply at the end."""
        return self._events.response

    @property
    def value(self) -> T_co:
        """The validated value, once the stream has been read to its end."""
        if self._parsed is None and self.response.status in ("queued", "in_progress"):
            raise ConfigError("The answer is not whole yet: iterate the stream to its end, or call finish().")
        return self._result().value

    def _result(self) -> Parsed[T_co, R_co]:
        self._parsed = self._parsed or self._question.answer(self.response)
        return cast("Parsed[T_co, R_co]", self._parsed)

    def _news(self) -> tuple[Any, ...]:
        """A snapshot, if it differs from the last."""
        snapshot = self._partial.snapshot()
        if snapshot == self._shown:
            return ()
        self._shown = snapshot
        if not self._question.codec.wrapped:
            return (snapshot,)
        return (snapshot[WRAPPER],) if type(snapshot) is dict and WRAPPER in snapshot else ()


class ObjectStream(_Growing[T_co, R_co]):
    """Iterates unvalidated snapshots of the answer, as dicts and lists. At the end it raises as `parse` would."""

    _events: Stream[Any, R_co]

    def __init__(self, session: Session, target: Any, params: Mapping[str, Any]) -> None:
        super().__init__(session, target, params)
        self._events = Stream(session, self._question.params)
        self._deltas = self._events.text()

    def __enter__(self) -> Self:
        self._events.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Any]:
        for delta in self._deltas:
            if self._partial.feed(delta):
                yield from self._news()
        self._result()
        yield from self._news()

    def finish(self) -> Parsed[T_co, R_co]:
        """Read the rest, and give the validated value with its reply."""
        self._events.finish()
        return self._result()

    def close(self) -> None:
        """Stop the stream. Any thread can call this."""
        self._events.close()


class AsyncObjectStream(_Growing[T_co, R_co]):
    """Iterates unvalidated snapshots of the answer, as dicts and lists. At the end it raises as `parse` would."""

    _events: AsyncStream[Any, R_co]

    def __init__(self, session: Session, target: Any, params: Mapping[str, Any]) -> None:
        super().__init__(session, target, params)
        self._events = AsyncStream(session, self._question.params)
        self._deltas = self._events.text()

    async def __aenter__(self) -> Self:
        await self._events.__aenter__()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def __aiter__(self) -> AsyncIterator[Any]:
        async for delta in self._deltas:
            if self._partial.feed(delta):
                for snapshot in self._news():
                    yield snapshot
        self._result()
        for snapshot in self._news():
            yield snapshot

    async def finish(self) -> Parsed[T_co, R_co]:
        """Read the rest, and give the validated value with its reply."""
        await self._events.finish()
        return self._result()

    async def close(self) -> None:
        """Stop the stream."""
        await self._events.close()
