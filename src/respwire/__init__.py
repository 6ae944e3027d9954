"""A client for the Responses and embeddings protocols, for every vendor who speaks them."""

from importlib import import_module
from typing import TYPE_CHECKING

from respwire.errors import (
    AuthError,
    BadRequestError,
    ClosedError,
    ConfigError,
    ContextLengthError,
    DeadlineError,
    Error,
    FailedError,
    InvalidOutputError,
    NetworkError,
    NoContentError,
    NotFoundError,
    ProtocolError,
    QuotaError,
    RateLimitError,
    RefusalError,
    SchemaUnsupportedError,
    ServerError,
    StreamCutError,
    TruncatedError,
)
from respwire.version import VERSION as __version__

# The other names load on first use, so that a program pays only for the features that it calls.
_HOMES = {
    "client": ("AsyncClient", "Client"),
    "embeddings": ("AsyncEmbedder", "Embedder", "Space"),
    "history": ("History", "LeftOut", "PendingCall", "file", "image"),
    "hooks": ("Attempt", "Hooks"),
    "reply": ("Response",),
    "streams": ("AsyncStream", "Stream"),
    "structured": ("AsyncObjectStream", "ObjectStream", "Parsed", "strict_schema"),
    "tokens": ("Tokens",),
    "tools": ("MaxTurnsError", "ToolRun", "function_tool"),
    "vendor": ("Vendor",),
}

if TYPE_CHECKING:
    from respwire import embeddings as embeddings
    from respwire import structured as structured
    from respwire import tools as tools
    from respwire.client import AsyncClient, Client
    from respwire.embeddings import AsyncEmbedder, Embedder, Space
    from respwire.history import History, LeftOut, PendingCall, file, image
    from respwire.hooks import Attempt, Hooks
    from respwire.reply import Response
    from respwire.streams import AsyncStream, Stream
    from respwire.structured import AsyncObjectStream, ObjectStream, Parsed, strict_schema
    from respwire.tokens import Tokens
    from respwire.tools import MaxTurnsError, ToolRun, function_tool
    from respwire.vendor import Vendor
else:

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name == home or name in names:
                module = import_module(f"respwire.{home}")
                return globals().setdefault(name, module if name == home else getattr(module, name))
        raise AttributeError(f"module 'respwire' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AsyncClient", "AsyncEmbedder", "AsyncObjectStream", "AsyncStream", "Attempt", "AuthError", "BadRequestError",
    "Client", "ClosedError", "ConfigError", "ContextLengthError", "DeadlineError", "Embedder", "Error", "FailedError",
    "History", "Hooks", "InvalidOutputError", "LeftOut", "MaxTurnsError", "NetworkError", "NoContentError",
    "NotFoundError", "ObjectStream", "Parsed", "PendingCall", "ProtocolError", "QuotaError", "RateLimitError",
    "RefusalError", "Response", "SchemaUnsupportedError", "ServerError", "Space", "Stream", "StreamCutError", "Tokens",
    "ToolRun", "TruncatedError", "Vendor", "__version__", "file", "function_tool", "image", "strict_schema",
]  # fmt: skip
