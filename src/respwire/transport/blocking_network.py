"""Sockets for the sync client. Each wait blocks for a tick at most, then looks at its scope."""

from __future__ import annotations

import os
import selectors
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from respwire.transport.exchange import PIECE_BYTES
from respwire.transport.network import AddressInfo
from respwire.transport.scope import TICK, Scope


def blocking_network() -> BlockingNetwork:
    """This process's network. A forked child gets a new one, and so leaves its parent's connections alone."""
    return _network_of(os.getpid())


@cache
def _network_of(pid: int) -> BlockingNetwork:
    return BlockingNetwork()


class BlockingNetwork:
    """See `Network`."""

    ended = False

    async def resolve(self, host: str, port: int, scope: Scope) -> Sequence[AddressInfo]:
        from respwire.transport.worker import Worker

        # The system's resolver takes no time limit.
        with Worker(lambda: iter([socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)])) as worker:
            return worker.next(scope) or []

    async def connect(self, sock: socket.socket, address: Any, scope: Scope) -> BlockingChannel:
        with suppress(BlockingIOError):
            sock.connect(address)
        with selectors.DefaultSelector() as selector:
            selector.register(sock, selectors.EVENT_WRITE)
            while not selector.select(TICK):
                scope.check()
        if code := sock.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            raise OSError(code, os.strerror(code))
        return BlockingChannel(sock)

    async def sleep(self, seconds: float, scope: Scope) -> None:
        end = time.monotonic() + seconds
        scope.check()
        while (left := end - time.monotonic()) > 0:
            time.sleep(min(left, TICK))
            scope.check()


class BlockingChannel:
    """See `Channel`."""

    def __init__(self, sock: socket.socket) -> None:
        sock.settimeout(TICK)
        self._socket = sock
        self._pid = os.getpid()

    async def receive(self, scope: Scope) -> bytes:
        while True:
            scope.check()
            try:
                return self._socket.recv(PIECE_BYTES)
            except TimeoutError as error:
                if error.errno:  # The system gave up on the peer; a tick has no number.
                    raise

    def receive_now(self) -> bytes | None:
        self._socket.settimeout(0)
        try:
            return self._socket.recv(PIECE_BYTES)
        except BlockingIOError:
            return None
        finally:
            self._socket.settimeout(TICK)

    async def send(self, data: memoryview, scope: Scope) -> int:
        scope.check()
        try:
            return self._socket.send(data)
        except OSError:  # The next read tells a full buffer from a broken connection, and finds any reply.
            return 0

    def close(self) -> None:
        if self._pid == os.getpid():  # A shutdown acts on every process that holds the socket.
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()
