"""What all transports do alike: check headers, follow redirects, decompress, sleep and close."""

import math
import re
from abc import ABC, abstractmethod
from urllib.parse import urljoin

from respwire.errors import ConfigError, ProtocolError
from respwire.transport.address import Address, parse, server_address
from respwire.transport.exchange import ACCEPTED_ENCODINGS, Exchange, decoded
from respwire.transport.network import network_finder
from respwire.transport.scope import Scope

MAX_REDIRECTS = 10

_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_FRAMING_HEADERS = ("content-length", "transfer-encoding")


class Transport(ABC):
    """Sends requests. One may be shared by threads, event loops and forked processes."""

    def __init__(self, asynchronous: bool) -> None:
        self.asynchronous = asynchronous
        self._network = network_finder(asynchronous)
        self._lifetime = Scope(math.inf)

    @property
    def closed(self) -> bool:
        """Whether `close` was called."""
        return self._lifetime.aborted

    async def send(self, method: str, url: str, headers: dict[str, str], body: bytes | None, scope: Scope) -> Exchange:
        """Send a request, and return when the reply's headers have arrived."""
        address = server_address(url)
        headers = address.basic_auth("authorization") | _checked(headers)
        scope.parent = self._lifetime
        for _ in range(MAX_REDIRECTS + 1):
            scope.check()
            exchange = await self._send(method, address, headers, body, scope)
            if exchange.status not in (301, 302, 303, 307, 308) or "location" not in exchange.headers:
                return await decoded(exchange, scope)
            await exchange.release()
            address = _redirected(method, address, exchange)
        raise ProtocolError(f"the server redirected the request more than {MAX_REDIRECTS} times")

    async def sleep(self, seconds: float, scope: Scope) -> None:
        """Wait, unless the scope ends or the transport is closed first."""
        scope.parent = self._lifetime
        await self._network().sleep(seconds, scope)

    async def close(self) -> None:
        """End the calls under way, and refuse new ones."""
        self._lifetime.abort()

    @abstractmethod
    async def _send(
        self, method: str, address: Address, headers: dict[str, str], body: bytes | None, scope: Scope
    ) -> Exchange:
        """One request, with the body of its reply left as it came."""


def _checked(headers: dict[str, str]) -> dict[str, str]:
    checked = {}
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise ConfigError("a header's name holds a character that HTTP does not allow")
        if not (value.isascii() and value.isprintable()):
            raise ConfigError(f"the value of the header {name} must be printable ASCII")
        checked[name.lower()] = value.strip()
    for name in _FRAMING_HEADERS:
        checked.pop(name, None)
    checked["accept-encoding"] = ACCEPTED_ENCODINGS
    return checked


def _redirected(method: str, address: Address, exchange: Exchange) -> Address:
    """Where to send the same request next. Any header may hold a key, so it never leaves its origin."""
    try:
        target = parse(urljoin(address.url, exchange.headers["location"]))
    except ValueError:
        target = None
    if target is None:
        problem = "to an invalid URL"
    elif target.origin != address.origin:
        problem = f"to another origin, {target.origin}; if you trust it with your key, make it the base_url"
    elif method != "GET" and exchange.status not in (307, 308):
        problem = f"in a way that would turn the {method} into a GET; check the base_url"
    else:
        return target
    raise ProtocolError(f"the server redirected the request {problem}", status=exchange.status)
