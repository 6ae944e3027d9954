"""Finds what a server does with what it accepts: a stream, a schema and an earlier response."""

from contextlib import suppress

import msgspec

from respwire.probe.bench import Bench, Refusal, UndecidedError
from respwire.reply import Response, answer_text
from respwire.wire.json import Json

# Enough for a reasoning model to reach a short answer.
_ROOMY = {"max_output_tokens": 500, "temperature": 0}

# The prompt names none of this, so only the schema can bring it about.
_ONLY_VALUE = {"shade": "ultramarine"}
_SCHEMA = {
    "type": "object",
    "properties": {"shade": {"type": "string", "enum": ["ultramarine"]}},
    "required": ["shade"],
    "additionalProperties": False,
}
_SCHEMA_TASK = {
    "input": "Say hello.",
    "text": {"format": {"type": "json_schema", "name": "probe", "strict": True, "schema": _SCHEMA}},
}

_WORD = "marmalade"
# Much longer than the question that follows it, so that the token count shows whether it was read again.
_TO_REMEMBER = (
    f"Remember this word: {_WORD}. I will ask you for it in my next message, and until then there is nothing else "
    "that you need to do or to explain. For now, just say OK."
)


def try_streaming(bench: Bench) -> None:
    if "stream" in bench.barred:
        return
    refusal = bench.ask({}, stream=True)
    if not isinstance(refusal, Refusal):
        bench.note("stream", "It works, and is not required.")
        return
    remedies: list[Json] = [{"drop": ["stream_options"]}] if bench.wire == "chat" else []
    if not bench.remedied("stream", refusal, {}, [*remedies, {"force": {"stream": False}}], stream=True):
        raise UndecidedError(f"Refused with {refusal.words}, and no setting that was tried helps.")


def try_schema(bench: Bench) -> None:
    failure = _schema_failure(bench, {})
    as_on_chat = {"rename": {"text.format": "response_format"}}
    if failure is None:
        bench.note("schema", "It is enforced.")
    elif bench.wire == "responses" and _schema_failure(bench, as_on_chat) is None:
        bench.note("schema", f"{failure}. As response_format, it is enforced.", as_on_chat)
    else:
        parameter = "response_format" if bench.wire == "chat" else "text.format"
        bench.note("schema", failure, {"schema": {"mode": "none"}, "reject": [f"{parameter}=json_schema"]})


def _schema_failure(bench: Bench, trying: Json) -> str | None:
    reply = bench.ask(_ROOMY | _SCHEMA_TASK, trying)
    if isinstance(reply, Refusal):
        return f"A schema was refused with {reply.words}"
    text = answer_text(reply).strip()
    with suppress(msgspec.DecodeError):
        if msgspec.json.decode(text) == _ONLY_VALUE:
            return None
    if not text or (reply.status == "incomplete" and text.startswith("{")):
        raise UndecidedError("The model did not finish an answer.")
    return f"A schema was ignored: the answer was {bench.quote(text)}"


def try_previous_response(bench: Bench) -> None:
    first = bench.answer(_ROOMY | {"input": _TO_REMEMBER, "store": True})
    second = bench.ask(_ROOMY | {"input": "Repeat just the word.", "previous_response_id": first.id})
    if isinstance(second, Refusal):
        bench.remove("previous_response_id", f"Refused with {second.words}")
    elif _WORD in (answer := answer_text(second)).lower() or _read(second) > _read(first):
        bench.note("previous_response_id", "It is honoured.")
    elif answer or _read(second):
        evidence = f"Accepted, but ignored: asked for a word of the earlier turn, the model said {bench.quote(answer)}"
        bench.remove("previous_response_id", evidence)
        if not isinstance(bench.ask({"conversation": "conv_made_up"}), Refusal):
            bench.remove(
                "conversation", "It ignores earlier responses, and accepted a conversation that does not exist."
            )
    else:
        raise UndecidedError("The second reply has neither an answer nor a token count.")


def _read(reply: Response) -> int:
    return reply.tokens.input + reply.tokens.cache_read + reply.tokens.cache_write if reply.tokens else 0
