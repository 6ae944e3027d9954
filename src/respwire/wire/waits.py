"""Reads how long a vendor wants the client to wait, from headers and from an error's text."""

import math
import re
import time
from collections.abc import Iterable, Mapping

from respwire.settings.replies import Allowance

USUAL_ALLOWANCES = tuple(
    Allowance(f"x-ratelimit-remaining{name}", f"x-ratelimit-reset{name}") for name in ("-requests", "-tokens", "")
)

_SECONDS_IN = {"ms": 0.001, "mi": 60, "m": 60, "s": 1, "se": 1, "h": 3600, "ho": 3600, "d": 86400, "da": 86400}
_PIECE = r"(\d{1,12}(?:\.\d{1,30})?) ?(milliseconds?|seconds?|secs?|minutes?|mins?|hours?|days?|ms|[smhd])(?![a-z]) ?"
_IN_TEXT = rf"(?:try again|retry) (?:in|after) (?:about )?((?:{_PIECE}){{1,4}})"


def asked_in_headers(headers: Mapping[str, str]) -> float | None:
    """The wait in `retry-after-ms` or `retry-after`."""
    if milliseconds := _positive(_number(headers.get("retry-after-ms"))):
        return milliseconds / 1000
    after = headers.get("retry-after")
    if after is None:
        return None
    seconds = _number(after)
    if seconds is None and (moment := _http_date(after)) is not None:
        seconds = moment - time.time()
    return _positive(seconds)


def until_allowance(headers: Mapping[str, str], allowances: Iterable[Allowance], *, refused: bool) -> float | None:
    """The wait until every spent allowance has more. After a refusal, one that gives no remainder counts as spent."""
    longest = 0.0
    for allowance in allowances:
        if reset := headers.get(allowance.reset):
            remaining = _number(headers.get(allowance.remaining))
            if refused if remaining is None else remaining <= 0:
                longest = max(longest, _until_reset(reset, allowance.unit) or 0)
    return longest or None


def asked_in_text(message: str) -> float | None:
    """The wait in a sentence such as "Try again in 1.5s"."""
    match = re.search(_IN_TEXT, message.lower())
    return _positive(_duration(match[1])) if match else None


def _until_reset(reset: str, unit: str) -> float | None:
    number = _number(reset)
    if number is None:
        return _duration(reset)
    if unit == "epoch_ms" or (unit == "auto" and number > 1e12):
        return number / 1000 - time.time()
    if unit == "epoch_s" or (unit == "auto" and number > 1e9):
        return number - time.time()
    return number


def _duration(text: str) -> float:
    pieces = re.findall(_PIECE, text)
    return sum(float(count) * _SECONDS_IN["ms" if "milli" in unit else unit[:2]] for count, unit in pieces)


def _http_date(text: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    try:
        parsed = parsedate_tz(text)
        return mktime_tz(parsed) if parsed else None
    except (ValueError, OverflowError):
        return None


def _number(text: str | None) -> float | None:
    try:
        number = float(text or "")
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _positive(seconds: float | None) -> float | None:
    return seconds if seconds and seconds > 0 else None
