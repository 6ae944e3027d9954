"""Two-speed decoding: the compiled decoder first, and a slow path for JSON that it refuses."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec

from respwire.wire.json import REFUSED, check_depth, load_object, mend

T = TypeVar("T")


def _compile(annotation: Any) -> Callable[[bytes], Any]:
    return msgspec.json.Decoder(annotation, strict=False).decode


decoder: Callable[[Any], Callable[[bytes], Any]] = cache(_compile)
"""The compiled decoder for a type, built on first use."""


def decode(data: bytes, struct: type[T]) -> T:
    """Decode a reply. What is unknown or odd in it costs only that item or field."""
    check_depth(data)
    reply: T
    # The slow path's errors must not carry this one, which can hold the bytes.
    with suppress(*REFUSED):
        reply = decoder(struct)(data)
        return reply
    reply = decode_slowly(load_object(data), struct)
    return reply


def convert(document: dict[str, Any], annotation: Any) -> Any:
    """The same, for JSON that is already a dict. A compiled decoder is faster than `msgspec.convert` on big unions."""
    try:
        return decoder(annotation)(msgspec.json.encode(document))
    except REFUSED:
        return decode_slowly(mend(document), annotation)


def decode_slowly(document: dict[str, Any], annotation: Any) -> Any:
    from respwire.wire.salvage import salvage

    return salvage(document, annotation)
