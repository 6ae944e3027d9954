"""Decodes the usual chunk of a chat stream, a little text or a little of a call's arguments, without building dicts.

A field declared as `None`, and any undeclared field of a delta, makes a chunk unusual. The other fields around the
delta are skipped: servers repeat them, and they are read from the chunks that open and end the text.
"""

from typing import Literal

import msgspec

from respwire.chat.content import CallPiece, PartType
from respwire.wire.json import REFUSED


class _Function(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    arguments: str
    name: None = None


class _Call(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    index: int
    function: _Function
    id: None = None
    type: Literal["function"] | None = None


class _Delta(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    role: str | None = None
    refusal: None = None
    tool_calls: tuple[_Call] | None = None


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


def usual_piece(frame: bytes) -> tuple[PartType, str] | CallPiece | None:
    """What a usual chunk holds: a kind of text and the text, or a piece of a call. None for any other."""
    try:
        (choice,) = _decode(frame).choices
    except REFUSED:
        return None
    if choice.index:
        return None
    delta = choice.delta
    reasoning = delta.reasoning_content or delta.reasoning
    if delta.tool_calls:
        (call,) = delta.tool_calls
        alone = call.function.arguments and not (delta.content or reasoning)
        return CallPiece(call.index, "", "", call.function.arguments, False, {}) if alone else None
    if delta.content:
        return None if reasoning else ("output_text", delta.content)
    return ("reasoning_text", reasoning) if reasoning else None
