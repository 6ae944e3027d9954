"""Strict structured output: a type becomes a schema in the vendor's dialect, and the answer a value of that type."""

from respwire.structured.parsing import Parsed, parse, strict_schema
from respwire.structured.streaming import AsyncObjectStream, ObjectStream

__all__ = ["AsyncObjectStream", "ObjectStream", "Parsed", "parse", "strict_schema"]
