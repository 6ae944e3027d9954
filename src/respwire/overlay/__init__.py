"""Reads the spec and the vendors' overlay files. Needs no generated code."""

from respwire.overlay.language import json_schema
from respwire.overlay.load import Overlay, load_overlay
from respwire.overlay.schemas import accepted_parameters
from respwire.overlay.spec import Spec, load_spec

__all__ = ["Overlay", "Spec", "accepted_parameters", "json_schema", "load_overlay", "load_spec"]
