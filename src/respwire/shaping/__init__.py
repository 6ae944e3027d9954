"""Turns the caller's parameters into the body that a vendor wants.

Both steps change the top-level dict, which is ours, and copy whatever they change below it, which is the caller's.
"""

from respwire.shaping.messages import shape_messages
from respwire.shaping.rules import apply_rules

__all__ = ["apply_rules", "shape_messages"]
