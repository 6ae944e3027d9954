"""Joins the items that a terminal event lists with those that were streamed, so that none is lost or doubled."""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

from respwire.wire.draft import Draft, filled, string
from respwire.wire.json import Json


def reconcile(listed: list[Any], drafts: list[Draft], status: str) -> list[Any]:
    """The listed items, with the items and fields that only the earlier events had."""
    streamed = [_closed(draft, status) for draft in drafts]
    twins = _pair(listed, streamed)
    settled = [_settled(item, streamed[twins[at]]) if at in twins else item for at, item in enumerate(listed)]
    paired = set(twins.values())
    unlisted = {at: item for at, item in enumerate(streamed) if at not in paired}
    waiting = deque(_without_repeats(unlisted, settled) if unlisted else ())
    output = []
    for at, item in enumerate(settled):
        while waiting and waiting[0] < twins.get(at, 0):
            output.append(unlisted[waiting.popleft()])
        output.append(item)
    return output + [unlisted[at] for at in waiting]


def _closed(draft: Draft, status: str) -> Json:
    item = draft.json()
    if draft.done is None:
        item["status"] = "completed" if status == "completed" else "incomplete"
    return item


def _pair(listed: list[Any], streamed: list[Json]) -> dict[int, int]:
    """For each listed item that was also streamed, its position there: by call id, by text, by id, then by order."""
    twins: dict[int, int] = {}
    for mark in _MARKS:
        if len(twins) == len(listed):
            break
        free: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
        taken = set(twins.values())
        for at, item in enumerate(streamed):
            if at not in taken and (value := mark(item)):
                free[string(item, "type"), value].append(at)
        for at, item in enumerate(listed):
            if at not in twins and (candidates := free.get((string(item, "type"), mark(item)))):
                twins[at] = candidates.popleft()
    return twins


def _settled(listed: Json, streamed: Json) -> Json:
    item: Json = filled(listed, streamed)
    if streamed.get("encrypted_content"):
        # The terminal event can carry other ciphertext. The copy to replay is the one that closed the item.
        item |= {field: streamed[field] for field in ("id", "encrypted_content") if field in streamed}
    return item


def _without_repeats(unlisted: dict[int, Json], listed: list[Any]) -> list[int]:
    """The positions of the streamed items that say more than the list. Gateways merge messages and repeat calls."""
    calls = {string(item, "call_id") for item in listed if string(item, "type") == "function_call"}
    answer = _answer(listed)
    repeats_answer = bool(answer) and _answer(list(unlisted.values())) in answer

    def is_repeat(item: Json) -> bool:
        if item.get("type") == "function_call" and calls:
            return not item.get("call_id") or string(item, "call_id") in calls
        return item.get("type") == "message" and repeats_answer

    return [at for at, item in unlisted.items() if not is_repeat(item)]


def _answer(items: list[Any]) -> str:
    contents = [item.get("content") for item in items if string(item, "type") == "message"]
    parts = [part for content in contents if isinstance(content, list) for part in content]
    return "".join(string(part, "text") or string(part, "refusal") for part in parts)


_MARKS: tuple[Callable[[Any], str], ...] = (
    lambda item: string(item, "call_id"),
    lambda item: _answer([item]),
    lambda item: string(item, "id"),
    lambda item: string(item, "type"),
)
