"""Keeps names and values from breaking out of their place in a request's headers."""

from collections.abc import Mapping
from urllib.parse import quote

from respwire.errors import ConfigError
from respwire.settings.names import HEADER_NAME
from respwire.settings.template import fill

_FRAMING = ("content-length", "transfer-encoding")
_PRINTABLE = "".join(map(chr, range(32, 127)))


def checked_headers(headers: object, option: str) -> dict[str, str]:
    """The caller's headers, with their names in lower case."""
    if not isinstance(headers, Mapping):
        raise ConfigError(f"{option} must be a mapping of names to strings, not {type(headers).__name__}.")
    checked = {}
    for name, value in headers.items():
        if not (isinstance(name, str) and HEADER_NAME.fullmatch(name)):
            raise ConfigError(f"{option} has a name that a header cannot have.")
        if name.lower() in _FRAMING:
            raise ConfigError(f"{option} cannot set {name}: the client frames the request.")
        if not (isinstance(value, str) and value.isascii() and value.isprintable()):
            raise ConfigError(f"The value of {name} in {option} must be a string of printable ASCII, on one line.")
        checked[name.lower()] = value.strip()
    return checked


def filled_headers(templates: Mapping[str, str], values: Mapping[str, str | None]) -> dict[str, str]:
    """An overlay's headers. One with an unset placeholder is left out, and non-ASCII text is percent-encoded."""
    headers = {}
    for name, template in templates.items():
        if value := fill(template, values):
            if not value.isprintable():
                raise ConfigError(f"The value for the {name} header holds a line break or another control character.")
            headers[name.lower()] = (value if value.isascii() else quote(value, _PRINTABLE)).strip()
    return headers
