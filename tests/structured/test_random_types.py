"""For random types: each value survives the round trip, and whatever the sent schema admits decodes or is reported."""

import json
from dataclasses import field, make_dataclass
from datetime import date
from enum import Enum
from itertools import count
from random import Random
from typing import Annotated, Literal, NotRequired
from uuid import UUID

import msgspec
import pydantic
import pytest
from jsonschema import Draft202012Validator
from typing_extensions import TypedDict

import respwire
from respwire.testing import Reply

Size = Enum("Size", {"S": "small", "L": "large"})
numbers = count()


def random_type(random, depth, in_pydantic=False):
    """A type, and a function that makes its values."""
    pick = random.choice
    if depth == 0 or random.random() < 0.2:
        hint, values = pick(
            [
                (int, [0, -7, 2**40]),
                (float, [0.5, -1e30]),
                (bool, [True, False]),
                (str, ["", 'é"\n😀']),
                (date, [date(2030, 1, 2)]),
                (UUID, [UUID(int=5)]),
                (Size, [*Size]),
                (Literal["a", "b"], ["a", "b"]),
                (Annotated[str, msgspec.Meta(min_length=2)], ["ab"]),
                (Annotated[int, pydantic.Field(ge=3)], [3]),
            ]
        )
        return hint, lambda: pick(values)
    kind = pick(["list", "map", "tuple", "optional", "union", "class", "class", "class"])
    if kind == "class":
        return random_class(random, depth, in_pydantic)
    if kind == "union":
        (one, make_one), (other, make_other) = (random_class(random, depth, in_pydantic) for _ in range(2))
        return one | other, lambda: pick([make_one, make_other])()
    hint, make = random_type(random, depth - 1, in_pydantic)
    return {
        "list": (list[hint], lambda: [make() for _ in range(random.randrange(3))]),
        "map": (dict[str, hint], lambda: {f"k{n}": make() for n in range(random.randrange(3))}),
        "tuple": (tuple[hint, int], lambda: (make(), 1)),
        "optional": (hint | None, lambda: pick([make(), None])),
    }[kind]


def random_class(random, depth, in_pydantic):
    family = random.choice(["dataclass", "typed_dict", "pydantic", *([] if in_pydantic else ["struct"])])
    name = f"C{next(numbers)}"
    in_pydantic |= family == "pydantic"
    (first, make_first), (second, make_second) = (random_type(random, depth - 1, in_pydantic) for _ in range(2))
    # A field of its own tells the class from the others in a union.
    own, default = name.lower(), make_second()
    if family == "typed_dict":
        cls = TypedDict(name, {own: first, "extra": NotRequired[second]})
        return cls, lambda: {own: make_first(), "extra": make_second()}
    if family == "dataclass":
        cls = make_dataclass(name, [(own, first), ("extra", second, field(default_factory=lambda: default))])
    elif family == "struct":
        fields = [(own, first), ("extra", second, msgspec.field(default_factory=lambda: default))]
        cls = msgspec.defstruct(name, fields, rename="upper", tag=random.choice([None, True]))
    else:
        extra = (second, pydantic.Field(default_factory=lambda: default))
        cls = pydantic.create_model(name, **{own: (first, ...)}, extra=extra)
    return cls, lambda: cls(**{own: make_first()}, **random.choice([{}, {"extra": make_second()}]))


def admitted(random, node, root):
    """A random value that the schema admits. Asserts on the way that the schema is strict."""
    assert node.keys() <= {
        *("type", "properties", "required", "additionalProperties", "items", "enum", "anyOf", "$ref", "$defs"),
        *("description", "format", "minimum"),
    }
    if "$ref" in node:
        assert len(node) == 1
        return admitted(random, root["$defs"][node["$ref"].removeprefix("#/$defs/")], root)
    if "anyOf" in node:
        assert node["anyOf"].count({"type": "null"}) <= 1
        return admitted(random, random.choice(node["anyOf"]), root)
    if node["type"] == "object":
        assert node["required"] == [*node["properties"]]
        assert node["additionalProperties"] is False
        return {name: admitted(random, member, root) for name, member in node["properties"].items()}
    if node["type"] == "array":
        return [admitted(random, node["items"], root) for _ in range(random.randrange(3))]
    texts = {"date": ["2031-05-06"], "uuid": [str(UUID(int=9))]}.get(node.get("format"), ["", "xy", "zz", "\0?"])
    scalars = {"string": texts, "integer": [3, 10**30], "number": [1, 2.5], "boolean": [True], "null": [None]}
    return random.choice(node.get("enum") or scalars[node["type"]])


@pytest.mark.parametrize("seeds", [range(80), pytest.param(range(80, 3000), marks=pytest.mark.slow)])
def test_random_types(vendor, read, seeds):
    outcomes = []
    for seed in seeds:
        random = Random(seed)
        target, make = random_type(random, 3)
        schema = respwire.strict_schema(target)
        assert schema["type"] == "object"
        validator = Draft202012Validator(schema)
        for _ in range(2):
            value = make()
            assert read(target, Reply.value(value)) == value, seed
            answer = admitted(random, schema, schema)
            validator.validate(answer)
            try:
                read(target, json.dumps(answer))
                outcomes.append(True)
            except respwire.InvalidOutputError as error:
                # The only things that the schema leaves unsaid.
                assert "length >= 2" in str(error) or "a key is repeated" in str(error), seed
                outcomes.append(False)
        vendor.requests.clear()
    assert 0.5 < sum(outcomes) / len(outcomes) < 1
