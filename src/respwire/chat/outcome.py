"""How a chat reply ended, and the fields of the Responses reply around its output."""

from typing import Any, NamedTuple

from respwire.chat.values import read_text
from respwire.wire.json import Json

_CUT_REASONS = {
    **dict.fromkeys(
        ("length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"),
        "max_output_tokens",
    ),
    **dict.fromkeys(
        ("content_filter", "content_filtered", "guardrail_intervened", "refusal", "safety", "sensitive"),
        "content_filter",
    ),
    **dict.fromkeys(("blocklist", "prohibited_content", "recitation", "spii"), "content_filter"),
    **{reason: reason for reason in ("abort", "aborted", "cancelled", "insufficient_system_resource", "timeout")},
}
_FAILURES = frozenset({"error", "network_error", "malformed_function_call"})

_USAGE_NAMES = {
    "prompt_tokens": "input_tokens",
    "completion_tokens": "output_tokens",
    "prompt_tokens_details": "input_tokens_details",
    "completion_tokens_details": "output_tokens_details",
}

# `prompt` is the echoed tokens here, and a template on the Responses wire.
_NOT_CARRIED = frozenset({"choices", "created", "prompt", "obfuscation", "error", "usage"})


class Outcome(NamedTuple):
    """The status of a reply, with its cause."""

    status: str
    reason: str | None = None
    error: Any = None


IN_PROGRESS = Outcome("in_progress")
COMPLETED = Outcome("completed")


def read_outcome(finish_reason: object) -> Outcome:
    """What a finish reason means. Vendors have many words for a normal end, so an unknown one is taken as that."""
    # A reason can carry a detail after a colon.
    reason = read_text(finish_reason).partition(":")[0].lower()
    if reason in _CUT_REASONS:
        return Outcome("incomplete", _CUT_REASONS[reason])
    if reason in _FAILURES:
        return Outcome("failed", error={"message": f"The reply ended with the finish reason `{reason}`."})
    return COMPLETED


def error_object(error: object) -> Json:
    """An error, which can come as bare text."""
    return error if isinstance(error, dict) else {"message": read_text(error)}


def build_response(fields: Json, choice: Json, output: list[Json], outcome: Outcome) -> Json:
    """The Responses reply, from the top-level fields of a completion and its translated output."""
    response = {name: value for name, value in fields.items() if value is not None and name not in _NOT_CARRIED}
    response.update(object="response", status=outcome.status, output=output)
    if "created" in fields:
        response["created_at"] = fields["created"]
    if outcome.reason:
        response["incomplete_details"] = {"reason": outcome.reason}
    if outcome.error:
        response["error"] = error_object(outcome.error)
    if usage := _find_usage(fields, choice):
        renamed = {ours: usage[theirs] for theirs, ours in _USAGE_NAMES.items() if usage.get(theirs) is not None}
        response["usage"] = usage | renamed
    return response


def _find_usage(fields: Json, choice: Json) -> Json | None:
    """Usage at the top, or else on the choice or inside an object of the vendor's own."""
    if isinstance(usage := fields.get("usage"), dict) and usage:
        return usage
    for holder in (choice, *fields.values()):
        if isinstance(holder, dict) and isinstance(usage := holder.get("usage"), dict) and "prompt_tokens" in usage:
            return usage
    return None
