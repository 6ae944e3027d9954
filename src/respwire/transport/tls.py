"""TLS without I/O, so that one piece of code serves sync, async, and TLS inside a proxy's TLS."""

import ssl

from respwire.transport.exchange import PIECE_BYTES


class Tls:
    """One TLS session. The standard library does the handshake, the verification and the cryptography."""

    def __init__(self, context: ssl.SSLContext, host: str) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._session = context.wrap_bio(self._incoming, self._outgoing, server_hostname=host.rstrip("."))
        self.established = False
        self.ended = False
        """Whether the peer has said that it will send no more."""

    def shake_hands(self, received: bytes) -> bytes:
        """Take the peer's part of the handshake, and give ours."""
        self._incoming.write(received)
        try:
            self._session.do_handshake()
            self.established = True
        except ssl.SSLWantReadError:
            pass
        return self._outgoing.read()

    def encrypt(self, data: bytes | memoryview) -> bytes:
        """The records that carry the data."""
        self._session.write(data)
        return self._outgoing.read()

    def decrypt(self, received: bytes) -> bytes:
        """The data of the records that are now complete."""
        self._incoming.write(received)
        data = b""
        try:
            while self._incoming.pending and not self.ended:
                record = self._session.read(PIECE_BYTES)
                self.ended = not record
                data += record
        except ssl.SSLWantReadError:
            pass
        return data
