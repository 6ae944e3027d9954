"""Takes the answer out of a reply, or says why there is none."""

from respwire.errors import NoContentError, RefusalError, TruncatedError
from respwire.reply import Response


def finished_text(reply: Response) -> str:
    """The answer's text, which can be empty. Raises if the model refused, or did not get to the end."""
    text = reply.output_text
    reason = reply.incomplete_details and reply.incomplete_details.reason
    if reason == "content_filter":
        raise RefusalError("A content filter stopped the answer.", request_id=reply.request_id, response=reply)
    last_status = getattr(reply.output[-1], "status", None) if reply.output else None
    if reply.status in ("incomplete", "cancelled") or last_status == "incomplete":
        message = f"The answer was cut off: {reason or reply.status}."
        raise TruncatedError(message, code=reason or None, request_id=reply.request_id, response=reply)
    if reply.status in ("queued", "in_progress"):
        message = f"The response is still {reply.status}: wait for it with responses.wait()."
        raise NoContentError(message, request_id=reply.request_id, response=reply)
    return text


def whole_answer(reply: Response) -> str:
    """The whole answer, which is never empty."""
    text = finished_text(reply)
    if not text.strip():
        held = ", ".join(dict.fromkeys(item.type for item in reply.output)) or "nothing"
        raise NoContentError(f"The reply has no answer. It holds: {held}.", request_id=reply.request_id, response=reply)
    return text
