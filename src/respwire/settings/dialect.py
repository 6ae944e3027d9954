"""The subset of JSON Schema that a vendor enforces in strict mode. The defaults are the plain protocol's."""

from typing import Literal

from respwire.settings.group import Group


class SchemaLimits(Group, frozen=True):
    """The largest schema that the vendor takes."""

    properties: int = 5000
    """Object properties, in all."""
    depth: int = 10
    """Levels of objects within objects."""
    enum_values: int = 1000
    """Enum values, in all."""
    characters: int = 120_000
    """The length of all property names, definition names, and enum and const values."""
    long_enum_characters: int = 15_000
    """The length of the values of one enum that has more than 250."""


class Dialect(Group, frozen=True):
    """How a type becomes a schema for this vendor."""

    mode: Literal["strict", "optional", "none"] = "strict"
    """`strict` requires every property; `optional` lets one be absent; `none` uses JSON mode and the instructions."""
    strip: tuple[str, ...] = ()
    """Keywords that the vendor lacks, beyond those that the plain protocol lacks. They are checked on return."""
    formats: tuple[str, ...] = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
    """The string formats that the vendor knows."""
    recursion: bool = True
    """Whether a schema may refer to itself."""
    limits: SchemaLimits = SchemaLimits()
    """The largest schema that the vendor takes."""
