"""Python functions as tools, and the loop that runs them for a model."""

from respwire.tools.function import function_tool
from respwire.tools.loop import MaxTurnsError, ToolRun, run

__all__ = ["MaxTurnsError", "ToolRun", "function_tool", "run"]
