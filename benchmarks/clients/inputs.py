"""What both modules of features send."""

from functools import cache

import pydantic

from benchmarks.clients import MODEL
from benchmarks.traffic import QUESTION

ASK = {"model": MODEL, "input": QUESTION}


class River(pydantic.BaseModel):
    name: str
    length: int
    navigable: bool
    towns: list[str]


class Rivers(pydantic.BaseModel):
    rivers: list[River]


@cache
def document(megabytes):
    return b"%PDF-1.7".ljust(megabytes * 10**6)


def deltas(events):
    return [event.delta for event in events if event.type.endswith(".delta")]
