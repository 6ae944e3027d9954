"""A request that is ready to be sent, any number of times."""

from collections.abc import Mapping
from math import isfinite
from typing import Any

import msgspec

from respwire.errors import ConfigError
from respwire.settings.endpoint import Endpoint

_encode = msgspec.json.Encoder().encode


class Request(msgspec.Struct):
    method: str
    url: str
    headers: dict[str, str]
    """All but the key, which is added for each attempt."""
    content: bytes | None
    body: Mapping[str, Any]
    endpoint: Endpoint
    model: str | None
    timeout: float
    runs_model: bool

    def __repr__(self) -> str:
        return f"<Request {self.method} {self.url.partition('?')[0]}>"


def encode_body(body: Mapping[str, Any]) -> bytes:
    for name, value in body.items():
        if type(value) is float and not isfinite(value):
            raise ConfigError(f"{name} must be a finite number.", param=name)
    try:
        return _encode(body)
    except UnicodeEncodeError:
        # The cause is left out because it holds the user's text.
        problem = "a text in it has half a surrogate pair, which is not valid Unicode"
    except (TypeError, ValueError, RecursionError) as error:
        problem = str(error)
    raise ConfigError(f"The request cannot be written as JSON: {problem}.")
