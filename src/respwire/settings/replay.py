"""How a vendor takes its own reasoning back."""

from typing import Literal

from respwire.settings.group import Group


class Reasoning(Group, frozen=True):
    """How reasoning from earlier turns is sent again."""

    replay: Literal["encrypted", "text", "none"] = "encrypted"
    """The form in which the vendor wants it."""
    include: bool = True
    """Whether encrypted reasoning must be asked for with `include`."""
    keep_ids: bool = True
    """Whether a reasoning item goes back with its id."""
    scope: Literal["model", "endpoint"] = "model"
    """What reasoning is bound to: one model at the endpoint, or any model there."""
