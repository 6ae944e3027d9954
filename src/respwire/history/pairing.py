"""Pairs tool calls with their outputs. A call id can repeat, so items are told apart by their index."""

import msgspec

from respwire.errors import ConfigError
from respwire.history.turn import Item, Turn, is_cut_off, kind

CALLS = ("function_call", "custom_tool_call")
OUTPUTS = ("function_call_output", "custom_tool_call_output")


class PendingCall(msgspec.Struct, frozen=True):
    """A tool call that has no output yet."""

    call_id: str
    name: str
    arguments: str
    """JSON text, or the free text of a custom tool."""

    def __repr__(self) -> str:
        return f"PendingCall(call_id={self.call_id!r}, name={self.name!r})"


class Pairing(msgspec.Struct, frozen=True):
    """Where the calls of a history stand."""

    count: int = 0
    """The number of items seen."""
    unanswered: dict[int, Item] = {}
    """The calls that can still take an output, by index."""
    cut: frozenset[int] = frozenset()
    """The items that were cut off, and the outputs given to them."""
    unfinished: frozenset[int] = frozenset()
    """The calls of unfinished replies, which the caller is free to leave unanswered."""

    def after(self, turn: Turn) -> "Pairing":
        """The state once the turn is added. Refuses an output that no call is waiting for."""
        unanswered, cut, unfinished = dict(self.unanswered), self.cut, self.unfinished
        if turn.origin is not None:
            # The model has moved on, and may use their ids again.
            unanswered = {index: call for index, call in unanswered.items() if index not in unfinished}
            cut = self.unsendable if len(unanswered) < len(self.unanswered) else cut
        for index, item in enumerate(turn.items, self.count):
            if not turn.finished and is_cut_off(item):
                cut |= {index}
            if kind(item) in CALLS:
                unanswered[index] = item
                if not turn.finished:
                    unfinished |= {index}
            elif kind(item) in OUTPUTS:
                answered = find_call(unanswered, item.get("call_id"))
                if answered is not None:
                    del unanswered[answered]
                    if answered in cut:
                        cut |= {index}
                elif turn.origin is None:
                    raise ConfigError(f"No call with the id {item.get('call_id')!r} is waiting for an output.")
        return Pairing(self.count + len(turn.items), unanswered, cut, unfinished)

    @property
    def unsendable(self) -> frozenset[int]:
        """The items that a vendor would refuse because their reply was unfinished."""
        return self.cut | self.unfinished.intersection(self.unanswered)

    @property
    def pending(self) -> list[PendingCall]:
        """The whole calls that have no output yet."""
        return [
            PendingCall(call.get("call_id", ""), call.get("name", ""), call.get("arguments") or call.get("input", ""))
            for index, call in self.unanswered.items()
            if index not in self.cut
        ]

    def require_outputs(self) -> None:
        """Refuse to go on while a call lacks its output, as the vendor would."""
        missing = [
            f"{call.get('name')} ({call.get('call_id')})"
            for index, call in self.unanswered.items()
            if index not in self.unfinished and not call.get("async")
        ]
        if missing:
            raise ConfigError(f"The history has calls with no output: {', '.join(missing)}; use add_tool_output().")


def find_call(unanswered: dict[int, Item], call_id: object) -> int | None:
    """The index of the first call that waits under this id."""
    return next((index for index, call in unanswered.items() if call.get("call_id") == call_id), None)
