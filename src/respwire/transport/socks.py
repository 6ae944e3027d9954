"""A tunnel through a SOCKS5 proxy. socksio writes and parses the messages."""

from socksio import ProtocolError, socks5

from respwire.errors import NetworkError
from respwire.transport.address import Address
from respwire.transport.connection import Connection
from respwire.transport.scope import Scope


async def socks_tunnel(connection: Connection, proxy: Address, server: Address, scope: Scope) -> None:
    """Ask the proxy at the other end of the connection to connect it to the server."""
    machine = socks5.SOCKS5Connection()

    async def ask(request: socks5.SOCKS5RequestType | socks5.SOCKS5UsernamePasswordRequest) -> object:
        machine.send(request)  # type: ignore[arg-type]
        await connection.write(machine.data_to_send(), scope)
        try:
            return machine.receive_data(await connection.read_raw(scope))
        except ProtocolError as error:
            raise ConnectionError("the proxy did not answer in SOCKS5") from error

    methods = socks5.SOCKS5AuthMethod
    method = methods.USERNAME_PASSWORD if proxy.login else methods.NO_AUTH_REQUIRED
    admitted = await ask(socks5.SOCKS5AuthMethodsRequest([method])) == socks5.SOCKS5AuthReply(method)
    if admitted and proxy.login:
        login = socks5.SOCKS5UsernamePasswordRequest(*(part.encode() for part in proxy.login))
        admitted = await ask(login) == socks5.SOCKS5UsernamePasswordReply(success=True)
    if not admitted:
        refusal = NetworkError(f"the proxy {proxy.origin} refused the login")
        refusal.transient = False
        raise refusal
    command = socks5.SOCKS5CommandRequest.from_address(socks5.SOCKS5Command.CONNECT, (server.host, server.port))
    reply = await ask(command)
    if not isinstance(reply, socks5.SOCKS5Reply) or reply.reply_code != socks5.SOCKS5ReplyCode.SUCCEEDED:
        raise ConnectionError("the proxy could not reach the server")
