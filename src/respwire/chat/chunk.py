"""Decodes the usual chunk of a chat stream, which holds a little text and nothing else, without building dicts.

A field declared as `None`, and any undeclared field of a delta, makes a chunk unusual. The other fields around the
delta are skipped: servers repeat them, and they are read from the chunks that open and end the text.
"""

import msgspec

from respwire.chat.content import PartType
from respwire.wire.json import REFUSED


class _Delta(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    role: str | None = None
    refusal: None = None
    tool_calls: None = None


class _Choice(msgspec.Struct, gc=False):
    delta: _Delta
    index: int = 0
    finish_reason: None = None
    logprobs: None = None
    error: None = None


class _Chunk(msgspec.Struct, gc=False):
    choices: tuple[_Choice]
    usage: None = None
    error: None = None


_decode = msgspec.json.Decoder(_Chunk).decode


def plain_text(frame: bytes) -> tuple[PartType, str] | None:
    """The kind and the text of a usual chunk, or None for any other."""
    try:
        (choice,) = _decode(frame).choices
    except REFUSED:
        return None
    if choice.index:
        return None
    delta = choice.delta
    reasoning = delta.reasoning_content or delta.reasoning
    if delta.content:
        return None if reasoning else ("output_text", delta.content)
    return ("reasoning_text", reasoning) if reasoning else None
