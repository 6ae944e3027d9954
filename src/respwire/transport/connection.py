"""One HTTP/1.1 connection, for sync and async alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from respwire.errors import DeadlineError, ProtocolError
from respwire.transport.exchange import PIECE_BYTES
from respwire.transport.network import Channel
from respwire.transport.parser import ReplyParser
from respwire.transport.scope import Scope

if TYPE_CHECKING:
    from respwire.transport.address import Address
    from respwire.transport.tls import Tls

MAX_HELD_BYTES = 2**20
"""What a server may send without giving the caller anything to read: headers, mostly."""

_UPLOAD_BYTES = 4 * PIECE_BYTES


class Connection:
    """Carries one request at a time. A break is not raised here: it is left in `reply.error`."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._layers: list[Tls] = []
        """The outermost first: a proxy's, then the server's."""
        self._held = 0
        self.reply = ReplyParser()
        self.forwarder: Address | None = None
        """The proxy at the other end, if it takes whole requests instead of giving a tunnel."""
        self.idle_since = 0.0

    def close(self) -> None:
        """Drop the connection. Safe from any thread."""
        self._channel.close()

    __del__ = close

    async def start_tls(self, tls: Tls, scope: Scope) -> None:
        """Encrypt from here on."""
        await self.write(tls.shake_hands(b""), scope)
        while not tls.established:
            await self.write(tls.shake_hands(await self.read_raw(scope)), scope)
        self._layers.append(tls)

    async def read_raw(self, scope: Scope) -> bytes:
        """The next bytes of a handshake, which are not HTTP."""
        while data := await self._channel.receive(scope):
            for layer in self._layers:
                data = layer.decrypt(data)
            if data:
                return data
        raise ConnectionResetError("the server closed the connection during the handshake")

    async def write(self, data: bytes | memoryview, scope: Scope) -> bool:
        """Send the data. False if the server refused the request or hung up before it had read it all."""
        for layer in reversed(self._layers):
            data = layer.encrypt(data)
        unsent, reply = memoryview(data), self.reply
        while unsent:
            sent = await self._channel.send(unsent, scope)
            unsent = unsent[sent:]
            if not sent:
                self._catch_up()
                if reply.status >= 300 or reply.complete or reply.error:
                    return False
        return True

    async def request(
        self, method: str, target: str, headers: dict[str, str], body: bytes | None, scope: Scope
    ) -> None:
        """Send a request, and wait until the reply has its headers or an error."""
        reply = self.reply
        reply.expect()
        self._held = 0
        lines = "".join([f"{name}: {value}\r\n" for name, value in headers.items()])
        if body is not None or method == "POST":
            lines += f"content-length: {len(body or b'')}\r\n"
        content = memoryview(body or b"")
        whole = await self.write(f"{method} {target} HTTP/1.1\r\n{lines}\r\n".encode() + content[:PIECE_BYTES], scope)
        for start in range(PIECE_BYTES, len(content), _UPLOAD_BYTES):
            whole = whole and await self.write(content[start : start + _UPLOAD_BYTES], scope)
        while not (reply.status or reply.error):
            await self._receive(scope)
        if not whole:
            reply.keep_alive = False

    async def read(self, scope: Scope) -> bytes:
        """The next bytes of the body, or b"" when it has ended or broken."""
        reply = self.reply
        while not (reply.body or reply.complete or reply.error):
            await self._receive(scope)
        data = b"".join(reply.body)
        reply.body.clear()
        self._held = 0
        return data

    async def is_ready(self, scope: Scope) -> bool:
        """Whether it can take another request. The end of the last reply is awaited for as long as the scope lasts."""
        reply = self.reply
        try:
            self._catch_up()
            while not (reply.complete or reply.error):
                await self._receive(scope)
        except (DeadlineError, ProtocolError):
            return False
        return reply.keep_alive and not reply.error

    async def _receive(self, scope: Scope) -> None:
        try:
            self._feed(await self._channel.receive(scope))
        except OSError as error:
            self.reply.error = error

    def _catch_up(self) -> None:
        try:
            while not self.reply.error and (data := self._channel.receive_now()) is not None:
                self._feed(data)
                if not data:
                    break
        except OSError as error:
            self.reply.error = error

    def _feed(self, data: bytes) -> None:
        if self._held > MAX_HELD_BYTES:
            raise ProtocolError(f"the reply's headers are larger than {MAX_HELD_BYTES:,} bytes")
        self._held += len(data)
        ended = not data
        for layer in self._layers:
            data = layer.decrypt(data)
            ended = ended or layer.ended
        self.reply.feed(data)
        if ended:
            self.reply.feed_end()
