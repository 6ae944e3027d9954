"""A URL, taken apart for sending."""

from __future__ import annotations

from binascii import b2a_base64
from functools import lru_cache
from urllib.parse import quote, unquote, urlsplit

from respwire.errors import ConfigError

_DEFAULT_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


class Address:
    """Where a server or a proxy is. It has no repr, because the login and the query may be secret."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        self.scheme = parts.scheme
        host = parts.hostname or ""
        self.host = host if host.isascii() else host.encode("idna").decode()
        if self.scheme not in _DEFAULT_PORTS or not self.host or " " in host or not host.isprintable():
            raise ValueError
        self.port = parts.port or _DEFAULT_PORTS[self.scheme]
        name = f"[{self.host}]" if ":" in self.host else self.host
        self.host_and_port = f"{name}:{self.port}"
        self.authority = name if self.port == _DEFAULT_PORTS[self.scheme] else self.host_and_port
        self.origin = f"{self.scheme}://{self.authority}"
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self.target = quote(target, safe="%/?:@!$&'()*+,;=[]")
        self.url = self.origin + self.target
        """Without the login."""
        self.login = None if parts.username is None else (unquote(parts.username), unquote(parts.password or ""))

    def basic_auth(self, header: str) -> dict[str, str]:
        """The URL's login as a header, if it has one."""
        if self.login is None:
            return {}
        return {header: "Basic " + b2a_base64(":".join(self.login).encode(), newline=False).decode()}


def parse(url: str) -> Address | None:
    """None for a bad URL. The parser's own error is dropped, since it can quote a password."""
    try:
        return Address(url)
    except ValueError:
        return None


@lru_cache(maxsize=256)
def server_address(url: str) -> Address:
    """The address of a request."""
    address = parse(url)
    if address is None or address.scheme not in ("http", "https"):
        raise ConfigError("base_url must be an http:// or https:// URL with a valid host and port")
    return address
