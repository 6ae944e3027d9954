"""A reply whose headers have arrived and whose body is still to be read."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable

from respwire.errors import NetworkError, ProtocolError
from respwire.transport.scope import Scope

ACCEPTED_ENCODINGS = "gzip, deflate"
"""zlib can bound the output of each step, which not every decompressor can."""

PIECE_BYTES = 2**16

LINGER_SECONDS = 0.1
"""How long after a stream's last event its body may take to end, when the next call is waiting for the connection."""


class Exchange(ABC):
    """One request and its reply. Dropping it unread frees its connection."""

    status: int
    headers: dict[str, str]
    """Names are in lower case."""

    @abstractmethod
    async def read(self) -> bytes:
        """The next bytes of the body as soon as there are any, or b"" at its end. A fault closes the exchange."""

    @abstractmethod
    async def release(self) -> None:
        """Stop reading, without waiting. The connection is kept if the body is about to end."""

    @abstractmethod
    async def close(self) -> None:
        """Drop the connection, unless the body has ended or was released."""


def merge_headers(fields: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    """A reply's headers by lower-case name, with the values of a repeated one joined."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in fields:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1").strip()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


async def decoded(exchange: Exchange, scope: Scope) -> Exchange:
    """The exchange with its content encoding undone."""
    encoding = exchange.headers.get("content-encoding", "").lower()
    if encoding in ("gzip", "x-gzip", "deflate"):
        return _Inflated(exchange, scope)
    if encoding in ("br", "zstd", "compress") or "," in encoding:
        await exchange.close()
        raise ProtocolError("the reply has a content encoding that was not asked for", status=exchange.status)
    return exchange


class _Inflated(Exchange):
    def __init__(self, source: Exchange, scope: Scope) -> None:
        self.status, self.headers = source.status, source.headers
        self._source = source
        self._scope = scope
        self._inflater: zlib._Decompress | None = None
        self._input = b""

    async def read(self) -> bytes:
        try:
            while not (piece := self._inflate()):
                data = await self._source.read()
                if not data:
                    if self._inflater or self._input:
                        raise NetworkError("the compressed reply was cut short")
                    break
                self._input += data
        except BaseException:
            await self.close()
            raise
        return piece

    def _inflate(self) -> bytes:
        """The next piece that the input so far holds. A gzip body may be several members, one after another."""
        while self._inflater or len(self._input) >= 2:
            self._scope.check()
            inflater = self._inflater or zlib.decompressobj(_window_bits(self._input))
            try:
                piece = inflater.decompress(self._input, PIECE_BYTES)
            except zlib.error as error:
                raise ProtocolError("the reply is not validly compressed", status=self.status) from error
            self._input = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
            self._inflater = None if inflater.eof else inflater
            if piece or not inflater.eof:
                return piece
        return b""

    async def release(self) -> None:
        await self._source.release()

    async def close(self) -> None:
        await self._source.close()


def _window_bits(start: bytes) -> int:
    """Tells zlib which wrapper to expect: servers send "deflate" both with and without one."""
    wrapped = start[:2] == b"\x1f\x8b" or (start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0)
    return zlib.MAX_WBITS | 32 if wrapped else -zlib.MAX_WBITS
