"""Writes values and expressions as Python source. Every text from a schema or an overlay goes through here.

The output is ASCII, because what `repr` leaves unescaped depends on the Python version.
"""

from __future__ import annotations

import textwrap
from dataclasses import dataclass, replace
from typing import Any

WIDTH = 120


@dataclass(frozen=True)
class Group:
    """Items between brackets, which go on lines of their own when they do not fit on one."""

    opening: str
    items: tuple[Code, ...]
    closing: str = ""
    """Empty for a union, which has brackets only when it is broken."""


Code = str | Group


def string(text: str) -> str:
    """A string literal."""
    return '"' + _escaped(text).replace('"', '\\"') + '"'


def literal(value: Any) -> Code:
    """A literal for JSON data."""
    if isinstance(value, dict):
        return Group("{", tuple(after(f"{string(key)}: ", literal(one)) for key, one in value.items()), "}")
    if isinstance(value, list | tuple):
        return Group("[", tuple(map(literal, value)), "]")
    return string(value) if isinstance(value, str) else repr(value)


def docstring(text: str, indent: int = 0) -> str:
    """A docstring, as one paragraph."""
    body = _escaped(" ".join(text.split())).replace('""', '\\"\\"')
    if body.endswith('"'):
        body += " "
    margin = " " * indent
    if len(whole := f'{margin}"""{body}"""') <= WIDTH:
        return whole
    lines = textwrap.wrap(body, WIDTH - indent - 3, break_long_words=False, break_on_hyphens=False)
    return f'{margin}"""' + f"\n{margin}".join([*lines, '"""'])


def after(prefix: str, code: Code) -> Code:
    """Code with something before it on its first line."""
    return prefix + code if isinstance(code, str) else replace(code, opening=prefix + code.opening)


def flat(code: Code) -> str:
    """Code on one line."""
    return code if isinstance(code, str) else code.opening + _joined(code) + code.closing


def lay_out(code: Code, indent: int = 0, suffix: str = "") -> str:
    """Code on as few lines as keep it within the width."""
    margin = " " * indent
    if len(whole := margin + flat(code) + suffix) <= WIDTH or isinstance(code, str):
        return whole
    if len(inner := f"{margin}    {_joined(code)}") > WIDTH or (code.closing == "}" and len(code.items) > 1):
        if code.closing:
            comma = "" if code.closing == "]" and len(code.items) == 1 else ","
            lines = [lay_out(item, indent + 4, comma) for item in code.items]
        else:
            lines = [lay_out(after("| " * bool(index), item), indent + 4) for index, item in enumerate(code.items)]
        inner = "\n".join(lines)
    return f"{margin}{code.opening}{'' if code.closing else '('}\n{inner}\n{margin}{code.closing or ')'}{suffix}"


def _joined(group: Group) -> str:
    return (", " if group.closing else " | ").join(map(flat, group.items))


def _escaped(text: str) -> str:
    return text.encode("unicode_escape").decode("ascii")
