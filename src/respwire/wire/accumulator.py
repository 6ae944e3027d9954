"""Builds a reply's output from its events.

No one field can be trusted to say which item an event is about: servers leave out indexes, repeat them, change ids in
mid-stream and skip the events that open an item. So an item is found by the best evidence that an event has.
"""

from typing import Any

from respwire.wire.draft import Draft, Text, string
from respwire.wire.json import Json
from respwire.wire.texts import BY_PART, Place


class Accumulator:
    """The items of one stream."""

    def __init__(self) -> None:
        self.drafts: list[Draft] = []
        self.current: Draft | None = None
        """The item of the latest delta."""
        self._known: dict[tuple[Any, ...], Draft] = {}
        self._run: tuple[Any, ...] = ()
        self._run_pieces: list[str] = []

    def add_delta(self, place: Place, event: Any) -> None:
        part_index = getattr(event, _INDEX_FIELD[place.parts], None)
        run = (place, event.item_id, event.output_index, part_index)
        if run != self._run:
            self.current = self._draft_of(place, event)
            self._run_pieces = self.current.text(place, part_index, anew=True).pieces
            self._run = run
        self._run_pieces.append(event.delta)

    def end_text(self, place: Place, event: Any) -> None:
        text = self._text(place, event, anew=False)
        text.ended = True
        if whole := getattr(event, place.field):
            text.pieces[:] = [whole]
        if name := getattr(event, "name", None):  # Some servers name a call only here.
            self._draft_of(place, event).item["name"] = name

    def add_part(self, event: Any, part: Json, *, ended: bool) -> None:
        if place := BY_PART.get(string(part, "type")):
            text = self._text(place, event, anew=not ended)
            text.part, text.ended = part, ended
            if ended and (whole := string(part, place.field)):
                text.pieces[:] = [whole]

    def open_item(self, item: Json, index: int | None) -> None:
        self._run = ()
        kind, known = string(item, "type"), self._known
        draft = known.get((kind, string(item, "id"), index)) or known.get((kind, string(item, "call_id"), index))
        if draft is None and (early := known.get((kind, index))) and not early.announced:
            draft = early  # Its deltas came first.
        if draft is None or draft.done or _are_different_calls(draft, item):
            draft = self._new(item, index)
        draft.item, draft.announced = item, True
        self._register(draft, item, index)

    def close_item(self, item: Json, index: int | None) -> None:
        self._run = ()
        kind, item_id, call_id = string(item, "type"), string(item, "id"), string(item, "call_id")
        draft = self._find(kind, item_id or call_id, index, call_id)
        is_another = draft and draft.done and (_are_different_calls(draft, item) or not _agree(draft.index, index))
        if draft is None or is_another:
            draft = self._new({}, index)
        draft.done = item
        self._register(draft, item, index)

    def output(self) -> list[Json]:
        """The items so far."""
        return [draft.json() for draft in self.ordered()]

    def ordered(self) -> list[Draft]:
        """By index, where each item has its own. Otherwise as they came."""
        indexes = {draft.index for draft in self.drafts if draft.index is not None}
        return (
            sorted(self.drafts, key=lambda draft: draft.index or 0) if len(indexes) == len(self.drafts) else self.drafts
        )

    def _text(self, place: Place, event: Any, *, anew: bool) -> Text:
        self._run = ()
        return self._draft_of(place, event).text(place, getattr(event, _INDEX_FIELD[place.parts], None), anew=anew)

    def _draft_of(self, place: Place, event: Any) -> Draft:
        draft = self._find(place.item, event.item_id, event.output_index)
        if draft is None:
            item = {"type": place.item, "id": event.item_id} if event.item_id else {"type": place.item}
            draft = self._new(item | _BLANK.get(place.item, {}), event.output_index)
            self._register(draft, item, event.output_index)
        return draft

    def _find(self, kind: str, item_id: str | None, index: int | None, call_id: str = "") -> Draft | None:
        known = self._known
        if item_id:
            if draft := known.get((kind, item_id, index)):
                return draft
            for name in filter(None, (item_id, call_id)):
                draft = known.get((kind, name))
                if draft and (draft.done is None or _agree(draft.index, index)):
                    return draft
        # The id is absent, or it has changed.
        for draft in (known.get((kind, index)), known.get((kind,))):
            if draft and draft.done is None and _agree(draft.index, index):
                return None if _are_different_calls(draft, {"call_id": call_id}) and index is None else draft
        return None

    def _new(self, item: Json, index: int | None) -> Draft:
        draft = Draft(item, index)
        self.drafts.append(draft)
        return draft

    def _register(self, draft: Draft, item: Json, index: int | None) -> None:
        kind = string(item, "type")
        for name in filter(None, (string(item, "id"), string(item, "call_id"))):
            self._known[kind, name] = self._known[kind, name, index] = draft
        if draft.done is None:
            self._known[(kind,)] = self._known[kind, index] = draft


_INDEX_FIELD = {"content": "content_index", "summary": "summary_index", None: "content_index"}
_BLANK: dict[str, Json] = {"message": {"role": "assistant"}, "reasoning": {"summary": []}}


def _agree(first: int | None, second: int | None) -> bool:
    return first is None or second is None or first == second


def _are_different_calls(draft: Draft, item: Json) -> bool:
    first, second = string(draft.done or draft.item, "call_id"), string(item, "call_id")
    return bool(first and second and first != second)
