"""The names that have a fixed form, and help with one that is not known."""

import re
from collections.abc import Iterable

HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")

CALL_OPTIONS = ("timeout", "session_id", "extra_body", "extra_headers")
"""The keywords of a call that are not parameters of its request."""


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence to append to a message, naming the nearest of the known names. Empty if there are none."""
    from difflib import get_close_matches

    given, names = str(name)[:100], sorted(known)
    if close := get_close_matches(given, names, n=1):
        return f" Did you mean {close[0]!r}?"
    if len(names) > 12:
        return f" The nearest name is {get_close_matches(given, names, n=1, cutoff=0)[0]!r}."
    return f" Choose from: {', '.join(names)}." if names else ""
