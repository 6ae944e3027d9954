"""The order of the probe's questions."""

from respwire.errors import NotFoundError, ServerError
from respwire.probe.behaviour import try_previous_response, try_schema, try_streaming
from respwire.probe.bench import Bench, UndecidedError
from respwire.probe.finding import Finding
from respwire.probe.limit import try_cut_off
from respwire.probe.opening import open_wire
from respwire.probe.parameters import try_parameters
from respwire.probe.usage import read_usage
from respwire.settings import Wire


def survey(bench: Bench) -> None:
    """Fill `bench.findings`. Raises if they could not be trusted."""
    try:
        wires = _open_wires(bench)
        for bench.wire in wires:
            _examine(bench)
        # A server that has begun to refuse everything would otherwise be drafted as one with many quirks.
        bench.wire, bench.reserved = wires[0], 0
        bench.answer({})
    except UndecidedError as why:
        raise ServerError(f"The probe stopped, and wrote no draft. {why}") from None


def _open_wires(bench: Bench) -> list[Wire]:
    """The wires that answer, the preferred one first."""
    no_responses = open_wire(bench)
    bench.wire = "chat"
    if no_responses is None:
        with bench.question("wire"):
            if not (no_chat := open_wire(bench)):
                return ["responses", "chat"]
            bench.note("wire", f"It does not answer: {no_chat.words}", {"path": None})
        return ["responses"]
    if no_chat := open_wire(bench):
        raise NotFoundError(
            "Neither wire answers. Check the model's name, and the base URL, which often ends in /v1.\n"
            f"  /responses: {no_responses.words}\n  /chat/completions: {no_chat.words}"
        )
    chat_only = {"wire": "chat", "responses": {"path": None}}
    bench.add(Finding("responses", "wire", f"/responses does not answer: {no_responses.words}", chat_only))
    return ["chat"]


def _examine(bench: Bench) -> None:
    try_parameters(bench)
    questions = {"stream": try_streaming, "cut-off": try_cut_off, "schema": try_schema}
    if bench.wire == "responses":
        questions["previous_response_id"] = try_previous_response
    for topic, settle in questions.items():
        with bench.question(topic):
            settle(bench)
    read_usage(bench)
