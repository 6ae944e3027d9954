"""Refuses attachments of a media type that the vendor cannot take."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from respwire.errors import ConfigError

_SOURCES = {"input_image": "image_url", "input_file": "file_data"}
_DATA_URL = re.compile(r"data:([\w.+-]{1,100}/[\w.+-]{1,100})[;,]")


def check_media(items: Sequence[Any], patterns: tuple[str, ...]) -> None:
    """Check the parts of messages and tool outputs. The type of a link or a file id is not known here, so it passes."""
    for item in items:
        parts = item.get("content") or item.get("output") if isinstance(item, dict) else None
        if not isinstance(parts, (list, tuple)):
            continue
        for part in parts:
            if isinstance(part, dict) and (field := _SOURCES.get(str(part.get("type")))):
                _check_source(part.get(field), patterns)


def _check_source(source: Any, patterns: tuple[str, ...]) -> None:
    if isinstance(source, str) and (url := _DATA_URL.match(source)):
        media_type = url[1].lower()
        if not any(fnmatchcase(media_type, pattern) for pattern in patterns):
            taken = ", ".join(patterns) or "none"
            raise ConfigError(
                f"This vendor takes no attachment of type {media_type}. It takes: {taken}.", param="input"
            )
