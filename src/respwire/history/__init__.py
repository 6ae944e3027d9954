"""Conversations that the client keeps, and sends again with each request."""

from respwire.history.attach import file, image
from respwire.history.conversation import History
from respwire.history.pairing import PendingCall
from respwire.history.rejection import rejects_reasoning
from respwire.history.selection import LeftOut

__all__ = ["History", "LeftOut", "PendingCall", "file", "image", "rejects_reasoning"]
