"""The default transport: a stack of idle connections for each server, at a cost that does not grow with their number."""

from __future__ import annotations

import weakref
from collections import deque
from contextlib import suppress
from time import monotonic

from respwire.errors import ClosedError, Error
from respwire.transport.address import Address
from respwire.transport.base import Transport
from respwire.transport.connection import Connection
from respwire.transport.dial import dial
from respwire.transport.environment import Environment
from respwire.transport.exchange import LINGER_SECONDS, Exchange
from respwire.transport.faults import network_error
from respwire.transport.network import Network
from respwire.transport.scope import Scope

IDLE_SECONDS = 30.0
"""An older connection is not reused: a router on the way may have dropped it without a word."""


class PooledTransport(Transport):
    """It takes no lock, which a fork could inherit while held: a deque's pop and append are atomic."""

    def __init__(self, asynchronous: bool) -> None:
        super().__init__(asynchronous)
        self._environment = Environment()
        self._idle: dict[tuple[Network, str], deque[Connection]] = {}
        self._open: set[weakref.ref[Connection]] = set()
        """Weak, so that the connection of an abandoned exchange is collected, which closes it."""

    async def _send(
        self, method: str, address: Address, headers: dict[str, str], body: bytes | None, scope: Scope
    ) -> Exchange:
        network = self._network()
        idle = self._stack(network, address.origin)
        headers = {"host": address.authority} | headers
        reused = await _take(idle, scope)
        while True:
            connection = reused or await self._dial(network, address, scope)
            try:
                if proxy := connection.forwarder:
                    login = proxy.basic_auth("proxy-authorization")
                    await connection.request(method, address.url, headers | login, body, scope)
                else:
                    await connection.request(method, address.target, headers, body, scope)
            except BaseException:
                connection.close()
                raise
            if connection.reply.status:
                return _PooledExchange(connection, idle, address, scope)
            connection.close()
            if not reused or connection.reply.started:
                raise _broken(connection, address, scope)
            reused = None  # The server had closed it while it lay idle, so this was no attempt.

    def _stack(self, network: Network, origin: str) -> deque[Connection]:
        if (idle := self._idle.get((network, origin))) is not None:
            return idle
        for key in list(self._idle):
            if key[0].ended:
                self._idle.pop(key, None)
        return self._idle.setdefault((network, origin), deque())

    async def _dial(self, network: Network, address: Address, scope: Scope) -> Connection:
        connection = await dial(network, address, self._environment, scope)
        self._open.add(weakref.ref(connection, self._open.discard))
        return connection

    async def close(self) -> None:
        await super().close()
        self._idle.clear()
        for reference in self._open.copy():
            if connection := reference():
                connection.close()
        await self._network().sleep(0, Scope(monotonic() + 1))  # An event loop closes sockets in its next turn.


async def _take(idle: deque[Connection], scope: Scope) -> Connection | None:
    """The most recently used connection that is still good."""
    now = monotonic()
    with suppress(IndexError):
        while now - idle[0].idle_since > IDLE_SECONDS:
            idle.popleft().close()
        while True:
            connection, ready = idle.pop(), False
            try:
                linger = Scope(min(connection.idle_since, now) + LINGER_SECONDS, scope)
                if ready := await connection.is_ready(linger):
                    return connection
            finally:
                if not ready:
                    connection.close()
    return None


def _broken(connection: Connection, address: Address, scope: Scope) -> Error:
    cause = connection.reply.error or EOFError()
    error = scope.fault() or network_error(f"the connection to {address.origin} broke", cause)
    error.__cause__ = cause
    return error


class _PooledExchange(Exchange):
    def __init__(self, connection: Connection, idle: deque[Connection], address: Address, scope: Scope) -> None:
        self.status, self.headers = connection.reply.status, connection.reply.headers
        self._owned = [connection]
        """Emptied by one atomic pop, so that of two threads only one decides what becomes of the connection."""
        self._idle = idle
        self._address = address
        self._scope = scope
        self._ended = False

    async def read(self) -> bytes:
        for connection in self._owned:
            try:
                if data := await connection.read(self._scope):
                    return data
                if not self._owned:
                    break
                if not connection.reply.complete:
                    raise _broken(connection, self._address, self._scope)
                if not connection.reply.keep_alive:
                    self._scope.check()  # An abort closes the socket, which looks like the end of a body of no length.
            except BaseException:
                await self.close()
                raise
            await self.release()
        if self._ended:
            return b""
        raise ClosedError("the stream was closed")

    async def release(self) -> None:
        with suppress(IndexError):
            connection = self._owned.pop()
            self._ended = True
            if connection.reply.keep_alive:
                connection.idle_since = monotonic()
                self._idle.append(connection)
            else:
                connection.close()

    async def close(self) -> None:
        with suppress(IndexError):
            self._owned.pop().close()
