"""Shapes the prompt and the input items of a request in its Responses form."""

from typing import Any

from respwire.errors import ConfigError
from respwire.settings.endpoint import Generation, System
from respwire.shaping.calls import fit_call_ids, group_calls
from respwire.shaping.media import check_media

_TEXT_PARTS = ("input_text", "output_text")
_PLAIN_SYSTEM = System()


def shape_messages(body: dict[str, Any], endpoint: Generation) -> None:
    """Put the prompt where the vendor wants it, and give the items the form that it wants."""
    if isinstance(body.get("input"), str) and (endpoint.input == "list" or endpoint.content == "typed"):
        body["input"] = _items(body)
    if isinstance(items := body.get("input"), (list, tuple)):
        if endpoint.media_types is not None:
            check_media(items, endpoint.media_types)
        if endpoint.content != "given":
            items = list(map(_flat if endpoint.content == "flat" else _typed, items))
        if endpoint.group_calls:
            items = group_calls(items)
        if endpoint.call_id_pattern:
            items = fit_call_ids(items, endpoint.call_id_pattern)
        body["input"] = items
    if endpoint.system != _PLAIN_SYSTEM:
        _place_prompt(body, endpoint.system)


def _items(body: dict[str, Any]) -> list[Any]:
    given = body.get("input")
    if isinstance(given, (list, tuple)):
        return list(given)
    return [] if given is None else [{"type": "message", "role": "user", "content": given}]


def _place_prompt(body: dict[str, Any], system: System) -> None:
    prompt = body.pop("instructions", None)
    if not isinstance(prompt, str | None):
        raise ConfigError("`instructions` must be a string.", param="instructions")
    texts = [system.template.replace("{prompt}", prompt)] if prompt else []
    if system.merge and isinstance(body.get("input"), (list, tuple)):
        others: list[Any] = []
        for item in body["input"]:
            if not (isinstance(item, dict) and item.get("role") in ("system", "developer") and "content" in item):
                others.append(item)
            elif (text := _only_text(item["content"])) is not None:
                texts.append(text)
            else:
                raise ConfigError("This vendor takes only text in a system or developer message.", param="input")
        body["input"] = others
    if not texts:
        return
    text = "\n\n".join(texts)
    if system.role == "instructions":
        body["instructions"] = text
    else:
        content = [{"type": "input_text", "text": text}] if system.content == "parts" else text
        body["input"] = [{"type": "message", "role": system.role, "content": content}, *_items(body)]


def _only_text(content: Any) -> str | None:
    """A message's content as one string, unless it holds anything but text."""
    if not isinstance(content, (list, tuple)):
        return content if isinstance(content, str) else None
    text = ""
    for part in content:
        if not (isinstance(part, dict) and part.get("type") in _TEXT_PARTS and isinstance(part.get("text"), str)):
            return None
        text += part["text"]
    return text


def _flat(item: Any) -> Any:
    if not (isinstance(item, dict) and "role" in item and isinstance(parts := item.get("content"), (list, tuple))):
        return item
    if (text := _only_text(parts)) is not None:
        return {**item, "content": text}
    if any(isinstance(part, dict) and part.get("type") == "refusal" for part in parts):
        return item  # Only an output message can hold one.
    return {**item, "content": [_as_input(part) for part in parts]}


def _as_input(part: Any) -> Any:
    if isinstance(part, dict) and part.get("type") == "output_text":
        return {"type": "input_text", "text": part.get("text")}
    return part


def _typed(item: Any) -> Any:
    if not (isinstance(item, dict) and "role" in item and isinstance(text := item.get("content"), str)):
        return item
    kind = "output_text" if item["role"] == "assistant" else "input_text"
    return {"type": "message", **item, "content": [{"type": kind, "text": text}]}
