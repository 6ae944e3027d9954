"""The texts that arrive as deltas, and where each belongs in its item."""

from typing import NamedTuple


class Place(NamedTuple):
    """Where one kind of streamed text belongs."""

    event: str
    """The type of its events, without `.delta` or `.done`."""
    item: str
    """The type of the item."""
    field: str
    """The field that holds the text: in the part, or else in the item. The `.done` event has it too."""
    parts: str | None = None
    """The item's list of parts, if the text is in one."""
    part: str | None = None
    """The type of that part."""


PLACES = (
    Place("response.output_text", "message", "text", "content", "output_text"),
    Place("response.refusal", "message", "refusal", "content", "refusal"),
    Place("response.reasoning_text", "reasoning", "text", "content", "reasoning_text"),
    Place("response.reasoning_summary_text", "reasoning", "text", "summary", "summary_text"),
    Place("response.function_call_arguments", "function_call", "arguments"),
    Place("response.custom_tool_call_input", "custom_tool_call", "input"),
    Place("response.mcp_call_arguments", "mcp_call", "arguments"),
    Place("response.code_interpreter_call_code", "code_interpreter_call", "code"),
)
DELTAS = {f"{place.event}.delta": place for place in PLACES}
ENDINGS = {f"{place.event}.done": place for place in PLACES}
BY_PART = {place.part: place for place in PLACES if place.part}
BY_ITEM = {place.item: place for place in PLACES if not place.part}

PART_EVENTS = {"content": "response.content_part", "summary": "response.reasoning_summary_part"}
"""For each list of parts, the type of the events around one, without `.added` or `.done`."""
