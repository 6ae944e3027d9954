"""Turns a whole reply into the events that would have streamed it."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from respwire.wire.json import Json
from respwire.wire.texts import BY_ITEM, BY_PART, PART_EVENTS, Place

Split = Callable[[str], Iterable[str]]


def unroll(response: Json, split: Split = lambda text: [text]) -> Iterator[Json]:
    """The events of `response`, numbered. `split` cuts a text into deltas."""
    for number, event in enumerate(_events(response, split)):
        yield event | {"sequence_number": number}


def _events(response: Json, split: Split) -> Iterator[Json]:
    opening: Json = {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None, "error": None}
    yield {"type": "response.created", "response": response | opening}
    for index, item in enumerate(response.get("output") or ()):
        if isinstance(item, dict):
            yield from _item_events(item, index, split)
    status = response.get("status")
    ending = status if status in ("incomplete", "failed", "queued", "in_progress") else "completed"
    yield {"type": f"response.{ending}", "response": response}


def _item_events(item: Json, index: int, split: Split) -> Iterator[Json]:
    at = {"item_id": item.get("id"), "output_index": index}
    place = BY_ITEM.get(str(item.get("type")))
    lists = [name for name in ("summary", "content") if isinstance(item.get(name), list)]
    emptied: Json = {name: [] for name in lists} | ({place.field: ""} if place else {})
    yield {"type": "response.output_item.added", "output_index": index, "item": item | emptied}
    if place:
        yield from _text_events(place, item.get(place.field), at, split)
    for name in lists:
        for position, part in enumerate(item[name]):
            place = BY_PART.get(str(part.get("type"))) if isinstance(part, dict) else None
            if place and place.item == item.get("type"):
                in_part = at | {f"{name}_index": position}
                yield {"type": f"{PART_EVENTS[name]}.added", **in_part, "part": part | {place.field: ""}}
                yield from _text_events(place, part.get(place.field), in_part, split)
                yield {"type": f"{PART_EVENTS[name]}.done", **in_part, "part": part}
    yield {"type": "response.output_item.done", "output_index": index, "item": item}


def _text_events(place: Place, text: Any, at: Json, split: Split) -> Iterator[Json]:
    if isinstance(text, str):
        for piece in filter(None, split(text)):
            yield {"type": f"{place.event}.delta", **at, "delta": piece}
        yield {"type": f"{place.event}.done", **at, place.field: text}
