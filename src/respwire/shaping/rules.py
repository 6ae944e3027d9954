"""An endpoint's body rules: allow, reject, drop, map, default, force and rename, in that order."""

from collections.abc import Container, Iterator
from typing import Any

from respwire.errors import ConfigError
from respwire.settings.endpoint import Endpoint
from respwire.settings.paths import ABSENT, Edit, Edits, Filter, Path, parse_path, refusal, spell

_NEED_STORAGE = ("previous_response_id", "conversation", "background")


def apply_rules(body: dict[str, Any], endpoint: Endpoint, only: Container[str] | None = None) -> None:
    """Apply the rules to a wire body. With `only`, `default` and `force` add no parameter outside it."""
    if endpoint.allow is not None:
        for name, value in body.items():
            if name not in endpoint.allow and value is not None and name not in ("stream", *endpoint.drop):
                raise ConfigError(f"This vendor's {endpoint.path} does not support `{name}`.", param=name)
    stores = "store" in endpoint.default and body.get("store") is None and any(map(body.get, _NEED_STORAGE))
    edited = body
    for edits in _passes(endpoint, stores):
        edited = edits.apply(edited)
    if edited is body:
        return
    edited = {} if edited is ABSENT else edited
    if only is not None:
        renamed = [target.partition(".")[0] for source, target in endpoint.rename.items() if _root(source) in only]
        edited = {name: value for name, value in edited.items() if name in body or name in only or name in renamed}
    body.clear()
    body.update(edited)


def _root(path: str) -> str | Filter:
    return parse_path(path).steps[0]


def _passes(endpoint: Endpoint, stores: bool) -> list[Edits]:
    compiled: dict[bool, list[Edits]] = vars(endpoint).setdefault("rules", {})
    if stores not in compiled:
        compiled[stores] = _compile(endpoint, stores)
    return compiled[stores]


def _compile(endpoint: Endpoint, stores: bool) -> list[Edits]:
    """Rules share a pass over the body, except where one must see all that the earlier ones did."""
    passes = refusals, changes, additions, renames = Edits(), Edits(), Edits(), Edits()
    for path in map(parse_path, endpoint.reject):
        refusals.add(path.steps, refusal(path, f"This vendor's {endpoint.path}"))
    for path in map(parse_path, endpoint.drop):
        changes.add(path.steps, _drop(path))
    for text, values in endpoint.map.items():
        changes.add(parse_path(text).steps, _translate(values))
    for path, value in _leaves(endpoint.default):
        if not (stores and path.text == "store"):
            additions.add(path.steps, _default(value), fills=True)
    for path, value in _leaves(endpoint.force):
        additions.add(path.steps, _force(path, value), fills=True)
    for source, target in endpoint.rename.items():
        steps = parse_path(source).steps
        start = max((index + 1 for index, step in enumerate(steps) if isinstance(step, Filter)), default=0)
        renames.add(steps[:start], _move(steps[start:], target))
    used = (endpoint.reject, endpoint.drop or endpoint.map, endpoint.default or endpoint.force, endpoint.rename)
    return [edits for edits, rules in zip(passes, used, strict=True) if rules]


def _leaves(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[Path, Any]]:
    """An object of options is set field by field, to go beside the caller's. One with a `type` is a single value."""
    for name, value in values.items():
        if isinstance(value, dict) and "type" not in value and value and all(map(str.isidentifier, value)):
            yield from _leaves(value, f"{prefix}{name}.")
        elif value is not None:
            yield parse_path(prefix + name), value


def _fresh(value: Any) -> Any:
    """A copy of a setting's value, since a hook may change the body that it is put in."""
    if isinstance(value, dict):
        return {name: _fresh(member) for name, member in value.items()}
    return list(map(_fresh, value)) if isinstance(value, list) else value


def _drop(path: Path) -> Edit:
    def drop(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [element for element in value if not path.selects(element)] or ABSENT
        return ABSENT if value is None or path.selects(value) else value

    return drop if path.values else lambda _: ABSENT


def _translate(values: dict[str, Any]) -> Edit:
    def translate(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [element for element in map(translate, value) if element is not ABSENT] or ABSENT
        if value is ABSENT or (key := spell(value)) not in values:
            return value
        return ABSENT if values[key] is None else _fresh(values[key])

    return translate


def _default(default: Any) -> Edit:
    return lambda value: _fresh(default) if value is ABSENT or value is None else value


def _force(path: Path, forced: Any) -> Edit:
    def force(value: Any) -> Any:
        if value is ABSENT or value is None or value == forced:
            return _fresh(forced)
        raise ConfigError(f"This vendor needs `{path.text}` to be {forced!r}. Leave it out.", param=path.text)

    return force


def _move(source: tuple[str | Filter, ...], target: str) -> Edit:
    take = Edits()
    take.add(source, lambda _: ABSENT)
    names = target.split(".")
    becomes_chat_format = source == ("text", "format") and target == "response_format"

    def move(owner: Any) -> Any:
        value = owner
        for name in source:
            if not isinstance(value, dict) or name not in value:
                return owner
            value = value[name]
        rest = take.apply(owner)
        if value is None:
            return rest
        return _put(rest, names, _chat_format(value) if becomes_chat_format else value)

    return move


def _put(owner: Any, names: list[str], value: Any) -> Any:
    if not names:
        return value
    fields = owner if isinstance(owner, dict) else {}
    return fields | {names[0]: _put(fields.get(names[0]), names[1:], value)}


def _chat_format(text_format: Any) -> Any:
    from respwire.chat.options import response_format

    return response_format(text_format)
