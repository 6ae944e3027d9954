"""The bounds on what a server can make the client hold or wait for. Each is well above real use."""

from respwire.errors import ProtocolError

MAX_REPLY_BYTES = 256 * 2**20
"""One JSON reply, after decompression. 2,048 vectors of 4,096 floats as text take about 180 MiB."""

MAX_EVENT_BYTES = 128 * 2**20
"""One stream event. The terminal event repeats every generated image as base64."""

MAX_STREAM_BYTES = 2**30
"""All the events of one stream. A million deltas take about 250 MiB."""

MAX_ERROR_BYTES = 2**20
"""The part of an error's body that is read."""

MAX_DEPTH = 200
"""Levels of nesting in a reply."""

MAX_WAIT_SECONDS = 120.0
"""A vendor that asks for a longer wait gets an error raised instead."""

CONNECT_SECONDS = 5.0
"""To connect, for each attempt."""

CLOSING_SECONDS = 2.0
"""Of silence that ends an error's body, or a chat stream after its finish reason. More can follow, but need not."""


def too_large(what: str, limit: int) -> ProtocolError:
    """The refusal of something that is past its limit of size."""
    return ProtocolError(f"{what} is larger than the limit of {limit // 2**20} MiB.")
