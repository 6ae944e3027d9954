"""Python names for the names in a schema, which can be any text."""

import keyword
import re
from collections.abc import Collection, Iterable

MODULE_NAMES = frozenset(
    {
        *("Any", "ClassVar", "Generic", "Literal", "Mapping", "Protocol", "Required", "Sequence", "Struct"),
        *("TypeAlias", "TypeVar", "TypedDict", "TYPE_CHECKING", "Unpack", "Callable", "Iterator", "AsyncIterator"),
        *("CallOptions", "History", "ReplyItem", "ResponseT", "RunResponse", "Unknown"),
        *("AsyncClient", "Client", "VENDOR", "Vendor"),
    }
)
"""Names that the generated modules use for themselves."""

_IN_ANNOTATIONS = frozenset({"bool", "dict", "float", "int", "list", "str", "msgspec", "params", "respwire_types"})
_PLAIN = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def pascal(text: str) -> str:
    """The ASCII words of a text, joined and capitalised."""
    return "".join(word[0].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", text))


def class_name(text: str, taken: Collection[str]) -> str:
    """A name for a class that is not taken yet."""
    stem = pascal(text)
    stem = stem if _PLAIN.fullmatch(stem) else f"Schema{stem}"
    name, count = stem, 1
    while name in taken or name in MODULE_NAMES or keyword.iskeyword(name):
        count += 1
        name = f"{stem}{count}"
    return name


def is_plain(name: str, classes: Collection[str] = ()) -> bool:
    """Whether a name can stand in a class body without hiding one that the annotations there need."""
    hides = name in _IN_ANNOTATIONS or name in MODULE_NAMES or name in classes
    return bool(_PLAIN.fullmatch(name)) and not keyword.iskeyword(name) and not hides


def attributes(keys: Iterable[str], taken: Collection[str], classes: Collection[str]) -> dict[str, str]:
    """An attribute for each key of a JSON object: the key itself where it can be, else `from_`, `x_cost` and so on."""
    keys = list(keys)
    chosen = {key: key for key in keys if is_plain(key, classes) and key not in taken}
    for key in keys:
        if key not in chosen:
            name = re.sub(r"[^A-Za-z0-9]+", "_", key).strip("_")
            name = name if _PLAIN.fullmatch(name) else f"field_{name}"
            while not is_plain(name, classes) or name in taken or name in chosen.values():
                name += "_"
            chosen[key] = name
    return chosen
