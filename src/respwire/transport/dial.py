"""Opens a connection to a server: the look-up, TCP, a proxy's tunnel and TLS."""

import socket
from collections.abc import Sequence
from contextlib import suppress

from respwire.errors import DeadlineError
from respwire.limits import CONNECT_SECONDS
from respwire.transport.address import Address
from respwire.transport.connection import Connection
from respwire.transport.environment import Environment
from respwire.transport.faults import network_error, proxy_refusal
from respwire.transport.network import AddressInfo, Channel, Network
from respwire.transport.parser import ReplyParser
from respwire.transport.scope import Scope


async def dial(network: Network, server: Address, environment: Environment, scope: Scope) -> Connection:
    """A connection that is ready for a request to the server."""
    proxy = environment.proxy_for(server)
    peer = proxy or server
    if "https" in (peer.scheme, server.scheme):
        environment.tls_context()  # Building it is not part of the time to connect.
    step = scope.within(CONNECT_SECONDS)
    try:
        connection = Connection(await _connect(network, peer, step))
        try:
            await _secure(connection, peer, environment, step)
            if proxy and proxy.scheme.startswith("http") and server.scheme == "http":
                connection.forwarder = proxy
            elif proxy:
                await _tunnel(connection, proxy, server, step)
                await _secure(connection, server, environment, step)
        except BaseException:
            connection.close()
            raise
    except (OSError, UnicodeError, DeadlineError) as error:
        scope.check()
        route = f"{server.origin} through the proxy {proxy.origin}" if proxy else server.origin
        cause = TimeoutError(f"no answer in {CONNECT_SECONDS:g} s") if isinstance(error, DeadlineError) else error
        raise network_error(f"cannot connect to {route}", cause) from cause
    return connection


async def _connect(network: Network, peer: Address, scope: Scope) -> Channel:
    *others, last = _numeric(peer) or await network.resolve(peer.host, peer.port, scope)
    for candidate in others:
        with suppress(OSError, DeadlineError):  # An address that never answers must leave time for the next.
            return await _open(network, candidate, scope.within(scope.left() / 3))
    return await _open(network, last, scope)


def _numeric(peer: Address) -> Sequence[AddressInfo]:
    """The address of a host that needs no look-up."""
    family = socket.AF_INET6 if ":" in peer.host else socket.AF_INET
    try:
        socket.inet_pton(family, peer.host)
    except OSError:
        return []
    return [(family, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (peer.host, peer.port))]


async def _open(network: Network, candidate: AddressInfo, scope: Scope) -> Channel:
    family, kind, protocol, _, address = candidate
    sock = socket.socket(family, kind, protocol)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # A model can think for minutes in silence, and routers forget a connection that is silent.
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        if hasattr(socket, "TCP_KEEPIDLE"):
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
        return await network.connect(sock, address, scope)
    except BaseException:
        sock.close()
        raise


async def _secure(connection: Connection, peer: Address, environment: Environment, scope: Scope) -> None:
    if peer.scheme == "https":
        from respwire.transport.tls import Tls

        await connection.start_tls(Tls(environment.tls_context(), peer.host), scope)


async def _tunnel(connection: Connection, proxy: Address, server: Address, scope: Scope) -> None:
    if proxy.scheme.startswith("socks"):
        from respwire.transport.socks import socks_tunnel

        await socks_tunnel(connection, proxy, server, scope)
        return
    headers = {"host": server.host_and_port} | proxy.basic_auth("proxy-authorization")
    await connection.request("CONNECT", server.host_and_port, headers, None, scope)
    if not connection.reply.status:
        raise ConnectionError("the proxy did not answer in HTTP") from connection.reply.error
    if connection.reply.status >= 300:
        raise proxy_refusal(connection.reply.status)
    connection.reply = ReplyParser()  # To the old one, the tunnel is a body that has not ended.
