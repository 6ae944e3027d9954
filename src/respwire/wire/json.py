"""Untyped JSON, read as leniently as real servers need and no deeper than the limit."""

import json
import re
from contextlib import suppress
from itertools import accumulate
from typing import Any

import msgspec

from respwire.errors import ProtocolError
from respwire.limits import MAX_DEPTH

Json = dict[str, Any]

REFUSED = (msgspec.MsgspecError, UnicodeError)
"""What msgspec raises for JSON or values that it does not take."""

_AS_SQUARE = bytes.maketrans(b"{}", b"[]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_STEP = dict(zip(b"[]", (1, -1), strict=True))
_BLOCK = MAX_DEPTH // 2
_SURROGATE = re.compile(rb"\\u[dD]")


def check_depth(data: bytes) -> None:
    """Refuse JSON that is nested past the limit, before a recursive decoder meets it."""
    if len(data) <= 2 * MAX_DEPTH:
        return
    structure = data.translate(_AS_SQUARE, _NOT_STRUCTURE)
    if structure.count(b"[") <= MAX_DEPTH:
        return
    if ord("\\") in data:
        structure = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_AS_SQUARE, _NOT_STRUCTURE)
    brackets = b"".join(structure.replace(b'""', b"").split(b'"')[::2])
    depth = 0
    for start in range(0, len(brackets), _BLOCK):
        block = brackets[start : start + _BLOCK]
        opened = block.count(b"[")
        # Only a block that could pass the limit is walked.
        if depth + opened > MAX_DEPTH and depth + max(accumulate(map(_STEP.__getitem__, block))) > MAX_DEPTH:
            raise ProtocolError(f"The reply is nested deeper than the limit of {MAX_DEPTH} levels.")
        depth += 2 * opened - len(block)


def loads(data: bytes) -> Any:
    """Decode JSON. Half a surrogate pair is kept, since the other half may be in the next event."""
    check_depth(data)
    try:
        return msgspec.json.decode(data)
    except REFUSED:
        pass
    # A failure to decode the bytes is not chained: its repr holds them all.
    with suppress(UnicodeDecodeError):
        return _loads_leniently(data.decode("utf-8-sig"))
    raise ProtocolError("The reply is not valid UTF-8.")


def _loads_leniently(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise ProtocolError(f"The reply is not valid JSON: {error}.") from error


def load_object(data: bytes) -> dict[str, Any]:
    """Decode JSON that must be an object, into valid Unicode."""
    document = loads(data)
    if not isinstance(document, dict):
        raise ProtocolError("The reply is JSON, but not an object.")
    return mend(document) if _SURROGATE.search(data) else document


def mend(value: Any) -> Any:
    """A copy in which the halves of surrogate pairs are joined, and a half on its own is U+FFFD."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {mend(key): mend(member) for key, member in value.items()}
    if isinstance(value, list):
        return [mend(member) for member in value]
    return value
