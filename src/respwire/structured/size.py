"""Holds a schema to the vendor's limits of size."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from respwire.settings.dialect import SchemaLimits
from respwire.structured.faults import unsupported


class Size:
    """Counts what a schema holds, and refuses it at the field that takes it past a limit."""

    def __init__(self, limits: SchemaLimits) -> None:
        self._limits = limits
        self._counts: Counter[str] = Counter()

    def check_depth(self, depth: int, path: str) -> None:
        if depth > self._limits.depth:
            problem = f"nests objects deeper than the vendor's limit of {self._limits.depth} levels"
            raise unsupported(path, problem, "Flatten the type")

    def add_property(self, name: str, path: str) -> None:
        self._add("properties", 1, self._limits.properties, path, "Split the type over several calls")
        self.add_names([name], path)

    def add_values(self, values: list[Any], path: str) -> None:
        way_out = "Use a string, and check it yourself"
        self._add("enum values", len(values), self._limits.enum_values, path, way_out)
        self.add_names(values, path)
        if len(values) > 250 and _length(values) > (limit := self._limits.long_enum_characters):
            raise unsupported(path, f"has over 250 values, with more than {limit} characters in all", way_out)

    def add_names(self, names: Iterable[Any], path: str) -> None:
        self._add("characters of names and values", _length(names), self._limits.characters, path, "Shorten them")

    def _add(self, what: str, count: int, limit: int, path: str, way_out: str) -> None:
        self._counts[what] += count
        if self._counts[what] > limit:
            raise unsupported(path, f"takes the schema past the vendor's limit of {limit} {what}", way_out)


def _length(values: Iterable[Any]) -> int:
    return sum(len(value) for value in values if isinstance(value, str))
