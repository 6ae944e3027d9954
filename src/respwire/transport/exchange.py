"""A reply whose headers have arrived and whose body is still to be read."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic
from typing import Any

import httpx

from respwire.errors import ClosedError, Error, NetworkError, ProtocolError
from respwire.transport.faults import translated
from respwire.transport.scope import Guard

ACCEPTED_ENCODINGS = "gzip"
"""zlib can bound the output of each step, which not every decompressor can."""

PIECE_BYTES = 2**16

LINGER_SECONDS = 0.1
"""How long after a stream's last event its body may take to end. A new connection would cost about as much."""


class Exchange(ABC):
    """One request and its reply."""

    status: int
    headers: dict[str, str]
    """Names are in lower case."""

    @abstractmethod
    async def read(self) -> bytes:
        """The next bytes of the body as soon as there are any, or b"" at its end. A fault closes the exchange."""

    @abstractmethod
    async def release(self) -> None:
        """Stop reading. The connection is kept if the body is about to end."""

    @abstractmethod
    async def close(self) -> None:
        """Drop the connection, unless the body has ended. Safe from any thread."""


class HttpExchange(Exchange):
    def __init__(self, request: httpx.Request, response: httpx.Response, guard: Guard) -> None:
        stream = raw_stream(response)
        self.status, self.headers = response.status_code, dict(response.headers.items())
        self._request = request
        self._guard = guard
        self._scope = guard.scope
        self._open = [stream]
        """Emptied by one atomic pop, so that of two threads only one closes the stream."""
        self._reading = self._ended = False
        self._chunks = aiter(stream)
        encoding = self.headers.get("content-encoding", "").lower()
        if encoding in ("gzip", "x-gzip", "deflate", "br", "zstd"):
            self._chunks = _Inflated(self._chunks, encoding)

    async def read(self) -> bytes:
        self._reading = True
        chunk = b""
        try:
            while self._open and not chunk:
                with self._guard:
                    chunk = await anext(self._chunks)
            if not (chunk or self._ended):
                raise ClosedError("The stream or the client was closed.")
        except StopAsyncIteration:
            self._ended = True
        except Error:
            raise
        except Exception as error:
            raise translated(error, self._request, self._scope)  # noqa: B904 (it chains the cause where that is safe)
        finally:
            self._reading = False
            if not chunk or self._scope.aborted:
                await self.close()
        return chunk

    async def release(self) -> None:
        deadline, self._scope.deadline = self._scope.deadline, monotonic() + LINGER_SECONDS
        with suppress(Error):
            while await self.read():
                pass
        self._scope.deadline = deadline

    async def close(self) -> None:
        if self._reading:
            self._scope.abort()  # The reader wakes, and does the closing.
            return
        self._guard.stop()
        with suppress(IndexError):
            await self._open.pop().aclose()

    def __del__(self) -> None:
        if self._open:
            self._guard.run_soon(self.close)


class _Inflated(AsyncIterator[bytes]):
    """Decompresses in bounded pieces. httpx inflates all of a read at once, a thousandfold at worst."""

    def __init__(self, chunks: AsyncIterator[bytes], encoding: str) -> None:
        self._chunks = chunks
        self._encoding = encoding
        self._inflater: zlib._Decompress | None = None
        self._input = b""
        self._drained = True

    async def __anext__(self) -> bytes:
        if self._drained and not self._input:
            try:
                self._input = await anext(self._chunks)
            except StopAsyncIteration:
                if self._inflater:
                    raise NetworkError("The compressed reply was cut short.") from None
                raise
        inflater = self._inflater or zlib.decompressobj(zlib.MAX_WBITS | 32)  # Takes a gzip or a zlib header.
        try:
            piece = inflater.decompress(self._input, PIECE_BYTES)
        except zlib.error as error:
            raise ProtocolError(f"The reply's {self._encoding} encoding cannot be read as gzip.") from error
        # A body may be several gzip members, one after another.
        self._inflater, self._input = (
            (None, inflater.unused_data) if inflater.eof else (inflater, inflater.unconsumed_tail)
        )
        self._drained = inflater.eof or len(piece) < PIECE_BYTES
        return piece


def raw_stream(response: httpx.Response) -> Any:
    """The body as it came; or as httpx decoded it, if a hook or a mock in the user's client has read it already."""
    if not response.is_stream_consumed:
        return response.stream
    response.headers.pop("content-encoding", None)
    return httpx.ByteStream(response.content)
