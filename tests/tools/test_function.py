import gc
import weakref
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, Literal

import pytest

import respwire
from respwire import function_tool


def weather(city: str, days: Annotated[int, "How far ahead."], unit: "Literal['c', 'f']" = "c") -> "Unimported":  # noqa: F821
    """Get the forecast.

    It covers the whole city.

    Args:
        city: The city's name.
    """


def test_the_signature_and_the_docstring_make_the_definition():
    assert function_tool(weather) == {
        "type": "function",
        "name": "weather",
        "description": "Get the forecast.\n\nIt covers the whole city.",
        "strict": True,
        "parameters": {
            "type": "object",
            "properties": {
                "city": {"type": "string", "description": "The city's name."},
                "days": {"type": "integer", "description": "How far ahead."},
                "unit": {
                    "anyOf": [{"type": "string", "enum": ["c", "f"]}, {"type": "null"}],
                    "description": '(default: "c")',
                },
            },
            "required": ["city", "days", "unit"],
            "additionalProperties": False,
        },
    }


@pytest.mark.parametrize("section", [":param x: The ex.", "Parameters\n----------\nx : int\n    The ex."])
def test_other_docstring_styles(section):
    def tool(x: int): ...

    tool.__doc__ = f"Do it.\n\n{section}"
    assert function_tool(tool)["description"] == "Do it."
    assert function_tool(tool)["parameters"]["properties"]["x"]["description"] == "The ex."


@dataclass
class Search:
    """Search the shop."""

    def __call__(self, query: str): ...

    def count(self, shelf: int): ...


@pytest.mark.parametrize(
    ("given", "name", "parameters"),
    [
        (Search(), "Search", ["query"]),
        (Search().count, "count", ["shelf"]),
        (partial(weather, "Lima", unit="f"), "weather", ["days"]),
        (wraps(weather)(lambda *given, **named: None), "weather", ["city", "days", "unit"]),
    ],
)
def test_other_callables(given, name, parameters):
    tool = function_tool(given)
    assert (tool["name"], [*tool["parameters"]["properties"]]) == (name, parameters)


def untyped(x): ...
def spread(**options: int): ...
def unknown(x: "Missing"): ...  # noqa: F821


@pytest.mark.parametrize(
    ("given", "kind", "expected"),
    [
        (untyped, "schema_unsupported", "`untyped.x` can be any value"),
        (spread, "schema_unsupported", "`spread.options`"),
        (unknown, "schema_unsupported", "Missing"),
        (lambda: 1, "config", "cannot be the name"),
        (Search, "config", "not type"),
        ("weather", "config", "not str"),
    ],
)
def test_what_cannot_be_a_tool(given, kind, expected):
    with pytest.raises(respwire.Error, match=expected) as caught:
        function_tool(given)
    assert caught.value.kind == kind


def test_a_tool_is_not_kept_alive():
    def tool(x: int): ...

    shop = Search()
    function_tool(tool), function_tool(shop.count)
    alive = [weakref.ref(tool), weakref.ref(shop)]
    del tool, shop
    gc.collect()
    assert [reference() for reference in alive] == [None, None]


@pytest.mark.parametrize("function", [str.upper, max, partial(weather, planet="Mars")])
def test_a_callable_with_no_readable_signature_is_refused(function):
    with pytest.raises(respwire.ConfigError, match="signature"):
        function_tool(function)


def test_a_partial_keeps_its_binding_under_a_new_name_and_docstring():
    assert "city" in function_tool(weather)["parameters"]["properties"]
    local = wraps(weather)(partial(weather, "Oban"))
    local.__name__, local.__doc__ = "local", "The forecast for Oban."
    tool = function_tool(local)
    assert (tool["name"], tool["description"]) == ("local", "The forecast for Oban.")
    assert list(tool["parameters"]["properties"]) == ["days", "unit"]
