"""The options of one call, which are not parameters on the wire."""

from collections.abc import Mapping
from typing import Any

import msgspec

from respwire.errors import ConfigError
from respwire.session.headers import checked_headers


class Options(msgspec.Struct, frozen=True):
    timeout: float | None = None
    session_id: str | None = None
    extra_body: Mapping[str, Any] | None = None
    extra_headers: dict[str, str] | None = None


NO_OPTIONS = Options()
_NAMES = frozenset(Options.__struct_fields__)


def take_options(params: dict[str, Any]) -> Options:
    """Remove the call options from `params`, and the parameters that are `None`, which means "not given"."""
    for name in [name for name, value in params.items() if value is None]:
        del params[name]
    check_model(params.get("model"))
    if _NAMES.isdisjoint(params):
        return NO_OPTIONS
    timeout, session_id, body, headers = (params.pop(name, None) for name in Options.__struct_fields__)
    if not isinstance(session_id, str | None):
        raise ConfigError(f"session_id must be a string, not {type(session_id).__name__}.")
    if not isinstance(body, Mapping | None):
        raise ConfigError(f"extra_body must be a mapping, not {type(body).__name__}.")
    return Options(
        None if timeout is None else checked_seconds(timeout, "timeout"),
        session_id,
        body,
        None if headers is None else checked_headers(headers, "extra_headers"),
    )


def check_model(model: object) -> None:
    if not (model is None or isinstance(model, str)):
        raise ConfigError(f"model must be a string, not {type(model).__name__}.", param="model")


def checked_seconds(seconds: object, option: str) -> float:
    if isinstance(seconds, bool) or not isinstance(seconds, int | float) or not seconds > 0:
        raise ConfigError(f"{option} must be a positive number of seconds.")
    # Sockets and locks refuse an infinite time-out, and some count milliseconds in 32 bits.
    return float(min(seconds, 2_000_000))
