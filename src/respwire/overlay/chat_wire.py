"""In an overlay whose wire is chat, what stands under `responses` is carried over to `chat`, or refused."""

import re
from collections.abc import Container
from typing import Any

from respwire.overlay.source import Origins, Place
from respwire.settings.merge import merged

_SHARED_FIELDS = (
    *("model", "stream", "stream_options", "store", "metadata", "user", "safety_identifier", "service_tier"),
    *("temperature", "top_p", "top_logprobs", "tools", "tool_choice", "parallel_tool_calls", "moderation"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
)
CHAT_NAMES = {name: name for name in _SHARED_FIELDS} | {
    "max_output_tokens": "max_tokens",
    "reasoning.effort": "reasoning_effort",
    "text.verbosity": "verbosity",
}
"""The body paths that hold the same values on both wires, with their names on the chat wire."""
CHAT_FIELDS = (*CHAT_NAMES.values(), "messages", "response_format", "logprobs", "web_search_options")

_PATH_RULES = ("allow", "reject", "drop", "map", "default", "force", "rename")
_SAME_ON_BOTH = (
    *("headers", "errors", "limits", "system", "input", "content", "group_calls", "call_id_pattern", "session_key"),
    *("auth", "media_types", "schema"),
)


def carry_to_chat(written: dict[str, Any], extras: Container[str], place: Place, origins: Origins) -> dict[str, Any]:
    """The chat settings that the `responses` settings of one file amount to. Its own `chat` settings win."""
    carried: dict[str, Any] = {}
    own = written.get("chat", {})
    for name, value in written.get("responses", {}).items():
        here = (*place, "responses", name)
        if name in _SAME_ON_BOTH:
            carried[name] = value
        elif name in _PATH_RULES and name != "allow":
            paths = {path: _chat_path(path, extras) for path in value}
            if name not in own and (lost := [path for path in value if paths[path] is None]):
                raise origins.fault(here, _pointer(f"{lost[0]!r} under responses.{name}"))
            if isinstance(value, dict):
                carried[name] = {paths[path]: value[path] for path in value if paths[path]}
            else:
                carried[name] = list(filter(None, paths.values()))
        elif name not in own and value is not None:
            raise origins.fault(here, _pointer(f"responses.{name}"))
    joined: dict[str, Any] = merged(carried, own)
    return {name: joined[name] for name in carried}


def _chat_path(path: str, extras: Container[str]) -> str | None:
    place, *condition = re.split("(!?=)", path, maxsplit=1)
    if place in CHAT_NAMES:
        return "".join([CHAT_NAMES[place], *condition])
    return path if place.partition(".")[0] in extras else None


def _pointer(what: str) -> str:
    return f"with `wire: chat`, {what} would have no effect. Say it under `chat:`, in the chat request's names."
