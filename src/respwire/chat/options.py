"""Translates the options of a request: tools, the answer's format, reasoning and log probabilities."""

from respwire.chat.given import (
    Given,
    fields,
    given_list,
    given_object,
    given_text,
    of_type,
    other_fields,
    untranslatable,
)
from respwire.wire.json import Json

_LOGPROBS = "message.output_text.logprobs"


def tool_options(body: Given) -> Json:
    tools = given_list(body.get("tools") or (), "tools")
    choice = body.get("tool_choice")
    if not tools and choice in (None, "auto", "none"):
        # With no tools these options mean nothing, and chat servers refuse them.
        return {}
    options = fields(body, "parallel_tool_calls")
    if tools:
        options["tools"] = [_tool(tool, f"tools[{index}]") for index, tool in enumerate(tools)]
    if choice is not None:
        options["tool_choice"] = choice if isinstance(choice, str) else _tool_choice(choice)
    return options


def _tool(value: object, place: str) -> Json:
    tool = given_object(value, place)
    named = _named_tool(tool, place)
    for name in ("defer_loading", "allowed_callers", "output_schema"):
        if tool.get(name):
            raise untranslatable(f"{place}.{name}")
    definition = named[tool["type"]]
    definition |= fields(tool, "description", "parameters", "strict")
    if tool.get("format"):
        form = given_object(tool["format"], f"{place}.format")
        is_grammar = form.get("type") == "grammar"
        definition["format"] = {"type": "grammar", "grammar": other_fields(form, "type")} if is_grammar else form
    return named | other_fields(tool, "type", "defer_loading", "allowed_callers", "output_schema", *definition)


def _named_tool(tool: Given, place: str) -> Json:
    kind = tool.get("type")
    if kind not in ("function", "custom"):
        raise untranslatable(of_type(place, kind), "it has only function and custom tools")
    return {"type": kind, kind: {"name": given_text(tool, "name", place)}}


def _tool_choice(value: object) -> Json:
    choice = given_object(value, "tool_choice")
    if choice.get("type") != "allowed_tools":
        return _named_tool(choice, "tool_choice")
    tools = []
    for index, tool in enumerate(given_list(choice.get("tools"), "tool_choice.tools")):
        place = f"tool_choice.tools[{index}]"
        tools.append(_named_tool(given_object(tool, place), place))
    return {"type": "allowed_tools", "allowed_tools": {"mode": choice.get("mode") or "auto", "tools": tools}}


def text_options(value: object) -> Json:
    text = given_object(value, "text")
    if unknown := other_fields(text, "format", "verbosity"):
        raise untranslatable(f"text.{next(iter(unknown))}")
    options = fields(text, "verbosity")
    if text.get("format") is not None:
        form = given_object(text["format"], "text.format")
        # Text is the default, and some servers refuse to be told so.
        if form.get("type") != "text":
            options["response_format"] = response_format(form)
    return options


def response_format(text_format: Given) -> Json:
    """`text.format` in the chat form."""
    if text_format.get("type") == "json_schema":
        return {"type": "json_schema", "json_schema": other_fields(text_format, "type")}
    return dict(text_format)


def reasoning_options(value: object) -> Json:
    reasoning = given_object(value, "reasoning")
    for name, usual in (("mode", "standard"), ("context", "auto")):
        if reasoning.get(name) not in (None, usual):
            raise untranslatable(f"reasoning.{name}")
    # A summary needs no asking: a chat server sends what reasoning text it has.
    own = other_fields(reasoning, "effort", "summary", "generate_summary", "mode", "context")
    if own:
        return {"reasoning": own | fields(reasoning, "effort")}
    return {"reasoning_effort": reasoning["effort"]} if reasoning.get("effort") is not None else {}


def logprob_options(body: Given) -> Json:
    include = given_list(body.get("include") or (), "include")
    for index, name in enumerate(include):
        # Signed reasoning comes unasked on this wire.
        if name not in (_LOGPROBS, "reasoning.encrypted_content"):
            raise untranslatable(of_type(f"include[{index}]", name))
    if _LOGPROBS in include or body.get("top_logprobs"):
        return {"logprobs": True, **fields(body, "top_logprobs")}
    return {}
