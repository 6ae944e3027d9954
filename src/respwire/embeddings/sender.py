"""Sends batches of one space, and keeps what the replies teach about it."""

from collections.abc import Sequence

from respwire.embeddings.decoding import Vectors, wrong_width
from respwire.embeddings.inputs import blaming, checked_count
from respwire.embeddings.request import send, wire_body
from respwire.embeddings.space import Space
from respwire.errors import ConfigError, ContextLengthError
from respwire.session import Session
from respwire.transport import Scope

_SMALLEST_CONTEXT = 120
"""Tokens that any embedding model takes whole."""


class Sender:
    """Shared by an embedder's threads or tasks. It has no lock, which a fork could inherit while held."""

    def __init__(self, session: Session, model: str, dimensions: int | None) -> None:
        if not isinstance(model, str) or not model:
            raise ConfigError("model must be a non-empty string.", param="model")
        self._params: dict[str, object] = {"model": model}
        if dimensions is not None:
            self._params["dimensions"] = dimensions = checked_count(dimensions, "dimensions")
        self.session = session
        self.endpoint = session.vendor.settings(model).embeddings
        self.space = Space(session.vendor.id, model, dimensions, session.url(self.endpoint, model))
        self.width = dimensions
        """The length of every vector. If none was asked for, the first vector sets it."""
        self.tokens = 0
        self._uncut_tokens = _SMALLEST_CONTEXT
        # Refuse now what would make every request fail.
        session.vendor.check("CreateEmbedding", self._params)
        wire_body(session, self._params)

    def identity(self) -> tuple[object, ...]:
        """All that decides a text's vector: the space, the URL's query, and what the overlay adds to the body."""
        space, endpoint = self.space, self.endpoint
        url = self.session.address.url(endpoint, space.model)
        quantized = None if endpoint.encoding in ("float", "base64") else endpoint.encoding
        return space.vendor, space.model, space.dimensions, url, quantized, endpoint.default | endpoint.force

    def could_be_cut(self, tokens: int) -> bool:
        """Whether the server might cut a text of this length in silence. If so, it must be sent alone."""
        return self.endpoint.cuts_long_texts and tokens > self._uncut_tokens

    def settle_width(self, width: int, position: int) -> None:
        self.width = self.width or width
        if width != self.width:
            raise wrong_width(self.width, width, position)

    async def embed(self, texts: list[str], positions: Sequence[int], scope: Scope) -> Vectors:
        vectors, tokens = await self._send(texts, positions, scope)
        self.settle_width(vectors.shape[1], positions[0])
        if len(texts) == 1 and self.could_be_cut(tokens):
            await self._check_uncut(texts[0], tokens, positions[0], scope)
        return vectors

    async def _check_uncut(self, text: str, tokens: int, position: int, scope: Scope) -> None:
        """The server counts only the tokens that it kept, so a cut text counts no more when it is doubled."""
        _, doubled = await self._send([f"{text} {text}"], [position], scope)
        if doubled <= tokens:
            raise blaming(position, ContextLengthError(f"The server cuts it after {tokens} tokens."))
        # The count of a cut text can fall a little short of the limit.
        self._uncut_tokens = max(self._uncut_tokens, doubled * 9 // 10)

    async def _send(self, texts: list[str], positions: Sequence[int], scope: Scope) -> tuple[Vectors, int]:
        body = wire_body(self.session, self._params | {"input": texts})
        request = self.session.prepare("POST", self.endpoint, model=self.space.model, body=body)
        reply = await send(self.session, request, positions, self.width, scope)
        tokens = reply.tokens.input if reply.tokens else 0
        self.tokens += tokens
        return reply.vectors, tokens
