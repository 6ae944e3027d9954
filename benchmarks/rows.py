"""The work that is measured. To add some: a `Row` here, its reply in `traffic`, and its method in `clients`."""

from dataclasses import dataclass
from typing import Any, Literal

from benchmarks import traffic


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    method: str
    """What is called on a client, with `argument`. A client that lacks it is left out of the row."""
    reply: str
    """A key of `traffic.REPLIES`."""
    size: int
    """The length that the method's result must have: characters, deltas or vectors."""
    argument: Any = traffic.QUESTION
    concurrency: int = 1
    table: Literal["main", "scaling"] = "main"
    cold: bool = False
    """Whether the figure is the wall time of a new process, and not the CPU time of a warm one."""
    target: float | None = None
    fast_target: float | None = None
    """How many times less than the official SDK respwire is to spend, by default and with `fast=True`."""

    @property
    def paced(self) -> bool:
        return self.reply == "paced"


_ANSWER = len(traffic.ANSWER)

ROWS = {
    row.name: row
    for row in (
        Row("call", "Small call", "call", "answer", _ANSWER, target=2),
        Row("history", "Call with 180 items of history", "call", "answer", _ANSWER, traffic.history(180), target=10),
        Row("burst", "Stream of 1,500 deltas, together", "stream", "long", 1500, target=2),
        Row("paced", "Stream of 300 deltas, 1 ms apart", "stream", "paced", 300, target=1.5),
        Row(
            "many-burst",
            "200 streams of 60 deltas, together",
            "stream",
            "short",
            60,
            concurrency=200,
            target=2.5,
            fast_target=6,
        ),
        Row(
            "many-paced",
            "50 streams of 300 deltas, 1 ms apart",
            "stream",
            "paced",
            300,
            concurrency=50,
            target=1.5,
            fast_target=2,
        ),
        Row("embeddings", "400 embeddings of 1,536", "embed", "vectors", 400, traffic.texts(400), target=5),
        Row("start", "Process start to first reply", "call", "answer", _ANSWER, cold=True, target=3),
        *(
            Row(f"scale-{count}", f"{count:,} streams", "stream", "short", 60, concurrency=count, table="scaling")
            for count in (10, 100, 1000)
        ),
    )
}
