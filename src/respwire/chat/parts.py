"""Translates the content of input messages and tool outputs."""

from respwire.chat.given import (
    Given,
    fields,
    given_list,
    given_object,
    given_text,
    of_type,
    other_fields,
    untranslatable,
)
from respwire.wire.json import Json

_TEXT_TYPES = ("input_text", "output_text", "text")


def chat_content(content: object, place: str) -> str | list[Json]:
    """The content of a user or system message."""
    if isinstance(content, str):
        return content
    return [_part(part, f"{place}[{index}]") for index, part in enumerate(given_list(content, place))]


def text_content(content: object, place: str, separator: str) -> str:
    """The content of an assistant message or a tool output, where chat takes only text."""
    if isinstance(content, str):
        return content
    texts = []
    for index, value in enumerate(given_list(content, place)):
        here = f"{place}[{index}]"
        part = given_object(value, here)
        kind = part.get("type")
        if kind != "refusal" and kind not in _TEXT_TYPES:
            raise untranslatable(of_type(here, kind), "only text can go here, so attach it to a user message")
        # Few vendors know the `refusal` field, and as text it tells the model the same.
        texts.append(given_text(part, "refusal" if kind == "refusal" else "text", here))
    return separator.join(texts)


def _part(value: object, place: str) -> Json:
    part = given_object(value, place)
    kind = part.get("type")
    if kind in _TEXT_TYPES:
        extras = other_fields(part, "type", "text", "annotations", "logprobs")
        return {"type": "text", "text": given_text(part, "text", place), **extras}
    if kind == "input_image":
        return _image(part, place)
    if kind == "input_file":
        return _file(part, place)
    if kind == "input_audio":
        return dict(part)
    raise untranslatable(of_type(place, kind))


def _image(part: Given, place: str) -> Json:
    if part.get("file_id"):
        raise untranslatable(f"{place}.file_id", "give the image as a URL or as data")
    image = {"url": given_text(part, "image_url", place), **fields(part, "detail")}
    return {"type": "image_url", "image_url": image, **other_fields(part, "type", "image_url", "detail")}


def _file(part: Given, place: str) -> Json:
    if part.get("file_url"):
        raise untranslatable(f"{place}.file_url", "give the file as data or as a file id")
    if part.get("detail") not in (None, "auto"):
        raise untranslatable(f"{place}.detail")
    source = "file_id" if part.get("file_id") else "file_data"
    file = {**fields(part, "filename"), source: given_text(part, source, place)}
    return {"type": "file", "file": file, **other_fields(part, "type", "detail", *file)}
