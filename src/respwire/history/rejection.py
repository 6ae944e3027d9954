"""Recognises a vendor's refusal of replayed reasoning."""

import re

from respwire.errors import Error

_SIGNS = re.compile(
    r"encrypted[ _]content"
    r"|could not decrypt"
    r"|thought[ _]signature"
    r"|invalid .?signature.? in .?thinking"
    r"|without its required ('reasoning'|following) item"
    r"|items are not persisted",
    re.IGNORECASE,
)


def rejects_reasoning(error: Error) -> bool:
    """Whether the request could succeed without the reasoning of earlier turns, as after a change of account."""
    return error.kind in ("bad_request", "not_found", "failed") and bool(
        _SIGNS.search(f"{error.code} {error.param} {error.message}")
    )
