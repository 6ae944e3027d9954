"""The state that all calls of one client share."""

from respwire.session.options import NO_OPTIONS, Options, take_options
from respwire.session.request import Request
from respwire.session.state import Session

__all__ = ["NO_OPTIONS", "Options", "Request", "Session", "take_options"]
