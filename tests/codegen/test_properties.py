import itertools
import random
import runpy

import msgspec
import pytest

from respwire_codegen import generate_vendor
from tests.codegen.support import write_overlay

SCALARS = {"string": "text", "integer": 3, "number": 0.5, "boolean": True, "null": None}


class Shapes:
    """Random schemas, each with the values that try all its branches."""

    def __init__(self, seed):
        self.named = {}
        self._random = random.Random(seed)
        self._numbers = itertools.count()

    def any(self, depth):
        makers = [self._scalar, self._enum] + [self._array, self._map, self._record, self._union, self._union] * bool(
            depth
        )
        schema, values = self._random.choice(makers)(depth - 1)
        if self._random.random() < 0.2:
            schema["default"] = self._random.choice([*values, [], {}, "other", 1])
        if self._random.random() < 0.3:
            name = f"Shape{next(self._numbers)}"
            self.named[name], schema = schema, {"$ref": f"#/components/schemas/{name}"}
        return schema, values

    def _scalar(self, depth):
        kinds = self._random.sample(list(SCALARS), self._random.randint(1, 2))
        return {"type": kinds}, [SCALARS[kind] for kind in kinds]

    def _enum(self, depth):
        values = self._random.sample(
            ["a", "b | None", "", 0, 7, False, 1.5, None, [1], {"a": 1}], self._random.randint(1, 3)
        )
        return {"enum": values}, values

    def _array(self, depth):
        schema, values = self.any(depth)
        return {"type": "array", "items": schema}, [values]

    def _map(self, depth):
        schema, values = self.any(depth)
        return {"type": "object", "additionalProperties": schema}, [{"key": value} for value in values]

    def _record(self, depth):
        schema, values = self.any(depth)
        tag = {"type": self._random.choice("xyz")} if self._random.random() < 0.7 else {}
        properties = {"value": schema} | {key: {"const": value} for key, value in tag.items()}
        record = {"properties": properties, "required": self._random.choice([[], ["value"]])}
        return record, [tag | {"value": value} for value in values]

    def _union(self, depth):
        members = [self.any(depth) for _ in range(self._random.randint(1, 3))]
        return {"anyOf": [schema for schema, _ in members]}, [value for _, values in members for value in values]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 20))])
def test_the_compiled_decoder_takes_every_value_that_fits_a_schema(tmp_path, seed):
    shapes = Shapes(seed)
    fields = {f"field{index}": shapes.any(3) for index in range(60)}
    properties = {name: schema for name, (schema, _) in fields.items()}
    changes = {"": shapes.named, "TokenCount.properties": properties, "ListQuery.properties": properties}
    generate_vendor(write_overlay(tmp_path / "acme.yaml", changes), tmp_path / "acme.py")

    decode = msgspec.json.Decoder(runpy.run_path(tmp_path / "acme.py")["TokenCount"]).decode
    for name, (_, values) in fields.items():
        for value in values:
            decoded = getattr(decode(msgspec.json.encode({"input_tokens": 1, name: value})), name)
            assert decoded == value or "(" in repr(decoded), name  # Only a struct differs from its JSON.
