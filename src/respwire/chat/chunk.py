"""Decodes the usual chunk of a chat stream, which holds a little text and nothing else, without building dicts."""

import msgspec

from respwire.chat.content import PartType


class _Closed(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """Any field or value beyond those declared makes the chunk an unusual one, so nothing is lost here."""


class _Delta(_Closed):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    role: str | None = None
    refusal: None = None
    tool_calls: None = None


class _Choice(_Closed):
    delta: _Delta
    index: int = 0
    finish_reason: None = None
    native_finish_reason: None = None
    logprobs: None = None


class _Chunk(_Closed):
    choices: tuple[_Choice]
    usage: None = None
    # These repeat the chunk that opened the part, or are padding.
    id: msgspec.Raw = msgspec.Raw()
    object: msgspec.Raw = msgspec.Raw()
    created: msgspec.Raw = msgspec.Raw()
    model: msgspec.Raw = msgspec.Raw()
    provider: msgspec.Raw = msgspec.Raw()
    service_tier: msgspec.Raw = msgspec.Raw()
    system_fingerprint: msgspec.Raw = msgspec.Raw()
    obfuscation: msgspec.Raw = msgspec.Raw()


_decode = msgspec.json.Decoder(_Chunk).decode


def plain_text(frame: bytes) -> tuple[PartType, str] | None:
    """The kind and the text of a usual chunk, or None for any other."""
    try:
        (choice,) = _decode(frame).choices
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    if choice.index:
        return None
    delta = choice.delta
    reasoning = delta.reasoning_content or delta.reasoning
    if delta.content:
        return None if reasoning else ("output_text", delta.content)
    return ("reasoning_text", reasoning) if reasoning else None
