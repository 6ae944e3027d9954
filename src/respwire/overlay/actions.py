"""The actions of OpenAPI Overlay 1.1: update, copy and remove."""

from copy import deepcopy
from itertools import islice
from typing import Any

import jsonpath_rfc9535 as jsonpath
from jsonpath_rfc9535.selectors import NameSelector

from respwire.overlay.source import MAX_DEPTH, MAX_VALUES, Origins, Place
from respwire.settings.names import suggest


class Editor:
    """Applies one file's actions to a document, and notes the line behind each value that it writes."""

    def __init__(self, document: dict[str, Any], origins: Origins, lines: Origins) -> None:
        self._document = document
        self._origins = origins
        self._lines = lines
        self._written = 0

    def apply(self, action: dict[str, Any], place: Place) -> None:
        """Apply the action that stands at this place in the file."""
        targets = self._select(action["target"], (*place, "target"))
        if action.get("remove"):
            self._remove(targets, place)
            return
        if ("update" in action) == bool(action.get("copy")):
            raise self._lines.fault(place, "an action needs one of `update`, `copy` and `remove: true`.")
        if "update" in action:
            update, source = action["update"], (*place, "update")
        else:
            source = (*place, "copy")
            found = self._select(action["copy"], source)
            if len(found) > 1:
                raise self._lines.fault(source, f"`copy` must select one value, and it selects {len(found)}.")
            update = deepcopy(self._at(found[0]))
        for target in targets:
            old = self._at(target)
            value = [update] if isinstance(old, list) and not isinstance(update, list) else update
            new = self._merge(old, value, target, source)
            if target:
                self._at(target[:-1])[target[-1]] = new

    def _select(self, text: str, place: Place) -> list[Place]:
        try:
            query = jsonpath.compile(text)
            found = [node.location for node in islice(query.finditer(self._document), MAX_VALUES)]
        except (jsonpath.JSONPathError, RecursionError) as error:
            raise self._lines.fault(place, f"{text[:200]!r} is not a JSONPath: {error}") from None
        if (hint := self._missing_name(query)) is not None or not found:
            raise self._lines.fault(place, f"the {place[-1]} {text[:200]} matches nothing{hint or '.'}")
        return list(dict.fromkeys(found))

    def _missing_name(self, query: jsonpath.JSONPathQuery) -> str | None:
        """Words on the first name in a query that is not there. It can be one of several, as in `['a', 'b']`."""
        nodes: list[object] = [self._document]
        for count, segment in enumerate(query.segments, 1):
            step = jsonpath.JSONPathQuery(env=query.env, segments=query.segments[:count])
            found = list(islice(step.finditer(self._document), MAX_VALUES))
            reached = {node.location[-1] for node in found}
            for selector in segment.selectors:
                if isinstance(selector, NameSelector) and selector.name not in reached:
                    known = {name for node in nodes if isinstance(node, dict) for name in node}
                    return f" at {selector.name!r}.{suggest(selector.name, known)}"
            nodes = [node.value for node in found]
        return None

    def _at(self, place: Place) -> Any:
        value: Any = self._document
        for step in place:
            value = value[step]
        return value

    def _remove(self, targets: list[Place], place: Place) -> None:
        if () in targets:
            raise self._lines.fault(place, "the whole document cannot be removed.")
        for target in sorted(targets, reverse=True):  # From the back, so that the places of the rest hold.
            del self._at(target[:-1])[target[-1]]

    def _merge(self, old: Any, update: Any, place: Place, source: Place) -> Any:
        self._written += 1
        if self._written > MAX_VALUES or len(place) > MAX_DEPTH:
            raise self._lines.fault(source, f"the actions write over {MAX_VALUES:,} values or {MAX_DEPTH} levels.")
        kind = type(update) if isinstance(update, (dict, list)) else None
        old_kind = type(old) if isinstance(old, (dict, list)) else None
        if kind != old_kind and old is not None and (update is not None or source[2:] == ("update",)):
            where = ".".join(map(str, place)) or "the document"
            raise self._lines.fault(source, f"the update is of another type than {where}. Remove that first.")
        if old_kind is None or kind is None:
            self._origins[place] = self._lines.locate(source)
        if kind is dict:
            fields = {} if old is None else old
            for name, value in update.items():
                fields[name] = self._merge(fields.get(name), value, (*place, name), (*source, name))
            return fields
        if kind is list:
            items = [] if old is None else old
            for index, value in enumerate(update):
                items.append(self._merge(None, value, (*place, len(items)), (*source, index)))
            return items
        return update
