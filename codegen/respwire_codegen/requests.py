"""The schemas as callers write them: with the call options, and without what the client sets itself."""

from dataclasses import replace

from respwire.overlay.schemas import REQUEST_ROOTS
from respwire_codegen.model import (
    ANY,
    UNKNOWN,
    Alias,
    Definition,
    Definitions,
    ListOf,
    MapOf,
    Named,
    Property,
    Record,
    Scalar,
    Type,
    distinct,
    names_in,
    reachable,
)

REPLY_ITEM = Named("ReplyItem")
"""An item of an earlier reply, as a struct."""

_CALL_OPTIONS = Record(
    {
        "timeout": Property((Scalar("number"),), "Seconds to allow, in place of the client's `timeout`."),
        "session_id": Property((Scalar("string"),), "Names the conversation, so that the vendor can reuse its cache."),
        "extra_body": Property((MapOf(ANY),), "Fields to send as they are, with no check."),
        "extra_headers": Property((MapOf((Scalar("string"),)),), "Headers to add to this call."),
    },
    "What every call takes beside the wire's parameters.",
)


def request_definitions(definitions: Definitions) -> Definitions:
    """The definitions that a request can reach."""
    requests = {name: _closed(one) for name, one in reachable(definitions, REQUEST_ROOTS).items()}
    requests["CallOptions"] = _CALL_OPTIONS
    if isinstance(item := requests.get("InputItem"), Alias):
        requests["InputItem"] = replace(item, type=(*item.type, REPLY_ITEM))
    for name in REQUEST_ROOTS:
        if isinstance(root := requests.get(name), Record):
            requests[name] = _with_options(root, requests)
    if isinstance(create := requests.get("CreateResponse"), Record):
        # A TypedDict can add keys to its base but not drop one, so the shorter of the two is the base.
        others = dict(create.properties)
        tools = {"tools": others.pop("tools")} if "tools" in others else {}
        description = "The parameters of a response, but for `tools`."
        requests["RunResponse"] = replace(create, properties=others, description=description)
        requests["CreateResponse"] = replace(create, properties=tools, base="RunResponse")
    return reachable(requests, REQUEST_ROOTS)


def _with_options(root: Record, requests: Definitions) -> Record:
    own = {"stream", *_CALL_OPTIONS.properties}
    properties = {key: member for key, member in root.properties.items() if key not in own}
    if (given := properties.get("input")) and "InputItem" in reachable(requests, names_in(given.type)):
        properties["input"] = replace(given, type=distinct([*given.type, Named("History")]))
    return replace(root, properties=properties, base="CallOptions")


def _closed(definition: Definition) -> Definition:
    if isinstance(definition, Alias):
        return replace(definition, type=_known(definition.type))
    members = definition.properties.items()
    properties = {key: replace(member, type=_known(member.type), default=None) for key, member in members}
    return replace(definition, properties=properties)


def _known(type_: Type) -> Type:
    return tuple(
        replace(form, members=_known(form.members)) if isinstance(form, ListOf | MapOf) else form
        for form in type_
        if form != UNKNOWN
    )
