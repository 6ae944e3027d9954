"""The server, which runs in a process of its own. It prints its port, and ends when its input closes."""

import asyncio
import sys
from collections.abc import Iterator
from typing import cast

import httptools

from benchmarks.traffic import REPLIES

PACE_SECONDS = 0.001

_HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\nTransfer-Encoding: chunked\r\nDate: Thu, 01 Oct 2026 00:00:00 GMT\r\n"
    b"X-Request-Id: req_0123456789abcdef\r\nX-Ratelimit-Remaining-Requests: 9999\r\n"
    b"X-Ratelimit-Remaining-Tokens: 9999999\r\nX-Ratelimit-Reset-Requests: 6ms\r\nX-Ratelimit-Reset-Tokens: 0s\r\n\r\n"
)


class _Connection(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._parser = httptools.HttpRequestParser(self)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_begin(self) -> None:
        self._path = self._body = b""

    def on_url(self, url: bytes) -> None:
        self._path += url

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        reply = REPLIES[self._path.split(b"/")[1].decode()](self._body)
        head = _HEAD % reply.content_type.encode()
        chunks = (b"%x\r\n%b\r\n" % (len(piece), piece) for piece in reply.pieces)
        if reply.paced:
            self._transport.write(head)
            self._send_next(chunks)
        else:
            self._transport.write(b"".join([head, *chunks, b"0\r\n\r\n"]))

    def _send_next(self, chunks: Iterator[bytes]) -> None:
        if not self._transport.is_closing():
            chunk = next(chunks, None)
            self._transport.write(chunk or b"0\r\n\r\n")
            if chunk:
                asyncio.get_running_loop().call_later(PACE_SECONDS, self._send_next, chunks)


async def _serve() -> None:
    server = await asyncio.get_running_loop().create_server(_Connection, "127.0.0.1", 0, backlog=4096)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_serve())
