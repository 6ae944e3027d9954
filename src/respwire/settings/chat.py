"""Settings of the Chat Completions wire."""

from respwire.settings.endpoint import Generation
from respwire.settings.replay import Reasoning


class ChatEndpoint(Generation, frozen=True):
    """The Chat Completions wire. Body paths name the fields of the chat request."""

    path: str | None = "/chat/completions"
    """Follows the base URL. `null` means that the vendor lacks the endpoint."""
    reasoning: Reasoning = Reasoning(replay="text", include=False)
    """How reasoning from earlier turns is sent again."""
