"""How a vendor takes its key."""

from respwire.settings.group import Group


class Auth(Group, frozen=True):
    """How the key is found and sent."""

    env: str | None = None
    """The environment variable that holds the key."""
    header: str = "authorization"
    """The header that carries the key."""
    prefix: str = "Bearer "
    """Comes before the key in that header."""
    required: bool = True
    """Whether a client with no key is refused."""
