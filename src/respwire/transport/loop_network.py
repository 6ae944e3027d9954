"""Sockets for the async client. One timer for each event loop looks at the scopes of all its waits."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any, TypeVar, cast

from respwire.errors import ConfigError
from respwire.transport.exchange import PIECE_BYTES
from respwire.transport.network import AddressInfo
from respwire.transport.scope import TICK, Scope

T = TypeVar("T")

_networks: dict[asyncio.AbstractEventLoop, LoopNetwork] = {}


def loop_network() -> LoopNetwork:
    """The running event loop's network."""
    try:
        loop = asyncio.get_running_loop()
    except RuntimeError as error:
        raise ConfigError("AsyncClient needs a running asyncio event loop") from error
    if loop not in _networks:
        for other in list(_networks):
            if other.is_closed() and (network := _networks.pop(other, None)):
                network.ended = True
        _networks[loop] = LoopNetwork(loop)
    return _networks[loop]


class LoopNetwork:
    """See `Network`."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.loop = loop
        self.ended = False
        self.buffer = memoryview(bytearray(4 * PIECE_BYTES))
        """Every channel reads into this, which saves an allocation of its size for each read."""
        self.waits: dict[Callable[[], object], Scope] = {}
        """What to call when a scope ends."""
        self.cleanups: set[Callable[[], Awaitable[None]]] = set()
        """What to await before the loop closes."""
        self._ticking = False
        self._tasks: set[asyncio.Task[None]] = set()
        # The one notice of its end that a loop gives is to close the async generators that were started on it.
        self._keeper = self._keep()
        with suppress(StopIteration):
            self._keeper.asend(None).send(None)

    async def _keep(self) -> AsyncGenerator[None, None]:
        try:
            yield
        finally:
            self.ended = True
            while self.cleanups:
                await self.cleanups.pop()()

    def watch(self, wake: Callable[[], object], scope: Scope) -> None:
        """Call `wake` once if the scope ends. The caller takes it out of `waits` when its wait is over."""
        self.waits[wake] = scope
        if not self._ticking:
            self._ticking = True
            self.loop.call_later(TICK, self._tick)

    def _tick(self) -> None:
        for wake in [wake for wake, scope in self.waits.items() if scope.fault()]:
            del self.waits[wake]
            wake()
        self._ticking = bool(self.waits)
        if self._ticking:
            self.loop.call_later(TICK, self._tick)

    async def bounded(self, scope: Scope, step: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        """Await a step that knows nothing of scopes, and cancel it if the scope ends."""
        scope.check()
        task = cast("asyncio.Task[Any]", asyncio.current_task(self.loop))
        cancel, cancelling = task.cancel, task.cancelling()
        self.watch(cancel, scope)
        try:
            return await step(*arguments)
        except asyncio.CancelledError:
            if cancel not in self.waits and task.cancelling() == cancelling + 1:  # Nobody but the tick cancelled it.
                raise scope.fault() or asyncio.CancelledError from None
            raise
        finally:
            if self.waits.pop(cancel, None) is None:
                task.uncancel()

    def call(self, function: Callable[[], object]) -> None:
        """Run a function on the loop, from any thread: at once if this is the loop's own."""
        if asyncio._get_running_loop() is self.loop:
            function()
        else:
            with suppress(RuntimeError):  # The loop is closed.
                self.loop.call_soon_threadsafe(function)

    def spawn(self, job: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Run a job in the background, from any thread."""

        def start() -> None:
            task = self.loop.create_task(job())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

        self.call(start)

    async def resolve(self, host: str, port: int, scope: Scope) -> Sequence[AddressInfo]:
        return await self.bounded(scope, lambda: self.loop.getaddrinfo(host, port, type=socket.SOCK_STREAM))

    async def connect(self, sock: socket.socket, address: Any, scope: Scope) -> LoopChannel:
        async def establish() -> LoopChannel:
            await self.loop.sock_connect(sock, address)
            _, channel = await self.loop.create_connection(lambda: LoopChannel(self, sock), sock=sock)
            return channel

        return await self.bounded(scope, establish)

    async def sleep(self, seconds: float, scope: Scope) -> None:
        await self.bounded(scope, asyncio.sleep, seconds)


class LoopChannel(asyncio.BufferedProtocol):
    """See `Channel`."""

    _transport: asyncio.Transport

    def __init__(self, network: LoopNetwork, sock: socket.socket) -> None:
        self._network = network
        self._socket = sock
        self._unread = b""
        self._lost = False
        self._error: Exception | None = None
        self._reading = self._writing = True
        self._waiter: asyncio.Future[None] | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._network.cleanups.add(self._close_with_loop)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._network.buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._unread += self._network.buffer[:nbytes]
        if len(self._unread) >= PIECE_BYTES and self._waiter is None:
            self._reading = False
            self._transport.pause_reading()
        self._wake()

    def eof_received(self) -> None:
        self._lost = True
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        if exc:  # After a failed write, asyncio does not read the reply that may say why.
            with suppress(OSError):
                self._unread += self._socket.recv(PIECE_BYTES)
        self._lost, self._error = True, exc
        self._network.cleanups.discard(self._close_with_loop)
        self._wake()

    def pause_writing(self) -> None:
        self._writing = False

    def resume_writing(self) -> None:
        self._writing = True
        self._wake()

    def _wake(self) -> None:
        waiter, self._waiter = self._waiter, None
        if waiter is not None:
            self._network.waits.pop(self._wake, None)
            if not waiter.done():
                waiter.set_result(None)

    def _change(self, scope: Scope) -> asyncio.Future[None]:
        """Done when something happens to the socket or the scope."""
        self._waiter = self._network.loop.create_future()
        self._network.watch(self._wake, scope)
        return self._waiter

    async def receive(self, scope: Scope) -> bytes:
        scope.check()
        while not (self._unread or self._lost):
            await self._change(scope)
            if not self._unread:
                scope.check()
        return self.receive_now() or b""

    def receive_now(self) -> bytes | None:
        data, self._unread = self._unread, b""
        if not self._reading:
            self._reading = True
            self._transport.resume_reading()
        if data:
            return data
        if self._error:
            raise self._error
        return b"" if self._lost else None

    async def send(self, data: memoryview, scope: Scope) -> int:
        scope.check()
        if self._writing and not self._transport.is_closing():
            self._transport.write(data)
            return len(data)
        if not (self._unread or self._lost):
            await self._change(scope)
        return 0

    def close(self) -> None:
        self._network.call(self._transport.abort)
        if self._network.loop.is_closed():
            self._socket.close()

    async def _close_with_loop(self) -> None:
        self._transport.abort()
