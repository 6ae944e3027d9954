"""The adapter between the client and httpx: one request, its redirects, and the choice of a way to its server."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from ssl import SSLContext
from typing import Any
from urllib.request import getproxies, proxy_bypass
from weakref import WeakValueDictionary

import httpx

from respwire.errors import ConfigError, Error, ProtocolError
from respwire.limits import CONNECT_SECONDS
from respwire.transport.exchange import ACCEPTED_ENCODINGS, Exchange, HttpExchange
from respwire.transport.faults import translated
from respwire.transport.scope import Guard, Scope

_HEADER_NAMES = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]*")

Origin = tuple[str, bytes]


class Connections:
    """What a transport has open in one process, or on one event loop."""

    def __init__(self) -> None:
        self.routes: dict[Origin, httpx.AsyncBaseTransport] = {}
        self.exchanges: WeakValueDictionary[int, Exchange] = WeakValueDictionary()

    async def close(self) -> None:
        for reference in self.exchanges.valuerefs():
            if exchange := reference():
                await exchange.close()
        for route in list(self.routes.values()):
            await route.aclose()


class Transport(ABC):
    """Sends requests. Threads, event loops and forked processes can share one."""

    asynchronous: bool
    max_redirects = 10
    _guard: type[Guard]

    def __init__(self, http_client: Any) -> None:
        self._http_client = http_client
        self._lifetime = Scope(math.inf)
        self._parse = lru_cache(64)(httpx.URL)

    @property
    def closed(self) -> bool:
        return self._lifetime.aborted

    async def send(self, method: str, url: str, headers: dict[str, str], body: bytes | None, scope: Scope) -> Exchange:
        """Send a request, and return when the reply's headers have arrived."""
        values = "".join(headers.values())
        if not (values.isascii() and values.isprintable() and _HEADER_NAMES.fullmatch("".join(headers))):
            raise ConfigError("A header holds a character that HTTP does not allow.")
        try:
            target = self._parse(url)
        except (httpx.InvalidURL, UnicodeError) as error:
            raise ConfigError("base_url and the path do not make a valid URL.") from error
        headers = {name.lower(): value for name, value in headers.items()} | {"accept-encoding": ACCEPTED_ENCODINGS}
        scope.join(self._lifetime)
        for _ in range(self.max_redirects + 1):
            scope.check()
            exchange = await self._exchange(self._request(method, target, headers, body, scope), scope)
            if exchange.status not in (301, 302, 303, 307, 308) or "location" not in exchange.headers:
                return exchange
            await exchange.release()
            target = _redirected(method, target, exchange)
        raise ProtocolError(f"The server redirected the request more than {self.max_redirects} times.")

    async def sleep(self, seconds: float, scope: Scope) -> None:
        """Wait, unless the scope ends or the transport is closed first."""
        scope.join(self._lifetime)
        await self._sleep(seconds, scope)

    async def close(self) -> None:
        """End the calls under way, and refuse new ones. The user's own httpx client stays open."""
        self._lifetime.abort()
        await self._close_connections()

    def _request(
        self, method: str, url: httpx.URL, headers: dict[str, str], body: bytes | None, scope: Scope
    ) -> httpx.Request:
        # The scope ends each wait. These later limits only free a thread that was left waiting in httpx.
        late = scope.seconds + 1 if not self.asynchronous else None
        timeout = {"connect": CONNECT_SECONDS, "read": late, "write": late, "pool": late}
        # A request can ask to be the last of its connection, and the server need not say so again.
        last = headers.get("connection", "").lower() == "close"
        extensions = {"scope": scope, "timeout": timeout, "last": last}
        if self._http_client is not None:
            request: httpx.Request = self._http_client.build_request(
                method, str(url), headers=headers, content=body, extensions=extensions
            )
            return request
        # Given a stream, httpx adds no headers. Its way of adding these two costs a tenth of a small call.
        headers = {"host": url.netloc.decode()} | headers
        if body or method == "POST":
            headers["content-length"] = str(len(body or b""))
        request = httpx.Request(
            method, url, headers=headers, stream=httpx.ByteStream(body or b""), extensions=extensions
        )
        request.read()
        return request

    async def _exchange(self, request: httpx.Request, scope: Scope) -> Exchange:
        connections = await self._connections()
        origin = request.url.scheme, request.url.netloc
        route = connections.routes.get(origin) or connections.routes.setdefault(origin, self._route(request.url))
        guard = self._guard(scope)
        try:
            with guard:
                exchange = HttpExchange(request, await route.handle_async_request(request), guard)
        except BaseException as error:
            guard.stop()
            if isinstance(error, Error) or not isinstance(error, Exception):
                raise
            raise translated(error, request, scope)  # noqa: B904 (it chains the cause where that is safe)
        connections.exchanges[id(exchange)] = exchange
        return exchange

    def _route(self, url: httpx.URL) -> httpx.AsyncBaseTransport:
        if self._http_client is not None:
            return self._borrowed(partial(self._http_client.send, stream=True, follow_redirects=False))
        return self._pool(url, _proxy_for(url))

    @cached_property
    def _tls(self) -> SSLContext:
        """Slow to build, so shared by all connections and left until one needs it."""
        try:
            return httpx.create_ssl_context()
        except OSError as error:
            raise ConfigError(f"The certificates that SSL_CERT_FILE names cannot be loaded: {error}") from error

    @abstractmethod
    async def _connections(self) -> Connections:
        """Those of this process or event loop."""

    @abstractmethod
    async def _close_connections(self) -> None: ...

    @abstractmethod
    def _pool(self, url: httpx.URL, proxy: httpx.Proxy | None) -> httpx.AsyncBaseTransport:
        """Our own way to one server."""

    @abstractmethod
    def _borrowed(self, send: Callable[[httpx.Request], Any]) -> httpx.AsyncBaseTransport:
        """The way through the user's client."""

    @abstractmethod
    async def _sleep(self, seconds: float, scope: Scope) -> None: ...


def _proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()) or proxy_bypass(url.host):
        return None
    try:
        return httpx.Proxy(address if "://" in address else f"http://{address}")
    except (ValueError, httpx.InvalidURL):
        # Not chained: the cause quotes the URL, which can hold a password.
        raise ConfigError(f"{url.scheme.upper()}_PROXY or ALL_PROXY is not an http, https or socks5 URL.") from None


def _redirected(method: str, url: httpx.URL, exchange: Exchange) -> httpx.URL:
    """Where to send the same request next. Any header may hold a key, so it never leaves its origin."""
    try:
        target = url.join(exchange.headers["location"])
    except (ValueError, httpx.InvalidURL) as error:
        raise ProtocolError("The server redirected the request to an invalid URL.", status=exchange.status) from error
    if (target.scheme, target.netloc) != (url.scheme, url.netloc):
        problem = (
            f"to {target.scheme}://{target.netloc.decode()}. If you trust that with your key, make it the base_url"
        )
    elif method != "GET" and exchange.status not in (307, 308):
        problem = f"in a way that would turn the {method} into a GET. Check the base_url"
    else:
        return target
    raise ProtocolError(f"The server redirected the request {problem}.", status=exchange.status)
