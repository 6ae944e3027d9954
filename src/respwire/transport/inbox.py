"""Gathers a WebSocket's messages as they come, so that a reader need not start a task or wake a loop for each."""

import asyncio
import threading
from collections import deque
from contextlib import suppress

from websockets import ConnectionClosed
from websockets.asyncio.client import ClientConnection

from respwire.transport.scope import TICK

_MESSAGES_AHEAD = 64


class Inbox:
    """Is made on the connection's loop. A `blocking` one is read from another thread."""

    def __init__(self, connection: ClientConnection, *, blocking: bool) -> None:
        self.connection = connection
        self._messages: deque[bytes] = deque()
        self._ended: ConnectionClosed | None = None
        self._arrived = threading.Event() if blocking else asyncio.Event()
        self._room = asyncio.Event()
        self._room.set()
        self._filling = asyncio.create_task(self._fill())

    async def take(self) -> list[bytes]:
        """All that have come; none, if a tick passes first. Raises `ConnectionClosed` after the last."""
        if not self._ended:
            await self._wait()
        self._arrived.clear()
        if self._ended and not self._messages:
            raise self._ended
        messages = [self._messages.popleft() for _ in range(len(self._messages))]
        if not self._room.is_set():
            with suppress(RuntimeError):  # Another thread has closed the socket and its loop.
                self._filling.get_loop().call_soon_threadsafe(self._room.set)
        return messages

    async def close(self) -> None:
        """Close the connection, on its loop."""
        self._filling.cancel()
        await self.connection.close()

    async def _wait(self) -> None:
        if isinstance(self._arrived, threading.Event):
            self._arrived.wait(TICK)
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(TICK):
                await self._arrived.wait()

    async def _fill(self) -> None:
        try:
            while await self._room.wait():
                self._messages.append(await self.connection.recv(decode=False))
                if len(self._messages) >= _MESSAGES_AHEAD:
                    self._room.clear()
                self._arrived.set()
        except ConnectionClosed as error:
            self._ended = error
            self._arrived.set()
