"""Texts with `{name}` placeholders. Any other brace is plain text, and a value is never read as a template."""

import re
from collections.abc import Mapping

_PLACEHOLDER = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)\}")


def placeholders(template: str) -> list[str]:
    """The names that the template asks for, each once, in order."""
    return list(dict.fromkeys(_PLACEHOLDER.findall(template)))


def fill(template: str, values: Mapping[str, str | None]) -> str | None:
    """The template with its placeholders filled, or `None` while one is unset or empty."""
    pieces = _PLACEHOLDER.split(template)
    for index in range(1, len(pieces), 2):
        value = values.get(pieces[index])
        if not value:
            return None
        pieces[index] = value
    return "".join(pieces)
