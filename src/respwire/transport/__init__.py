"""Carries a request to a server and its reply back, within a deadline.

Everything here is `async def`. On a sync transport the coroutines block and never suspend.
"""

from respwire.errors import ConfigError
from respwire.transport.base import Transport
from respwire.transport.exchange import Exchange
from respwire.transport.scope import Scope

__all__ = ["Exchange", "Scope", "Transport", "open_transport"]


def open_transport(*, asynchronous: bool, http_client: object = None, fast: bool = False) -> Transport:
    """The transport for a client's options. Only the chosen one is imported."""
    if fast and not asynchronous:
        raise ConfigError("fast=True is an option of AsyncClient")
    if fast and http_client is not None:
        raise ConfigError("fast=True and http_client each choose the transport: give only one of them")
    if http_client is not None:
        from respwire.transport.borrowed import borrow

        return borrow(http_client, asynchronous)
    if fast:
        try:
            from respwire.transport.fast import FastTransport
        except ImportError as error:
            raise ConfigError('fast=True needs the "fast" extra: pip install "respwire[fast]"') from error
        return FastTransport()
    from respwire.transport.pool import PooledTransport

    return PooledTransport(asynchronous)
