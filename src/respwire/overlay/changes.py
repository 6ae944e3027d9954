"""What an overlay adds to the spec and takes from it, in the form that the client checks requests against."""

from collections.abc import Iterator
from typing import Any

from respwire.overlay.schemas import REQUEST_ROOTS, Schema, Shape, accepted_parameters
from respwire.settings.paths import spell


def added_parameters(document: Schema, base: Schema) -> dict[str, Any]:
    """The part of the table of parameter names that the spec's own table lacks."""
    return _beyond(accepted_parameters(document), accepted_parameters(base))


def _beyond(new: dict[str, Any], old: dict[str, Any]) -> dict[str, Any]:
    added = {}
    for name, nested in new.items():
        if nested and old.get(name):
            if deeper := _beyond(nested, old[name]):
                added[name] = deeper
        elif name not in old or nested != old[name]:
            added[name] = nested
    return added


def added_fields(document: Schema, base: Schema) -> dict[str, list[str]]:
    """For each of the spec's named objects, the properties that the overlay adds."""
    before = base["components"]["schemas"]
    added = {
        name: [field for field in schema.get("properties", {}) if field not in before[name].get("properties", {})]
        for name, schema in document["components"]["schemas"].items()
        if name in before
    }
    return {name: fields for name, fields in added.items() if fields}


def removed_paths(document: Schema, base: Schema) -> dict[str, list[str]]:
    """For each request, the body paths of what the spec allows and the overlay does not."""
    removed = {}
    for root in REQUEST_ROOTS:
        paths = _removed_fields(Shape.named(base, root), Shape.named(document, root), "", frozenset())
        removed[root] = list(dict.fromkeys(paths))
    return {root: paths for root, paths in removed.items() if paths}


def _removed_fields(old: Shape, new: Shape, prefix: str, above: frozenset[str]) -> Iterator[str]:
    for name in old.fields():
        field = old.field(name)
        if name == "type" and prefix.endswith("]."):
            continue
        if field.forms and not field.names & above:
            yield from _removed(field, new.field(name), prefix + name, above | field.names)


def _removed(old: Shape, new: Shape, path: str, above: frozenset[str]) -> Iterator[str]:
    if not new.forms:
        yield path
        return
    old, new, is_list = old.elements(), new.elements(), "array" in old.types()
    had, has = list(map(spell, old.values())), list(map(spell, new.values()))
    if has and not had and "object" not in new.types():
        yield f"{path}!={'|'.join(has)}"
    elif has or not new.types() & {"string", "boolean"}:
        yield from (f"{path}={value}" for value in had if value not in has)
    if old.names & above:
        return
    above |= old.names
    kept = new.by_tag()
    for tag, members in old.by_tag().items():
        place = f"{path}[type={tag}]" if tag else f"{path}[*]" if is_list else path
        if tag in kept:
            yield from _removed_fields(members, kept[tag], f"{place}.", above)
        elif not new.is_open() and (tag or not kept):
            yield place if tag else f"{path}[*]"
