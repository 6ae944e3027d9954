"""Runs the calls of one turn, and records their outputs."""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from respwire.errors import ConfigError
from respwire.history import History
from respwire.structured.codec import Unfinished
from respwire.structured.faults import Misfit
from respwire.tools.function import Tool

_NOT_RUN: Any = object()


class Call:
    """One call of the model's. A bad one is answered at once, with an error that the model can act on."""

    def __init__(self, call_id: str, name: str, arguments: str, tools: Mapping[str, Tool]) -> None:
        self.call_id, self.name = call_id, name
        self.output: Any = _NOT_RUN
        self.error: Exception | None = None
        self.unfinished = False
        """Whether the arguments stop before their end."""
        self._ready: Callable[[], object] | None = None
        if name not in tools:
            self.output = f"Error: there is no tool named {name!r}. The tools are: {', '.join(tools)}."
            return
        self._is_async = tools[name].is_async
        try:
            self._ready = tools[name].bind(arguments)
        except Misfit as misfit:
            self.unfinished = isinstance(misfit, Unfinished)
            self.output = f"Error: invalid arguments at {misfit}. Correct them and call the tool again."

    def run_blocking(self) -> None:
        result = self._start()
        if inspect.isawaitable(result):
            import asyncio

            asyncio.run(self._finish(result))
        else:
            self.output = result

    async def run(self) -> None:
        import asyncio

        result = await asyncio.to_thread(self._start) if self._ready and not self._is_async else self._start()
        if inspect.isawaitable(result):
            await self._finish(result)
        else:
            self.output = result

    def _start(self) -> Any:
        try:
            return self._ready() if self._ready else self.output
        except Exception as error:
            self.error = error
            return _NOT_RUN

    async def _finish(self, result: Awaitable[Any]) -> None:
        try:
            self.output = await result
        except Exception as error:
            self.error = error


async def answer(calls: list[Call], history: History, *, concurrently: bool, report: bool) -> None:
    """Add the output of every call that gives one, whatever happens to the others. Then raise the first failure."""
    try:
        if concurrently and len(calls) > 1:
            import asyncio

            async with asyncio.TaskGroup() as group:
                for call in calls:
                    group.create_task(call.run())
        elif concurrently and calls:
            await calls[0].run()
        else:
            for call in calls:
                call.run_blocking()
                if call.error and not report:
                    break
    finally:
        _record(calls, history, report)
    for call in calls:
        if call.error:
            raise call.error


def _record(calls: list[Call], history: History, report: bool) -> None:
    unanswered = set()
    for call in calls:
        if call.error is not None and report:
            call.output, call.error = f"Error: {type(call.error).__name__}: {call.error}", None
        # Where calls share an id, an output would be paired with the earlier one that has none.
        if call.output is _NOT_RUN or call.call_id in unanswered:
            unanswered.add(call.call_id)
            continue
        try:
            history.add_tool_output(call.call_id, call.output)
        except ConfigError as error:
            call.error = ConfigError(f"The result of `{call.name}` cannot be sent. {error}", param="tools")
            unanswered.add(call.call_id)
