"""The `x-vendor` settings of an overlay, as one model sees them. The defaults are the plain protocol."""

from typing import Literal

from respwire.settings.auth import Auth
from respwire.settings.chat import ChatEndpoint
from respwire.settings.embeddings import EmbeddingsEndpoint
from respwire.settings.endpoint import Generation, ResponsesEndpoint
from respwire.settings.group import Group
from respwire.settings.replies import Allowance, ErrorRule

Wire = Literal["responses", "chat"]
ENDPOINTS = ("responses", "chat", "embeddings")


class Variable(Group, frozen=True):
    """Where a placeholder gets its value when the caller gives none."""

    env: str | None = None
    """The environment variable to read."""
    default: str | None = None
    """The value to use when that is unset too."""


class ModelSettings(Group, frozen=True):
    """The settings that can differ from model to model."""

    base_url: str | None = None
    """The vendor's address. It can hold `{placeholders}`."""
    wire: Wire = "responses"
    """The wire that `responses.*` calls speak unless the caller chooses."""
    auth: Auth = Auth()
    """How the key is found and sent."""
    headers: dict[str, str] = {}
    """Sent with every request. A header is left out while one of its placeholders is unset."""
    errors: tuple[ErrorRule, ...] = ()
    """Tried in order, before the built-in rules."""
    limits: tuple[Allowance, ...] = ()
    """Rate-limit headers, beyond the usual ones."""
    responses: ResponsesEndpoint = ResponsesEndpoint()
    """The Responses wire."""
    chat: ChatEndpoint = ChatEndpoint()
    """The Chat Completions wire."""
    embeddings: EmbeddingsEndpoint = EmbeddingsEndpoint()
    """The embeddings endpoint."""

    def generation(self, wire: Wire | None = None) -> Generation:
        """The settings of a wire; by default, of the one that the vendor speaks."""
        return self.chat if (wire or self.wire) == "chat" else self.responses


class Settings(ModelSettings, frozen=True):
    """All of a vendor's settings. Those added here are read once, when a client is made."""

    trace_name: str | None = None
    """The vendor's name in OpenTelemetry's conventions, if that is not its id."""
    base_url_env: str | None = None
    """An environment variable that replaces the address when it is set."""
    variables: dict[str, Variable] = {}
    """Sources for placeholders. `{model}` and `{session_id}` come from each call."""
