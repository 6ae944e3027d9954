"""What is sent to one endpoint."""

from typing import Any, Literal

from respwire.settings.auth import Auth
from respwire.settings.dialect import Dialect
from respwire.settings.group import Group
from respwire.settings.replay import Reasoning
from respwire.settings.replies import Allowance, ErrorRule, Reply, Usage


class Endpoint(Group, frozen=True, dict=True):  # The dict holds its compiled rules.
    """Settings that every endpoint has. A body path looks like `reasoning.summary` or `input[type=message].status`."""

    path: str | None = None
    """Follows the base URL. `null` means that the vendor lacks the endpoint."""
    base_url: str | None = None
    """Replaces the vendor's base URL for this endpoint."""
    auth: Auth = Auth()
    """What differs from the vendor's `auth` at this endpoint."""
    headers: dict[str, str] = {}
    """Added to the vendor's headers."""
    allow: tuple[str, ...] | None = None
    """If set, the only top-level parameters that the endpoint takes. Any other is refused."""
    reject: tuple[str, ...] = ()
    """Body paths that are refused before sending. `store=true` and `tool_choice!=auto` refuse only some values."""
    drop: tuple[str, ...] = ()
    """Body paths of tuning knobs that are accepted from the caller and not sent."""
    map: dict[str, dict[str, Any]] = {}
    """For a body path, the values to send in place of the caller's. `null` leaves the field out."""
    default: dict[str, Any] = {}
    """Values for body paths that the caller did not set."""
    force: dict[str, Any] = {}
    """Values that are always sent. A caller's other value is refused."""
    rename: dict[str, str] = {}
    """For a body path, the vendor's name for it. The new name starts at the top, or at the path's last filter."""
    usage: Usage = Usage()
    """How the vendor counts tokens."""
    errors: tuple[ErrorRule, ...] = ()
    """Tried before the vendor's rules."""
    limits: tuple[Allowance, ...] = ()
    """Added to the vendor's rate-limit headers."""


class System(Group, frozen=True):
    """Where the caller's `instructions` go."""

    role: Literal["instructions", "system", "developer"] = "instructions"
    """The `instructions` parameter, or a first message with this role."""
    content: Literal["string", "parts"] = "string"
    """The shape of that message's content."""
    template: str = "{prompt}"
    """Wraps the prompt."""
    merge: bool = False
    """Whether all system and developer messages are joined into that one, after the prompt."""


class Generation(Endpoint, frozen=True):
    """Settings of the endpoints that run a model."""

    system: System = System()
    """Where the caller's `instructions` go."""
    input: Literal["given", "list"] = "given"
    """`list` sends a plain string as a list of one user message."""
    content: Literal["given", "typed", "flat"] = "given"
    """`typed` sends every message as a list of parts; `flat` sends a text-only message as one string."""
    group_calls: bool = False
    """Whether the calls of one turn must be adjacent."""
    call_id_pattern: str | None = None
    """The form that call ids must have. Others are rewritten to fit."""
    session_key: bool = True
    """Whether `session_id` is sent as `prompt_cache_key`."""
    media_types: tuple[str, ...] | None = None
    """If set, patterns for the only media types that can be attached, such as `image/*`."""
    reasoning: Reasoning = Reasoning()
    """How reasoning from earlier turns is sent again."""
    reply: Reply = Reply()
    """Where replies depart from the protocol."""
    schema: Dialect = Dialect()
    """The vendor's strict dialect of JSON Schema."""


class ResponsesEndpoint(Generation, frozen=True):
    """The Responses wire."""

    path: str | None = "/responses"
    """Follows the base URL. `null` means that the vendor lacks the endpoint."""
