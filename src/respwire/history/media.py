"""Finds the media type of an attachment, in the same way on every machine."""

import functools
import re
from pathlib import PurePath

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "application/pdf": rb"%PDF-",
}
_OFFICE = "application/vnd.openxmlformats-officedocument"
_MISSING_FROM_PYTHON = {
    ".docx": f"{_OFFICE}.wordprocessingml.document",
    ".xlsx": f"{_OFFICE}.spreadsheetml.sheet",
    ".pptx": f"{_OFFICE}.presentationml.presentation",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".rtf": "application/rtf",
    ".md": "text/markdown",
    ".webp": "image/webp",
}


def media_type_of(data: bytes, name: str | None) -> str | None:
    """Go by the first bytes, which vendors check and a name can belie; then by the name; then take text as text."""
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            return media_type
    if by_name := _types_by_suffix().get(PurePath(name or "").suffix.lower()):
        return by_name
    return "text/plain" if name and b"\0" not in data else None


def suffix_of(media_type: str) -> str:
    """The usual end of a file's name, or nothing."""
    return next((suffix for suffix, known in _types_by_suffix().items() if known == media_type), "")


@functools.cache
def _types_by_suffix() -> dict[str, str]:
    import mimetypes

    # Python's own table, since a system's may call a .csv a spreadsheet or a .ts a video.
    return {".txt": "text/plain", **mimetypes.MimeTypes().types_map[True], **_MISSING_FROM_PYTHON}
