"""The protocol's spec: `openapi.yaml` and a file of schemas for each topic, merged into one document."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from respwire.overlay.source import Origins, Place, read_file

SCHEMAS = ("components", "schemas")


@dataclass(frozen=True, repr=False)
class Spec:
    """The merged spec."""

    folder: Path
    document: dict[str, Any]
    origins: Origins

    def locate(self, pointer: Place | str) -> str:
        """The `file:line` of a JSON pointer into the document."""
        return self.origins.locate(pointer)


def load_spec(folder: str | PathLike[str] | None = None) -> Spec:
    """Read a spec folder: by default, the one that came with respwire."""
    folder = _shipped_folder() if folder is None else Path(folder)
    root = folder / "openapi.yaml"
    document, origins = read_file(root)
    schemas = document.setdefault("components", {}).setdefault("schemas", {})
    for path in sorted(set(folder.glob("*.yaml")) - {root}):
        topic, lines = read_file(path)
        match topic:
            case {"components": {"schemas": dict(added)}}:
                for name in added:
                    if name in schemas:
                        place = (*SCHEMAS, name)
                        raise lines.fault(place, f"the schema {name} is already defined at {origins.locate(place)}.")
                schemas.update(added)
            case _:
                raise lines.fault((), "a topic file must hold `components.schemas`.")
        origins.update((place, line) for place, line in lines.items() if len(place) > len(SCHEMAS))
    return Spec(folder, document, origins)


def _shipped_folder() -> Path:
    packages = Path(__file__).parents[2]
    installed = packages / "respwire_spec"
    return installed if installed.is_dir() else packages.parent / "spec"
