"""Has datamodel-code-generator turn types into annotations.

It is given a document made here from the model, with numbers for names. So it has no reference to fetch and no
extension to obey, and what it returns is parsed and written again, never copied.
"""

import ast
import json
from collections.abc import Callable, Iterable
from typing import Any

from datamodel_code_generator import DataModelType, LiteralType, PythonVersion
from datamodel_code_generator.model import get_data_model_types
from datamodel_code_generator.parser.jsonschema import JsonSchemaParser

from respwire_codegen.model import Choice, Form, ListOf, MapOf, Named, Scalar, Type, names_in
from respwire_codegen.source import Code, Group, literal

Spelling = Callable[[str], str]
"""How a module refers to a named schema."""


class Annotations:
    """The annotations for one module's types. Those of requests take any `Sequence` or `Mapping`."""

    def __init__(self, types: Iterable[Type], *, requests: bool) -> None:
        by_key = {repr(type_): type_ for type_ in types}  # As tuples, a choice of 0 would equal a choice of False.
        names = dict.fromkeys(name for type_ in by_key.values() for name in names_in(type_))
        self._numbers = {name: f"T{index}" for index, name in enumerate(names)}
        self._names = {number: name for name, number in self._numbers.items()}
        self._trees = dict(zip(by_key, self._translate(by_key.values(), requests), strict=True)) if by_key else {}

    def code(self, type_: Type, spell: Spelling) -> Code:
        """The annotation for one of the types."""
        return expression(self._trees[repr(type_)], lambda name: spell(self._names[name]) if name in self._names else name)

    def _translate(self, types: Iterable[Type], requests: bool) -> list[ast.expr]:
        properties = {f"f{index}": self._schema(type_) for index, type_ in enumerate(types)}
        schemas: dict[str, Any] = {number: {"type": "object", "properties": {}} for number in self._names}
        schemas["Fields"] = {"type": "object", "properties": properties, "required": list(properties)}
        kind = DataModelType.TypingTypedDict if requests else DataModelType.MsgspecStruct
        target = get_data_model_types(kind, PythonVersion.PY_311)
        parser = JsonSchemaParser(
            json.dumps({"$defs": schemas}),
            data_model_type=target.data_model,
            data_model_root_type=target.root_model,
            data_model_field_type=target.field_model,
            data_type_manager_type=target.data_type_manager,
            target_python_version=PythonVersion.PY_311,
            enum_field_as_literal=LiteralType.All,
            use_generic_container_types=requests,
            use_standard_collections=True,
            use_union_operator=True,
            allow_remote_refs=False,
            skip_root_model=True,
            formatters=[],
        )
        parser.parse_raw()
        fields = next(model.fields for model in parser.results if model.class_name == "Fields")
        return [ast.parse(field.data_type.type_hint, mode="eval").body for field in fields]

    def _schema(self, type_: Type) -> dict[str, Any]:
        schemas = [self._form(form) for form in type_]
        return {"anyOf": schemas} if len(schemas) > 1 else next(iter(schemas), {})

    def _form(self, form: Form) -> dict[str, Any]:
        match form:
            case Named(name):
                return {"$ref": f"#/$defs/{self._numbers[name]}"}
            case Scalar(name):
                return {"type": name}
            case Choice(values):
                return {"enum": values}
            case ListOf(members):
                return {"type": "array", "items": self._schema(members)}
            case MapOf(members):
                return {"type": "object", "additionalProperties": self._schema(members) or True}


def expression(tree: ast.expr, spell: Spelling) -> Code:
    """An annotation's syntax tree as code, with each name, dotted or not, spelt for the module that gets it."""
    match tree:
        case ast.Name() | ast.Attribute():
            return spell(ast.unparse(tree))
        case ast.BinOp(left, ast.BitOr(), right):
            first = expression(left, spell)
            before = first.items if isinstance(first, Group) and not first.closing else (first,)
            return Group("", (*before, expression(right, spell)))
        case ast.Subscript(generic, arguments):
            members = arguments.elts if isinstance(arguments, ast.Tuple) else [arguments]
            return Group(f"{expression(generic, spell)}[", tuple(expression(one, spell) for one in members), "]")
        case ast.List(members):
            return Group("[", tuple(expression(one, spell) for one in members), "]")
    value = ast.literal_eval(tree)
    return "..." if value is ... else literal(value)
