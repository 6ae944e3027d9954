"""The calls that send input to a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from respwire.calls.fetch import fetch
from respwire.calls.flow import Flow
from respwire.calls.plan import plan_creation, shape_input
from respwire.calls.stored import decoding, responses_endpoint
from respwire.errors import ConfigError
from respwire.reply import Compaction, Response, Source
from respwire.session import Request, Session, take_options
from respwire.shaping import apply_rules
from respwire_types import TokenCount

if TYPE_CHECKING:
    from respwire.transport.websocket import Socket


async def create(session: Session, params: dict[str, Any]) -> Response:
    return await Flow(session, plan_creation(session, params, streaming=False), streaming=False).gather()


async def count_tokens(session: Session, params: dict[str, Any]) -> TokenCount:
    request, _ = _request(session, "CountTokens", "/input_tokens", params)
    return await fetch(session, request, decoding(session, TokenCount, "input_tokens"))


async def compact(session: Session, params: dict[str, Any]) -> Compaction:
    request, source = _request(session, "CompactResponse", "/compact", params)
    decode = decoding(session, Compaction, "output")

    def read(body: bytes, request_id: str | None) -> Compaction:
        compaction = decode(body, request_id)
        source.raw, source.request_id = body, request_id
        compaction._source = source
        return compaction

    return await fetch(session, request, read)


def open_socket(session: Session) -> Socket:
    responses_endpoint(session)
    try:
        from respwire.transport.websocket import Socket
    except ImportError as error:
        raise ConfigError('WebSocket mode needs an extra: pip install "respwire[websocket]".') from error
    return Socket(session.transport)


def _request(session: Session, root: str, suffix: str, params: dict[str, Any]) -> tuple[Request, Source]:
    options = take_options(params)
    model = params.get("model")
    responses_endpoint(session, model)
    endpoint, source = shape_input(session, root, params, options)
    accepted = session.vendor.parameters(root)
    if "include" not in accepted:
        params.pop("include", None)  # A History asks for encrypted reasoning.
    apply_rules(params, endpoint, only=accepted)
    return session.prepare("POST", endpoint, model=model, body=params, options=options, suffix=suffix), source
