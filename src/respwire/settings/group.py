"""The base of every group of settings."""

import msgspec


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Settings that refuse a name they do not know."""
