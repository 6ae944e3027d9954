"""Turns the spec and the vendors' overlays into `respwire_types` and `respwire_vendors`.

`reader` brings the schemas into a plain form, `replies` and `requests` make the two views of them, and `classes` has
datamodel-code-generator write those as structs and TypedDicts. `modules` puts them in the templates of the modules.
"""

from respwire_codegen.build import generate, generate_vendor

__all__ = ["generate", "generate_vendor"]
