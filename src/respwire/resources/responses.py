"""`client.responses`."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, Unpack, overload

import respwire
from respwire.blocking import finish, iterate
from respwire.calls import responses, stored
from respwire.calls.answer import whole_answer
from respwire.session import Session
from respwire.streams import AsyncStream, Stream

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from respwire.reply import Compaction, Response
    from respwire.structured import AsyncObjectStream, ObjectStream, Parsed
    from respwire_types import Deleted, Event, Item, TokenCount, params

T = TypeVar("T")


class Responses:
    """Asks a model, and manages the responses that the vendor stores."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def create(self, **parameters: Unpack[params.CreateResponse]) -> Response:
        """Get a whole reply."""
        return finish(responses.create(self._session, {**parameters}))

    def stream(self, **parameters: Unpack[params.CreateResponse]) -> Stream[Event[Response], Response]:
        """Get a reply as events. Use it in a `with` block."""
        return Stream(self._session, {**parameters})

    def complete(self, **parameters: Unpack[params.CreateResponse]) -> str:
        """Get the whole answer as text. A refusal, a cut-off or an empty answer raises."""
        return whole_answer(self.create(**parameters))

    @overload
    def parse(self, schema: TypeForm[T], /, **parameters: Unpack[params.CreateResponse]) -> Parsed[T, Response]: ...
    @overload
    def parse(
        self, schema: Mapping[str, Any], /, **parameters: Unpack[params.CreateResponse]
    ) -> Parsed[Any, Response]: ...
    def parse(self, schema: Any, /, **parameters: Any) -> Any:
        """Get the answer as a validated value of a type, or of a JSON Schema."""
        return finish(respwire.structured.parse(self._session, schema, parameters))

    @overload
    def stream_parse(
        self, schema: TypeForm[T], /, **parameters: Unpack[params.CreateResponse]
    ) -> ObjectStream[T, Response]: ...
    @overload
    def stream_parse(
        self, schema: Mapping[str, Any], /, **parameters: Unpack[params.CreateResponse]
    ) -> ObjectStream[Any, Response]: ...
    def stream_parse(self, schema: Any, /, **parameters: Any) -> Any:
        """Like `parse`, but iterates the object as it grows. Use it in a `with` block."""
        return respwire.structured.ObjectStream(self._session, schema, parameters)

    def run(
        self,
        *,
        tools: Sequence[Callable[..., object] | params.Tool],
        max_turns: int = 10,
        on_tool_error: Literal["raise", "report"] = "raise",
        **parameters: Unpack[params.RunResponse],
    ) -> Response:
        """Let the model call functions until it answers. Gives the last reply, with the tokens of all turns."""
        return finish(
            respwire.tools.run(
                self._session, {**parameters}, tools=tools, max_turns=max_turns, on_tool_error=on_tool_error
            )
        )

    def retrieve(self, response_id: str, **parameters: Unpack[params.RetrieveQuery]) -> Response:
        """Get a stored response."""
        return finish(stored.retrieve(self._session, response_id, {**parameters}))

    def resume(self, response_id: str, **parameters: Unpack[params.RetrieveQuery]) -> Stream[Event[Response], Response]:
        """Stream a background response, from its start or from `starting_after`."""
        return Stream(self._session, stored.plan_resumption(self._session, response_id, {**parameters}))

    def wait(self, response: Response | str, *, timeout: float | None = None, interval: float = 1) -> Response:
        """Poll a background response every `interval` seconds until it ends."""
        return finish(stored.wait(self._session, response, timeout, interval))

    def cancel(self, response_id: str, **options: Unpack[params.CallOptions]) -> Response:
        """Stop a background response."""
        return finish(stored.cancel(self._session, response_id, {**options}))

    def delete(self, response_id: str, **options: Unpack[params.CallOptions]) -> Deleted:
        """Delete a stored response."""
        return finish(stored.delete(self._session, response_id, {**options}))

    def input_items(self, response_id: str, **parameters: Unpack[params.ListQuery]) -> Iterator[Item]:
        """Iterate the input of a stored response, through all pages."""
        return iterate(stored.input_items(self._session, response_id, {**parameters}))

    def count_tokens(self, **parameters: Unpack[params.CountTokens]) -> TokenCount:
        """Count the input tokens of a request without running it."""
        return finish(responses.count_tokens(self._session, {**parameters}))

    def compact(self, **parameters: Unpack[params.CompactResponse]) -> Compaction:
        """Have a long conversation made shorter."""
        return finish(responses.compact(self._session, {**parameters}))

    @contextmanager
    def connect(self) -> Iterator[Self]:
        """Give the same methods, with their turns on one WebSocket. It needs the `websocket` extra."""
        socket = responses.open_socket(self._session)
        try:
            yield type(self)(self._session.on_socket(socket))
        finally:
            finish(socket.close())


class AsyncResponses:
    """Asks a model, and manages the responses that the vendor stores."""

    def __init__(self, session: Session) -> None:
        self._session = session

    async def create(self, **parameters: Unpack[params.CreateResponse]) -> Response:
        """Get a whole reply."""
        return await responses.create(self._session, {**parameters})

    def stream(self, **parameters: Unpack[params.CreateResponse]) -> AsyncStream[Event[Response], Response]:
        """Get a reply as events. Use it in an `async with` block."""
        return AsyncStream(self._session, {**parameters})

    async def complete(self, **parameters: Unpack[params.CreateResponse]) -> str:
        """Get the whole answer as text. A refusal, a cut-off or an empty answer raises."""
        return whole_answer(await self.create(**parameters))

    @overload
    async def parse(
        self, schema: TypeForm[T], /, **parameters: Unpack[params.CreateResponse]
    ) -> Parsed[T, Response]: ...
    @overload
    async def parse(
        self, schema: Mapping[str, Any], /, **parameters: Unpack[params.CreateResponse]
    ) -> Parsed[Any, Response]: ...
    async def parse(self, schema: Any, /, **parameters: Any) -> Any:
        """Get the answer as a validated value of a type, or of a JSON Schema."""
        return await respwire.structured.parse(self._session, schema, parameters)

    @overload
    def stream_parse(
        self, schema: TypeForm[T], /, **parameters: Unpack[params.CreateResponse]
    ) -> AsyncObjectStream[T, Response]: ...
    @overload
    def stream_parse(
        self, schema: Mapping[str, Any], /, **parameters: Unpack[params.CreateResponse]
    ) -> AsyncObjectStream[Any, Response]: ...
    def stream_parse(self, schema: Any, /, **parameters: Any) -> Any:
        """Like `parse`, but iterates the object as it grows. Use it in an `async with` block."""
        return respwire.structured.AsyncObjectStream(self._session, schema, parameters)

    async def run(
        self,
        *,
        tools: Sequence[Callable[..., object] | params.Tool],
        max_turns: int = 10,
        on_tool_error: Literal["raise", "report"] = "raise",
        **parameters: Unpack[params.RunResponse],
    ) -> Response:
        """Let the model call functions until it answers. Gives the last reply, with the tokens of all turns."""
        return await respwire.tools.run(
            self._session, {**parameters}, tools=tools, max_turns=max_turns, on_tool_error=on_tool_error
        )

    async def retrieve(self, response_id: str, **parameters: Unpack[params.RetrieveQuery]) -> Response:
        """Get a stored response."""
        return await stored.retrieve(self._session, response_id, {**parameters})

    def resume(
        self, response_id: str, **parameters: Unpack[params.RetrieveQuery]
    ) -> AsyncStream[Event[Response], Response]:
        """Stream a background response, from its start or from `starting_after`."""
        return AsyncStream(self._session, stored.plan_resumption(self._session, response_id, {**parameters}))

    async def wait(self, response: Response | str, *, timeout: float | None = None, interval: float = 1) -> Response:
        """Poll a background response every `interval` seconds until it ends."""
        return await stored.wait(self._session, response, timeout, interval)

    async def cancel(self, response_id: str, **options: Unpack[params.CallOptions]) -> Response:
        """Stop a background response."""
        return await stored.cancel(self._session, response_id, {**options})

    async def delete(self, response_id: str, **options: Unpack[params.CallOptions]) -> Deleted:
        """Delete a stored response."""
        return await stored.delete(self._session, response_id, {**options})

    def input_items(self, response_id: str, **parameters: Unpack[params.ListQuery]) -> AsyncIterator[Item]:
        """Iterate the input of a stored response, through all pages."""
        return stored.input_items(self._session, response_id, {**parameters})

    async def count_tokens(self, **parameters: Unpack[params.CountTokens]) -> TokenCount:
        """Count the input tokens of a request without running it."""
        return await responses.count_tokens(self._session, {**parameters})

    async def compact(self, **parameters: Unpack[params.CompactResponse]) -> Compaction:
        """Have a long conversation made shorter."""
        return await responses.compact(self._session, {**parameters})

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[Self]:
        """Give the same methods, with their turns on one WebSocket. It needs the `websocket` extra."""
        socket = responses.open_socket(self._session)
        try:
            yield type(self)(self._session.on_socket(socket))
        finally:
            await socket.close()
