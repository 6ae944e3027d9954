"""Turns the exceptions of sockets and HTTP libraries into ours."""

from collections.abc import Iterator
from ssl import SSLCertVerificationError

import httpx

from respwire.errors import Error, NetworkError
from respwire.transport.scope import Scope

_SHORTEST_SECRET = 16


def translated(cause: Exception, request: httpx.Request, scope: Scope) -> Error:
    """The error to raise for a request that failed on its way."""
    links = list(_chain(cause))
    # A parser quotes what it cannot read, and a server can echo the request.
    quoted = " ".join(map(str, links))
    words = (word for name, value in request.headers.items() if name != "host" for word in value.split())
    safe = not any(len(word) >= _SHORTEST_SECRET and word in quoted for word in words)
    error: Error | None = scope.fault()
    if error is None:
        reason = (safe and str(cause)) or type(cause).__name__
        error = NetworkError(f"The connection to {request.url.netloc.decode()} failed: {reason}")
        # A certificate that fails once will fail again.
        error.transient = not any(isinstance(link, SSLCertVerificationError) for link in links)
    error.__cause__ = cause if safe else None
    return error


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
