"""Checks that an endpoint's body rules name real parameters, and that they lose nothing of a request's meaning."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from respwire.errors import ConfigError
from respwire.overlay.chat_wire import CHAT_FIELDS
from respwire.overlay.schemas import Schema, Shape
from respwire.overlay.source import Origins, Place
from respwire.settings.names import suggest
from respwire.settings.paths import Filter, Path, parse_path, spell

_MEANING = {
    *("model", "instructions", "prompt", "previous_response_id", "conversation", "context_management"),
    *("background", "stream", "dimensions", "tool_choice", "tools", "tools.name", "tools.parameters", "tools.function"),
    *("text", "text.format", "text.format.schema", "response_format", "response_format.json_schema"),
    *("input", "input.role", "input.content", "input.content.text", "input.call_id", "input.arguments", "input.output"),
    *("input.content.image_url", "input.content.file_data", "input.content.file_id", "input.content.file_url"),
    *("input.name", "input.encrypted_content", "text.format.type", "response_format.type"),
    *("messages", "messages.role", "messages.content", "messages.tool_calls", "messages.tool_call_id"),
}
"""Body paths, without their filters, whose loss changes what the caller asked for."""
_HARMLESS = ("tool_choice=auto", "background=false", "text.format=text", "response_format=text")
_REASONING = Filter("type", ("reasoning",))
_PYTHON_TYPES = {"string": (str,), "boolean": (bool,), "integer": (int,), "number": (int, float), "array": (list,)}


def extra_parameters(document: Schema, base: Schema) -> list[str]:
    """The parameters that the overlay adds to `create`. They go out on either wire as they are."""
    known = Shape.named(base, "CreateResponse").fields()
    return [name for name in Shape.named(document, "CreateResponse").fields() if name not in known]


def check_body_rules(settings: dict[str, Any], document: Schema, base: Schema, place: Place, origins: Origins) -> None:
    """Check the rules of each endpoint. A rule may name what the overlay removes, as one that it inherits can."""
    chat_fields = (*CHAT_FIELDS, *extra_parameters(document, base))
    requests = {
        "responses": _request("CreateResponse", document, base),
        "embeddings": _request("CreateEmbedding", document, base),
        "chat": Shape(document, {"properties": {name: {} for name in chat_fields}}),
    }
    for endpoint, request in requests.items():
        for rule in ("allow", "reject", "drop", "map", "default", "force", "rename"):
            entries = settings.get(endpoint, {}).get(rule) or ()
            for index, text in enumerate(entries):
                key, value = (text, entries[text]) if isinstance(entries, dict) else (index, None)
                try:
                    _check_rule(rule, parse_path(text), value, request)
                except ConfigError as error:
                    raise origins.fault((*place, endpoint, rule, key), f"{endpoint}.{rule}: {error}") from None


def _request(root: str, document: Schema, base: Schema) -> Shape:
    schemas = base["components"]["schemas"] | document["components"]["schemas"]
    both = {"components": {"schemas": schemas}}
    return Shape(both, *Shape.named(document, root).forms, *Shape.named(base, root).forms)


def _check_rule(rule: str, path: Path, value: Any, request: Shape) -> None:
    if path.values and rule not in ("reject", "drop"):
        raise ConfigError(f"{path.text!r} names values, which only `reject` and `drop` can do.")
    if rule == "allow" and len(path.steps) > 1:
        raise ConfigError(f"{path.text!r} is not a top-level parameter.")
    if rule in ("default", "force", "rename") and isinstance(path.steps[-1], Filter):
        raise ConfigError(f"{path.text!r} must end with a field's name.")
    shape = _follow(path, request, may_be_new=rule in ("default", "force", "allow"))
    if rule == "drop":
        _check_drop(path)
    if rule == "rename" and not all(name and "[" not in name for name in value.split(".")):
        raise ConfigError(f"the new name {value!r} must be a name, or names joined by dots.")
    if shape is not None:
        known = [spell(known) for known in shape.elements().values()]
        for given in value if rule == "map" else path.values:
            _refuse_near_miss(given, known)
        if rule in ("default", "force"):
            _check_value(path.text, value, shape)


def _follow(path: Path, shape: Shape, *, may_be_new: bool) -> Shape | None:
    """The shape at the end of a path, or `None` where the schemas do not say."""
    for step in path.steps:
        if isinstance(step, Filter):
            shape = shape.elements()
            tagged = shape.by_tag(step.key)
            if not any(tagged):
                continue
            for tag in step.values:
                if tag not in tagged:
                    raise ConfigError(f"{path.text!r} names nothing: no {step.key} is {tag!r}.{suggest(tag, tagged)}")
            shape = shape.join(tagged[tag] for tag in step.values)
        elif step in shape.fields():
            shape = shape.field(step)
        elif shape.is_open():
            return None
        elif not shape.fields() and "array" in shape.types():
            raise ConfigError(f"{path.text!r} goes into a list. Write [*] or [type=...] before '.{step}'.")
        elif may_be_new:
            _refuse_near_miss(step, shape.fields())
            return None
        else:
            raise ConfigError(f"{path.text!r} names nothing in the request.{suggest(step, shape.fields())}")
    return shape


def _refuse_near_miss(name: str, known: Iterable[str]) -> None:
    """A name that the spec lacks can be the vendor's own. One so close to a known name is taken for a slip."""
    if (close := get_close_matches(name, list(known), n=1, cutoff=0.8)) and close != [name]:
        raise ConfigError(f"{name!r} is not in the spec. Did you mean {close[0]!r}? If not, add it to the schema.")


def _check_value(name: str, value: Any, shape: Shape) -> None:
    if isinstance(value, dict):
        for key in value.keys() & shape.fields():
            _check_value(f"{name}.{key}", value[key], shape.field(key))
        return
    declared = shape.types()
    fits = value is None or any(type(value) in _PYTHON_TYPES.get(kind, ()) for kind in declared)
    if declared and not fits and not shape.is_open():
        expected = " or ".join(sorted(declared)).replace("boolean", "boolean (true or false)")
        raise ConfigError(f"{name} is of type {expected}, and cannot be {value!r}.")


def _check_drop(path: Path) -> None:
    fields = ".".join(step for step in path.steps if isinstance(step, str))
    if fields in _MEANING and path.text not in _HARMLESS and _REASONING not in path.steps:
        raise ConfigError(
            f"{path.text!r} is not a tuning knob: without it, a request means something else."
            " Remove it from the schema or `reject` it, so that callers are told, or translate it."
        )
