"""Gathers what httptools (llhttp) finds in the bytes of a connection's replies."""

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

from respwire.transport.exchange import merge_headers


class ReplyParser:
    """Is fed bytes, and holds the reply so far."""

    def __init__(self) -> None:
        self.body: list[bytes] = []
        """The pieces that nobody has taken yet."""
        self.error: Exception | None = None
        """Why nothing more can be parsed. What came before it still counts."""
        self.expect()
        self.on_body = self.body.append
        self._parser = HttpResponseParser(self)
        # Slips of small servers that other clients forgive too. They endanger proxies, not the end of the line.
        self._parser.set_dangerous_leniencies(
            lenient_chunked_length=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )

    def expect(self) -> None:
        """Get ready for the next reply."""
        self.started = self.complete = self.keep_alive = False
        self.status = 0
        """Set once the final headers are complete."""
        self.headers: dict[str, str] = {}
        self._fields: list[tuple[bytes, bytes]] = []
        self.body.clear()

    def feed(self, data: bytes) -> None:
        """Parse the next bytes."""
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            self.error, self.keep_alive = error, False

    def feed_end(self) -> None:
        """The server has closed. That is the proper end only of a body with no stated length."""
        self.keep_alive = False
        chunked = "chunked" in self.headers.get("transfer-encoding", "").lower()
        if self.status and not chunked and "content-length" not in self.headers:
            self.complete = True
        elif not self.complete:
            self.error = EOFError(f"the server closed it {'in the middle of' if self.started else 'without'} a reply")

    def on_message_begin(self) -> None:
        if self.complete:
            raise ValueError("a second reply to one request")
        self.started = True

    def on_header(self, name: bytes, value: bytes) -> None:
        self._fields.append((name, value))

    def on_headers_complete(self) -> None:
        status = self._parser.get_status_code()
        if status >= 200:
            self.status, self.headers = status, merge_headers(self._fields)
            self.keep_alive = self._parser.should_keep_alive()
        self._fields.clear()

    def on_message_complete(self) -> None:
        self.complete = bool(self.status)
