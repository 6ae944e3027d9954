"""Settings of the Chat Completions wire."""

from typing import Literal

from respwire.settings.endpoint import Generation
from respwire.settings.replay import Reasoning


class ChatReasoning(Reasoning, frozen=True):
    """How reasoning from earlier turns is sent again."""

    replay: Literal["text", "none"] = "text"
    """Whether the vendor takes it back."""
    include: bool = False
    """Signed reasoning comes unasked on this wire."""
    field: str | None = None
    """The message field that carries reasoning text back. Unset: the field in which it came."""
    echo: tuple[str, ...] = ()
    """Dotted paths of the opaque fields of a message or a tool call that go back unchanged. Unset: the usual ones."""


class ChatEndpoint(Generation, frozen=True):
    """The Chat Completions wire. Body paths name the fields of the chat request."""

    path: str | None = "/chat/completions"
    """Follows the base URL. `null` means that the vendor lacks the endpoint."""
    reasoning: ChatReasoning = ChatReasoning()
    """How reasoning from earlier turns is sent again."""
