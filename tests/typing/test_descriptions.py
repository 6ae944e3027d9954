import ast
from itertools import pairwise
from pathlib import Path

GENERATED = Path(__file__).parents[2] / "generated"


def fields():
    """Each field of a struct or a TypedDict, and the statement after it."""
    for path in sorted(GENERATED.glob("*/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef) and node.keywords:
                for field, following in pairwise([*node.body, None]):
                    if isinstance(field, ast.AnnAssign):
                        yield f"{path.stem}.{node.name}.{field.target.id}", following


def test_every_parameter_and_field_carries_its_description():
    found = dict(fields())
    assert {"params.RunResponse.model", "__init__.Usage.input_tokens", "openrouter.Usage.cost"} <= found.keys()
    assert [name for name, following in found.items() if not isinstance(following, ast.Expr)] == []
