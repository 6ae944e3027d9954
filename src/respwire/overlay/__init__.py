"""Reads the spec and the vendors' overlay files. Needs no generated code."""

from respwire.overlay.schemas import accepted_parameters
from respwire.overlay.spec import Spec, load_spec

__all__ = ["Spec", "accepted_parameters", "load_spec"]
