"""Reading the request schemas of a document."""

from collections.abc import Iterable
from typing import Any

Schema = dict[str, Any]

REF_PREFIX = "#/components/schemas/"
REQUEST_ROOTS = (
    "CreateResponse",
    "CountTokens",
    "CompactResponse",
    "CreateEmbedding",
    "CreateConversation",
    "UpdateConversation",
    "CreateItems",
    "RetrieveQuery",
    "ListQuery",
)


class Shape:
    """All the forms that a value can take at one place, with references and unions resolved."""

    def __init__(self, document: Schema, *schemas: Any) -> None:
        self._document = document
        self.forms: list[Schema] = []
        self.names: set[str] = set()
        """The named schemas that were passed on the way."""
        for schema in schemas:
            self._collect(schema)

    @classmethod
    def named(cls, document: Schema, name: str) -> "Shape":
        """The shape of a named schema. It has no forms if the document lacks the name."""
        return cls(document, {"$ref": REF_PREFIX + name})

    def _collect(self, schema: Any) -> None:
        if not isinstance(schema, dict):
            return
        if "$ref" in schema:
            name = schema["$ref"].removeprefix(REF_PREFIX)
            if name not in self.names:
                self.names.add(name)
                self._collect(self._document["components"]["schemas"].get(name))
        elif unions := [keyword for keyword in ("oneOf", "anyOf", "allOf") if keyword in schema]:
            for member in schema[unions[0]]:
                self._collect(member)
            if "properties" in schema:
                self.forms.append({"properties": schema["properties"]})
        elif schema.get("type") != "null":
            self.forms.append(schema)

    def fields(self) -> list[str]:
        """The properties of every form."""
        return list(dict.fromkeys(name for form in self.forms for name in form.get("properties", {})))

    def field(self, name: str) -> "Shape":
        """The shape of a property."""
        return Shape(self._document, *(form.get("properties", {}).get(name) for form in self.forms))

    def items(self) -> "Shape":
        """The shape of a list's elements."""
        return Shape(self._document, *(form.get("items") for form in self.forms))

    def elements(self) -> "Shape":
        """The shape of what a filter looks at: the value itself, or a list's elements."""
        return Shape(self._document, *(form.get("items", form) for form in self.forms))

    def values(self) -> list[Any]:
        """The values that `enum` and `const` name."""
        named = (form.get("enum", [form.get("const")]) for form in self.forms)
        return [value for values in named for value in values if value is not None]

    def types(self) -> set[str]:
        """The JSON types that the forms declare."""
        declared = (form.get("type", []) for form in self.forms)
        return {name for names in declared for name in ([names] if isinstance(names, str) else names)} - {"null"}

    def by_tag(self, key: str = "type") -> dict[str, "Shape"]:
        """The forms that are objects, by each value that their `key` can have. Those with none are under `""`."""
        groups: dict[str, list[Schema]] = {}
        for form in self.forms:
            if "properties" in form:
                for tag in self.only(form).field(key).values() or [""]:
                    groups.setdefault(str(tag), []).append(form)
        return {tag: Shape(self._document, *forms) for tag, forms in groups.items()}

    def join(self, shapes: Iterable["Shape"]) -> "Shape":
        """The forms of several shapes of this document."""
        return Shape(self._document, *(form for shape in shapes for form in shape.forms))

    def only(self, form: Schema) -> "Shape":
        """The shape of one form."""
        return Shape(self._document, form)

    def is_open(self) -> bool:
        """Whether it can be an object with properties that are not declared."""
        return any(
            form.get("additionalProperties") not in (None, False)
            or ("properties" not in form and form.get("type", "object") == "object" and not self.only(form).values())
            for form in self.forms
        )


def accepted_parameters(document: Schema) -> dict[str, dict[str, Any]]:
    """For each request, its parameter names. An object of options maps to its own names, anything else to `None`."""
    return {root: _names(Shape.named(document, root), frozenset()) for root in REQUEST_ROOTS}


def _names(shape: Shape, above: frozenset[str]) -> dict[str, Any]:
    names: dict[str, Any] = {}
    for name in shape.fields():
        field = shape.field(name)
        is_options = len(field.forms) == 1 and not field.is_open() and not field.names & above
        names[name] = (_names(field, above | field.names) or None) if is_options else None
    return names
