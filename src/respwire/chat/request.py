"""Translates a Responses request into a chat request."""

from respwire.chat.given import given_object, other_fields, untranslatable
from respwire.chat.messages import chat_messages, system_role
from respwire.chat.options import logprob_options, reasoning_options, text_options, tool_options
from respwire.settings.chat import ChatEndpoint
from respwire.wire.json import Json

_KEEP_A_HISTORY = "the server keeps no state there, so pass a respwire.History as `input`"
_USE_RESPONSES = "leave it out, or use the Responses wire"
_LACKING = {
    "previous_response_id": _KEEP_A_HISTORY,
    "conversation": _KEEP_A_HISTORY,
    "background": _USE_RESPONSES,
    "context_management": _USE_RESPONSES,
    "max_tool_calls": _USE_RESPONSES,
    "prompt": "send the template's text as `instructions`",
}
_TRANSLATED = (
    *_LACKING,
    *("instructions", "input", "max_output_tokens", "truncation", "text", "reasoning", "stream_options"),
    *("tools", "tool_choice", "parallel_tool_calls", "include", "top_logprobs"),
)


def to_chat(body: Json, endpoint: ChatEndpoint) -> Json:
    """The chat request that asks for the same. Shared parameters and a vendor's own pass through."""
    _refuse_what_chat_lacks(body)
    chat = other_fields(body, *_TRANSLATED)

    messages = chat_messages(body["input"], endpoint) if body.get("input") is not None else []
    if instructions := body.get("instructions"):
        messages.insert(0, {"role": system_role(endpoint), "content": instructions})
    chat["messages"] = messages

    if body.get("max_output_tokens") is not None:
        chat["max_tokens"] = body["max_output_tokens"]
    if body.get("text") is not None:
        chat |= text_options(body["text"])
    if body.get("reasoning") is not None:
        chat |= reasoning_options(body["reasoning"])
    chat |= tool_options(body)
    chat |= logprob_options(body)
    if body.get("stream"):
        stream_options = given_object(body.get("stream_options") or {}, "stream_options")
        chat["stream_options"] = {"include_usage": True, **stream_options}
    return chat


def _refuse_what_chat_lacks(body: Json) -> None:
    for name, way_out in _LACKING.items():
        if body.get(name):
            raise untranslatable(name, way_out)
    if body.get("truncation") not in (None, "disabled"):
        raise untranslatable("truncation")
    if body.get("n") not in (None, 1):
        raise untranslatable("n", "a reply holds one answer, so make a call for each")
