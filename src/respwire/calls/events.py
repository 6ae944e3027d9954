"""Turns the frames of a stream into typed events, and builds the reply from them. It does no I/O."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from respwire.calls.finishing import Finisher
from respwire.errors import StreamCutError
from respwire.limits import MAX_DEPTH
from respwire.reply import Response
from respwire.settings.chat import ChatEndpoint
from respwire.wire import sse
from respwire.wire.accumulator import Accumulator
from respwire.wire.decoding import decode_slowly, decoder
from respwire.wire.json import REFUSED, Json, check_depth, load_object, loads, mend
from respwire.wire.reconcile import reconcile
from respwire.wire.repair import TERMINAL, EventRepair, odd_data
from respwire.wire.texts import DELTAS, ENDINGS, PART_EVENTS
from respwire_types import IncompleteEvent

if TYPE_CHECKING:
    from respwire.chat.stream import ChatStream

_encode = msgspec.json.Encoder().encode
_PROGRESS = ("response.created", "response.queued", "response.in_progress")
_NOT_OUTPUT = ("unknown", "keepalive")
_UNDECODED = (*REFUSED, RecursionError)


class EventReader:
    """Reads the events of one reply."""

    def __init__(self, finisher: Finisher) -> None:
        expected = finisher.expected
        self.finisher = finisher
        self.items = Accumulator()
        self.reply: Response | None = None
        """The whole reply, once the terminal event has come."""
        self.has_output = False
        self.response_id: str | None = None
        self.resumable = False
        """Whether to track `last_sequence`, and skip the events up to `resumed_after`."""
        self.last_sequence: int | None = None
        self.resumed_after: int | None = None
        self.is_closing = False
        """Whether the answer is whole, though the stream has not ended."""
        self._repair: EventRepair | None = None
        self._progress: list[bytes] = []
        self._chat: ChatStream | None = None
        if isinstance(expected.endpoint, ChatEndpoint):
            from respwire.chat import stream

            self._chat = stream.ChatStream(expected.endpoint)

    @cached_property
    def _decode(self) -> Callable[[bytes], Any]:
        # A program that never streams need not build the decoder of all events.
        return decoder(self.finisher.expected.event_type)

    def read(self, frames: Iterable[bytes]) -> Iterator[Any]:
        """The events in SSE frames. Each is taken into the reply only as it is handed out."""
        rewrite = self.finisher.expected.rewrite
        for frame in frames:
            data = sse.data_of(frame)
            if not data.startswith(b"{"):
                data = odd_data(frame)
            if not data or self.reply:
                continue
            if rewrite and data != b"[DONE]":
                data = rewrite(data)
            if self._chat:
                check_depth(data)
                yield from self.read_dicts(self._chat.feed(data))
                self.is_closing = self._chat.is_closing
            elif event := self.take(data, frame):
                yield event

    def read_dicts(self, events: Iterable[Json]) -> Iterator[Any]:
        """The same, for events that we made ourselves."""
        for document in events:
            try:
                data = _encode(document)
            except UnicodeError:
                data = _encode(self._repaired(document, None))
            if event := self.take(data):
                yield event

    def end(self) -> Iterator[Any]:
        """The events that the end of the body brings."""
        if self._chat and not self.reply:
            yield from self.read_dicts(self._chat.finish())

    def take(self, data: bytes, frame: bytes = b"") -> Any:
        """Decode one event's JSON and add it to the reply. `None` is an event that was handed out before."""
        if len(data) > 2 * MAX_DEPTH:
            check_depth(data)
        try:
            event = self._decode(data)
        except _UNDECODED:
            event = None
        if event is None:
            event, data = self._decode_slowly(data, frame)
        if self.resumable and self._is_repeat(event):
            return None
        if place := DELTAS.get(event.type):
            self.items.add_delta(place, event)
        elif handle := _HANDLERS.get(event.type):
            event = handle(self, event, data) or event
        if not self.has_output:
            self.has_output = event.type not in _NOT_OUTPUT and event.type not in _PROGRESS
        return event

    def partial(self) -> Response:
        """The reply so far."""
        return self.reply or self.finisher.built(
            {"status": "in_progress"} | self._head() | {"output": self.items.output()}
        )

    def _decode_slowly(self, data: bytes, frame: bytes) -> tuple[Any, bytes]:
        if data == b"[DONE]":
            raise StreamCutError("The stream ended before its terminal event.")
        document = self._repaired(loads(data), sse.name_of(frame))
        data = _encode(document)
        with suppress(*REFUSED):
            return self._decode(data), data
        return decode_slowly(document, self.finisher.expected.event_type), data

    def _repaired(self, document: Any, name: str | None) -> Json:
        self._repair = self._repair or EventRepair(self.finisher.expected.endpoint.reply.events)
        return self._repair(document, name)

    def _is_repeat(self, event: Any) -> bool:
        number = (
            event.data.get("sequence_number") if event.type == "unknown" else getattr(event, "sequence_number", None)
        )
        if not isinstance(number, int):
            return False
        if self.resumed_after is not None and number <= self.resumed_after:
            return event.type not in ("error", *TERMINAL)
        self.last_sequence = number
        return False

    def _head(self) -> Json:
        """What the events that report progress have said about the response."""
        return {name: value for data in self._progress for name, value in _member(data, "response").items()}

    def _on_progress(self, event: Any, data: bytes) -> None:
        self._progress[1:] = [data]
        self.response_id = event.response.id or self.response_id

    def _on_item_added(self, event: Any, data: bytes) -> None:
        self.items.open_item(_member(data, "item"), event.output_index)

    def _on_item_done(self, event: Any, data: bytes) -> None:
        self.items.close_item(_member(data, "item"), event.output_index)

    def _on_part(self, event: Any, data: bytes) -> None:
        self.items.add_part(event, _member(data, "part"), ended=event.type.endswith(".done"))

    def _on_text_done(self, event: Any, data: bytes) -> None:
        self.items.end_text(ENDINGS[event.type], event)

    def _on_error(self, event: Any, data: bytes) -> None:
        raise self.finisher.fault(loads(data))

    def _on_terminal(self, event: Any, data: bytes) -> Any:
        terminal = load_object(data)
        document = terminal["response"]
        if error := document.get("error") or terminal.get("error"):
            document["error"] = error
        if not (document.get("id") and document.get("model")):
            document = self._head() | {"status": None} | document
        if event.type != "response.completed" or document.get("status") in (None, "queued", "in_progress"):
            document["status"] = "cancelled" if document.get("status") == "cancelled" else TERMINAL[event.type]
        listed = document.get("output")
        document["output"] = reconcile(
            listed if isinstance(listed, list) else [], self.items.ordered(), document["status"]
        )
        raw = _encode(mend(self._chat.completion())) if self._chat else None
        self.reply = event.response = self.finisher.checked(self.finisher.built(document, raw))
        if self.reply.status == "incomplete" and event.type == "response.completed":
            return IncompleteEvent(response=self.reply, sequence_number=event.sequence_number)
        return event


def _member(data: bytes, name: str) -> Json:
    member: Json = load_object(data)[name]
    return member


_HANDLERS: dict[str, Callable[[EventReader, Any, bytes], Any]] = {
    **dict.fromkeys(_PROGRESS, EventReader._on_progress),
    **dict.fromkeys(TERMINAL, EventReader._on_terminal),
    **dict.fromkeys(ENDINGS, EventReader._on_text_done),
    **{f"{name}.{step}": EventReader._on_part for name in PART_EVENTS.values() for step in ("added", "done")},
    "response.output_item.added": EventReader._on_item_added,
    "response.output_item.done": EventReader._on_item_done,
    "error": EventReader._on_error,
}
