"""Finds a vendor's complaint in any of the shapes that error bodies have."""

import re
from typing import Any, NamedTuple

from respwire.errors import ProtocolError
from respwire.wire.json import loads, mend

_PAYLOAD_FIELDS = ("id", "data", "output", "choices")
_CODE_FIELDS = ("code", "type", "status_code", "status", "reason")
_LONGEST_CODE = 200


class Complaint(NamedTuple):
    """What a vendor says went wrong."""

    message: str = ""
    codes: tuple[str, ...] = ()
    """The error's `code`, `type` and the like, the most exact first."""
    param: str | None = None
    request_id: str | None = None
    resets_at: float | None = None


def is_error(document: Any) -> bool:
    """Whether JSON that came under a success status reports a failure."""
    document = _unlisted(document)
    if not isinstance(document, dict):
        return False
    error = document.get("error")
    if any(error.values()) if isinstance(error, dict) else error:
        return True
    if "error" in (document.get("object"), document.get("type")):
        return True
    return any(map(document.get, ("detail", "message", "msg"))) and not any(map(document.get, _PAYLOAD_FIELDS))


def complaint_in_body(body: bytes) -> Complaint:
    """The complaint in the body of an error reply: JSON, JSON in an SSE frame, a web page or plain text."""
    frame = re.search(rb"^data: ?(\{.*)", body, re.MULTILINE)
    try:
        return complaint_in(loads(frame[1] if frame else body))
    except ProtocolError:
        return Complaint(readable(body))


def readable(body: bytes) -> str:
    """Plain text on one line, or what a web page is called."""
    text = body.decode(errors="replace").strip()
    if text.startswith("<"):
        title = re.search(r"<(?:title|h1)>([^<]*)", text, re.IGNORECASE)
        text = f"a web page: {title[1]}" if title else "a web page"
    return " ".join(text.split())


def complaint_in(document: Any) -> Complaint:
    """The complaint in an error body, an error event or a failed response."""
    outer = _unlisted(mend(document))
    if not isinstance(outer, dict):
        return Complaint(_text(outer))
    inner = outer.get("error") if isinstance(outer.get("error"), dict) else None
    facts = inner or outer
    message = _text(facts)
    metadata = facts.get("metadata")
    if isinstance(metadata, dict) and (upstream := _text(metadata.get("raw"))):
        message = f"{message}: {upstream}"
    values = (level.get(name) for level in (facts, outer) for name in _CODE_FIELDS)
    codes = dict.fromkeys(str(value) for value in values if type(value) in (str, int))
    param, request_id, resets_at = facts.get("param"), outer.get("request_id"), facts.get("resets_at")
    return Complaint(
        message,
        tuple(code for code in codes if code not in ("", "error", "failed") and len(code) <= _LONGEST_CODE),
        param if isinstance(param, str) and param else None,
        request_id if isinstance(request_id, str) else None,
        resets_at if isinstance(resets_at, int | float) and 0 < resets_at < 1e11 else None,
    )


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(filter(None, map(_text, value)))
    if not isinstance(value, dict):
        return value if isinstance(value, str) else ""
    # A validation report also repeats the input, which is the user's text: only its place is taken.
    if isinstance(place := value.get("loc"), list):
        return f"{'.'.join(map(str, place))}: {_text(value.get('msg'))}"
    texts = (_text(value.get(name)) for name in ("message", "error", "detail", "errors", "msg", "title"))
    return next(filter(None, texts), "")


def _unlisted(document: Any) -> Any:
    return document[0] if isinstance(document, list) and document else document
