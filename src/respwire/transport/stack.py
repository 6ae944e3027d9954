"""A pool whose cost does not grow with its size. httpx's own looks at every connection for every request."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from time import monotonic
from typing import cast

import httpx

IDLE_SECONDS = 30.0
"""An older connection is not reused: a router on the way may have dropped it without a word."""


class Stack(httpx.AsyncBaseTransport):
    """Gives each request a transport to itself, the one used last if any is free.

    It takes no lock, which a fork could inherit while held: a deque's pop and append are atomic.
    """

    def __init__(self, make: Callable[[], httpx.AsyncBaseTransport]) -> None:
        self._make = make
        self._idle: deque[tuple[float, httpx.AsyncBaseTransport]] = deque()
        self._closed = False

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        try:
            while monotonic() - self._idle[0][0] > IDLE_SECONDS:
                await self._idle.popleft()[1].aclose()
            connection = self._idle.pop()[1]
        except IndexError:
            connection = self._make()
        try:
            response = await connection.handle_async_request(request)
        except BaseException:
            await connection.aclose()
            raise
        response.stream = _Lease(self, connection, cast("httpx.AsyncByteStream", response.stream))
        return response

    async def take_back(self, connection: httpx.AsyncBaseTransport) -> None:
        self._idle.append((monotonic(), connection))
        if self._closed:
            await self.aclose()

    async def aclose(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                await self._idle.pop()[1].aclose()


class _Lease(httpx.AsyncByteStream):
    def __init__(self, stack: Stack, connection: httpx.AsyncBaseTransport, stream: httpx.AsyncByteStream) -> None:
        self._stack = stack
        self._connection: httpx.AsyncBaseTransport | None = connection
        self._stream = stream

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await self._stream.aclose()
            await self._stack.take_back(connection)
