"""The few operations that differ between blocking and asyncio code. All else is written once, on top of them."""

from collections.abc import Callable, Sequence
from socket import socket
from typing import Any, Protocol

from respwire.transport.scope import Scope

AddressInfo = tuple[int, int, int, str, Any]
"""An entry of `socket.getaddrinfo`."""


class Channel(Protocol):
    """A connected socket. A broken one raises OSError from its reads, after the bytes that did arrive."""

    async def receive(self, scope: Scope) -> bytes:
        """The next bytes, or b"" once the peer has closed."""

    def receive_now(self) -> bytes | None:
        """The same without waiting: None if nothing has arrived."""

    async def send(self, data: memoryview, scope: Scope) -> int:
        """Send some of the data and return how much. It is 0 when the peer is not reading, and may have answered."""

    def close(self) -> None:
        """Drop the connection. Safe from any thread, and more than once."""


class Network(Protocol):
    """The owner of channels: a process, or an event loop. A channel is of no use to another."""

    ended: bool

    async def resolve(self, host: str, port: int, scope: Scope) -> Sequence[AddressInfo]:
        """Look up a host's name."""

    async def connect(self, sock: socket, address: Any, scope: Scope) -> Channel:
        """Connect a non-blocking socket."""

    async def sleep(self, seconds: float, scope: Scope) -> None:
        """Wait, within the scope."""


def network_finder(asynchronous: bool) -> Callable[[], Network]:
    """The function that gives the caller's network. Sync users never import asyncio."""
    if asynchronous:
        from respwire.transport.loop_network import loop_network

        return loop_network
    from respwire.transport.blocking_network import blocking_network

    return blocking_network
