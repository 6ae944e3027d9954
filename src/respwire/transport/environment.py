"""What the usual environment variables say about proxies and certificates."""

from __future__ import annotations

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING

from respwire.errors import ConfigError
from respwire.transport.address import Address, parse

if TYPE_CHECKING:
    import ssl


class Environment:
    """The variables as they were when the client was made."""

    def __init__(self) -> None:
        self._certificate_file = os.environ.get("SSL_CERT_FILE") or None
        self._certificate_folder = os.environ.get("SSL_CERT_DIR") or None
        self._context: ssl.SSLContext | None = None
        self._proxies: dict[str, str] = {}
        if any(name.lower().endswith("_proxy") for name in os.environ):
            from urllib.request import getproxies_environment

            self._proxies = getproxies_environment()

    def proxy_for(self, server: Address) -> Address | None:
        """The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for a server."""
        scheme = server.scheme if server.scheme in self._proxies else "all"
        url = self._proxies.get(scheme)
        if not url or self._is_exempt(server):
            return None
        proxy = parse(url if "://" in url else f"http://{url}")
        if proxy is None:
            raise ConfigError(f"{scheme.upper()}_PROXY must be an http://, https:// or socks5:// URL")
        return proxy

    def _is_exempt(self, server: Address) -> bool:
        for entry in self._proxies.get("no", "").lower().replace(",", " ").split():
            name = entry.lstrip("*.")
            if entry == "*" or name == server.origin:
                return True
            if any(f".{host}".endswith(f".{name}") for host in (server.host, server.authority, server.host_and_port)):
                return True
            with suppress(ValueError):
                if ip_address(server.host) in ip_network(entry, strict=False):
                    return True
        return False

    def tls_context(self) -> ssl.SSLContext:
        """Trusts SSL_CERT_FILE and SSL_CERT_DIR, or else certifi's roots. Slow to build, so built on first use."""
        if self._context is None:
            import ssl

            file, folder = self._certificate_file, self._certificate_folder
            if not (file or folder):
                import certifi

                file = certifi.where()
            try:
                context = ssl.create_default_context(cafile=file, capath=folder)
            except OSError as error:
                raise ConfigError(f"cannot load the certificates of SSL_CERT_FILE, {file}: {error}") from error
            context.set_alpn_protocols(["http/1.1"])
            self._context = context
        return self._context
