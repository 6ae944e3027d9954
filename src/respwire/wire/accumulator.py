"""Builds a reply's output from its events.

No one field can be trusted to say which item an event is about: servers leave out indexes, repeat them, change ids in
mid-stream and skip the events that open an item. So an item is found by the best evidence that an event has.
"""

from collections import defaultdict, deque
from typing import Any

from respwire.wire.draft import Draft, Json, Text, filled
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

    def add_part(self, event: Any, part: Json, *, ended: bool) -> None:
        if place := BY_PART.get(_name(part, "type")):
            text = self._text(place, event, anew=not ended)
            text.part, text.ended = part, ended
            if ended and (whole := _name(part, place.field)):
                text.pieces[:] = [whole]

    def open_item(self, item: Json, index: int | None) -> None:
        self._run = ()
        kind, item_id = _name(item, "type"), _name(item, "id") or _name(item, "call_id")
        draft = self._known.get((kind, item_id, index)) if item_id else None
        if draft is None or draft.done or _are_different_calls(draft, item):
            draft = self._new(item, index)
        draft.item, draft.announced = item, True
        self._register(draft, item, index)

    def close_item(self, item: Json, index: int | None) -> None:
        self._run = ()
        kind, item_id, call_id = _name(item, "type"), _name(item, "id"), _name(item, "call_id")
        draft = self._find(kind, item_id or call_id, index, call_id)
        is_another = draft and draft.done and (_are_different_calls(draft, item) or not _agree(draft.index, index))
        if draft is None or is_another:
            draft = self._new({}, index)
        draft.done = item
        self._register(draft, item, index)

    def output(self) -> list[Json]:
        """The items so far."""
        return [draft.json() for draft in self._ordered()]

    def final_output(self, listed: list[Any], status: str) -> list[Any]:
        """The terminal event's items, with the items and fields that only the earlier events had."""
        drafts = self._ordered()
        twins = _pair(listed, drafts)
        paired = set(twins.values())
        waiting = deque(position for position in range(len(drafts)) if position not in paired)
        output = []
        for position, item in enumerate(listed):
            twin = twins.get(position)
            while waiting and twin is not None and waiting[0] < twin:
                output.append(_settled({}, drafts[waiting.popleft()], status))
            output.append(item if twin is None else _settled(item, drafts[twin], status))
        return output + [_settled({}, drafts[position], status) for position in waiting]

    def _ordered(self) -> list[Draft]:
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
        # The id is absent or new. An announced item can be changing its id; any other is a different item.
        for draft in (known.get((kind, index)), known.get((kind,))):
            if draft is None or draft.done is not None or not _agree(draft.index, index):
                continue
            if draft.announced or not item_id or "id" not in draft.item:
                return None if _are_different_calls(draft, {"call_id": call_id}) and index is None else draft
        return None

    def _new(self, item: Json, index: int | None) -> Draft:
        draft = Draft(item, index, announced=False)
        self.drafts.append(draft)
        return draft

    def _register(self, draft: Draft, item: Json, index: int | None) -> None:
        kind = _name(item, "type")
        for name in filter(None, (_name(item, "id"), _name(item, "call_id"))):
            self._known[kind, name] = self._known[kind, name, index] = draft
        if draft.done is None:
            self._known[(kind,)] = self._known[kind, index] = draft


_INDEX_FIELD = {"content": "content_index", "summary": "summary_index", None: "content_index"}
_BLANK: dict[str, Json] = {"message": {"role": "assistant"}, "reasoning": {"summary": []}}


def _name(item: Any, field: str) -> str:
    value = item.get(field) if isinstance(item, dict) else None
    return value if isinstance(value, str) else ""


def _agree(first: int | None, second: int | None) -> bool:
    return first is None or second is None or first == second


def _are_different_calls(draft: Draft, item: Json) -> bool:
    first, second = _name(draft.done or draft.item, "call_id"), _name(item, "call_id")
    return bool(first and second and first != second)


def _pair(listed: list[Any], drafts: list[Draft]) -> dict[int, int]:
    """For each listed item that was also streamed, the position of its draft: by call id, by id, then by order."""
    twins: dict[int, int] = {}
    for field in ("call_id", "id", "type"):
        free: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
        taken = set(twins.values())
        for position, draft in enumerate(drafts):
            item = draft.done or draft.item
            if position not in taken and _name(item, field):
                free[_name(item, "type"), item[field]].append(position)
        for position, item in enumerate(listed):
            if position not in twins and (candidates := free.get((_name(item, "type"), _name(item, field)))):
                twins[position] = candidates.popleft()
    return twins


def _settled(listed: Json, draft: Draft, status: str) -> Json:
    streamed = draft.json()
    if draft.done is None:
        streamed["status"] = "completed" if status == "completed" else "incomplete"
    item: Json = filled(listed, streamed) if listed else streamed
    if draft.done and draft.done.get("encrypted_content"):
        # The terminal event can carry other ciphertext. The copy to replay is the one that closed the item.
        item |= {field: draft.done[field] for field in ("id", "encrypted_content") if field in draft.done}
    return item
