"""Loads a vendor's overlay file."""

from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from respwire.overlay.changes import added_parameters, removed_paths
from respwire.overlay.layers import Layers
from respwire.overlay.source import Origins, Place
from respwire.overlay.spec import Spec, load_spec
from respwire.settings.merge import merged

_shipped_spec = cache(load_spec)


@dataclass(frozen=True, repr=False)
class Overlay:
    """An overlay file, checked and applied."""

    id: str
    """The file's name, without its suffix."""
    title: str
    evidence: str
    notes: str
    document: dict[str, Any]
    """The spec after the actions."""
    data: dict[str, Any]
    """All that `Vendor` needs, as plain data."""
    origins: Origins

    def locate(self, pointer: Place | str) -> str:
        """The `file:line` of a JSON pointer into the document."""
        return self.origins.locate(pointer)


def load_overlay(path: str | PathLike[str], spec: Spec | None = None) -> Overlay:
    """Read an overlay file and apply it to the spec. A fault in it raises `ConfigError`, with its file and line."""
    path, spec = Path(path), spec or _shipped_spec()
    layers = Layers(spec)
    layers.apply(path)
    settings, document = layers.settings, layers.document
    del document["x-vendor"]
    settings.pop("extends", None)
    evidence, notes, models = settings.pop("evidence", "docs"), settings.pop("notes", ""), settings.pop("models", {})
    removed = removed_paths(document, spec.document)
    data = {
        "id": path.stem,
        "title": layers.title,
        "evidence": evidence,
        "settings": merged(settings, _implied_settings(removed.get("CreateResponse", []))),
        "models": models,
        "added": added_parameters(document, spec.document),
        "removed": removed,
    }
    data = {name: value for name, value in data.items() if value != {}}
    return Overlay(path.stem, layers.title, evidence, notes.strip(), document, data, layers.origins)


def _implied_settings(removed: list[str]) -> dict[str, Any]:
    """The client must not add to a request what the overlay removes."""
    implied: dict[str, Any] = {}
    if "include" in removed or "include=reasoning.encrypted_content" in removed:
        implied = {"responses": {"reasoning": {"include": False}}}
    if "prompt_cache_key" in removed:
        implied = merged(implied, {wire: {"session_key": False} for wire in ("responses", "chat")})
    return implied
