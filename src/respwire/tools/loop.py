"""The tool loop: ask the model, run what it calls, and ask again until it answers."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from respwire.calls.answer import finished_text
from respwire.calls.plan import plain_list
from respwire.calls.responses import create
from respwire.errors import ConfigError, TruncatedError
from respwire.history import History
from respwire.reply import Response
from respwire.session import Session
from respwire.settings.dialect import Dialect
from respwire.structured.parsing import hides_cutoff
from respwire.tokens import Tokens
from respwire.tools.function import Tool
from respwire.tools.turn import Call, answer


@dataclass
class ToolRun:
    """How far a run got. Any exception that ends one has it as `.tool_run`."""

    history: History
    """The conversation so far. Given to `run` again, it goes on from the calls that have no output."""
    response: Response | None = field(default=None, repr=False)
    """The last reply."""
    tokens: Tokens | None = None
    """The tokens of all turns."""


class MaxTurnsError(TruncatedError):
    """The model was still calling tools after `max_turns` requests. Its last calls were not run."""

    tool_run: ToolRun


async def run(
    session: Session,
    params: dict[str, Any],
    *,
    tools: Iterable[Any],
    max_turns: int,
    on_tool_error: Literal["raise", "report"],
) -> Response:
    if type(max_turns) is not int or max_turns < 1:
        raise ConfigError("max_turns must be a positive integer.", param="max_turns")
    if on_tool_error not in ("raise", "report"):
        raise ConfigError('on_tool_error must be "raise" or "report".', param="on_tool_error")
    endpoint = session.generation(params.get("model"))
    concurrently, report = session.transport.asynchronous, on_tool_error == "report"
    functions, definitions = _toolbox(tools, endpoint.schema, concurrently)
    params = params | {"tools": definitions}
    history = _history(params)
    progress = ToolRun(history)
    calls = [Call(call.call_id, call.name, call.arguments, functions) for call in history.pending_calls]
    try:
        for _ in range(max_turns):
            if calls:
                count = len(history)
                await answer(calls, history, concurrently=concurrently, report=report)
                _continue(params, progress, count)
            reply = progress.response = await create(session, params)
            if reply.tokens:
                progress.tokens = reply.tokens + (progress.tokens or Tokens())
            finished_text(reply)
            calls = [Call(call.call_id, call.name, call.arguments, functions) for call in reply.function_calls]
            if any(call.status == "incomplete" for call in reply.function_calls) or (
                any(call.unfinished for call in calls) and hides_cutoff(reply, endpoint, params)
            ):
                raise TruncatedError("A tool call was cut off.", request_id=reply.request_id, response=reply)
            history.add(reply)
            if not calls:
                reply.tokens = progress.tokens
                return reply
        message = f"The model was still calling tools after max_turns={max_turns}. Raise max_turns to let it go on."
        raise MaxTurnsError(message, code="max_turns", request_id=reply.request_id, response=reply)
    except BaseException as error:
        vars(error)["tool_run"] = progress  # Also for an exception whose class is frozen.
        raise


def _toolbox(tools: Iterable[Any], dialect: Dialect, asynchronous: bool) -> tuple[dict[str, Tool], list[Any]]:
    if isinstance(tools, str | Mapping) or not isinstance(tools, Iterable):
        raise ConfigError(f"tools must be a list, not {type(tools).__name__}.", param="tools")
    functions: dict[str, Tool] = {}
    definitions = []
    for given in tools:
        if isinstance(given, Mapping):
            if given.get("type") in ("function", "custom"):
                raise ConfigError(f"run() cannot call the dict `{given.get('name')}`: pass a function.", param="tools")
            definitions.append(given)
            continue
        tool = Tool(given, dialect)
        if functions.setdefault(tool.name, tool) is not tool:
            raise ConfigError(f"Two tools are named `{tool.name}`.", param="tools")
        if tool.is_async and not asynchronous and _inside_event_loop():
            raise ConfigError(f"`{tool.name}` is async and an event loop is running: use AsyncClient.", param="tools")
        definitions.append(tool.definition)
    return functions, definitions


def _inside_event_loop() -> bool:
    return "asyncio" in sys.modules and sys.modules["asyncio"]._get_running_loop() is not None


def _history(params: dict[str, Any]) -> History:
    """The history that the run adds to. It is also the input, unless the vendor keeps the conversation."""
    given = params.get("input")
    if isinstance(given, History):
        return given
    items = [{"type": "message", "role": "user", "content": given}] if isinstance(given, str) else given
    if params.get("previous_response_id") or params.get("conversation"):
        params["input"] = plain_list(items or (), "input")
        return History()
    history = History(items or ())
    if items:
        params["input"] = history
    return history


def _continue(params: dict[str, Any], progress: ToolRun, answered_from: int) -> None:
    """Change the parameters for the request that brings a turn's outputs."""
    choice = params.get("tool_choice")
    # A choice that forces a call would force one for ever.
    if isinstance(choice, Mapping) and choice.get("type") == "allowed_tools":
        params["tool_choice"] = {**choice, "mode": "auto"}
    elif choice not in ("auto", "none"):
        params.pop("tool_choice", None)
    reply, history = progress.response, progress.history
    if reply is None or not (params.get("previous_response_id") or params.get("conversation")):
        params["input"] = history
        return
    outputs = history.items[answered_from:]
    if params.get("conversation"):
        params["input"] = outputs
    elif params.get("store") is False:
        params["input"] = [*params["input"], *reply.wire_items(), *outputs]
    else:
        params.update(previous_response_id=reply.id, input=outputs)
