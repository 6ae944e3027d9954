"""Settings of the embeddings endpoint."""

from typing import Literal

from respwire.settings.endpoint import Endpoint


class EmbeddingsEndpoint(Endpoint, frozen=True):
    """The embeddings endpoint."""

    path: str | None = "/embeddings"
    """Follows the base URL. `null` means that the vendor lacks the endpoint."""
    max_items: int = 256
    """The most texts in one request."""
    max_tokens: int = 100_000
    """The most tokens in one request."""
    encoding: Literal["float", "base64", "base64_int8", "base64_binary"] = "float"
    """The form in which vectors are asked for."""
    dimensions: int | None = None
    """The model's own size, which `dimensions` cannot exceed. Set it under `models`."""
    cuts_long_texts: bool = False
    """Whether the server cuts a text that is too long instead of refusing it."""
