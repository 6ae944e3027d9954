"""Follows a call's arguments as they arrive, to tell whole JSON from JSON that stops short."""

import re

from respwire.chat.values import join_text

_MARKS = re.compile(r'\\.?|["{}\[\]]', re.DOTALL)


class Arguments:
    """JSON text in pieces. Each piece is scanned at most once, however often the state is asked for."""

    def __init__(self, text: str = "") -> None:
        self._pieces = [text]
        self.size = len(text)
        self._scanned = 0
        self._depth = 0
        self._in_string = False
        self._in_escape = False

    def add(self, text: str) -> None:
        self._pieces.append(text)
        self.size += len(text)

    def text(self) -> str:
        return join_text(self._pieces)

    def is_open(self) -> bool:
        """Whether a string or a bracket has yet to be closed."""
        if fresh := "".join(self._pieces[self._scanned :]):
            self._scan(fresh)
        self._scanned = len(self._pieces)
        return self._in_string or self._depth > 0

    def is_whole(self) -> bool:
        return self.size > 0 and not self.is_open()

    def _scan(self, text: str) -> None:
        marks = _MARKS.findall(text, 1 if self._in_escape else 0)
        self._in_escape = marks[-1:] == ["\\"]
        for mark in marks:
            if mark == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += (mark in "{[") - (mark in "}]")
