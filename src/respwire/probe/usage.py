"""Reads from the replies so far how a wire's token counts add up."""

from respwire.probe.bench import Bench
from respwire.settings.replies import Usage
from respwire.wire.usage import count_tokens

_AS_STATED = Usage(reasoning="beside", cached="beside")


def read_usage(bench: Bench) -> None:
    examples: dict[tuple[str, str], str] = {}
    summary = "No reply had any."
    for reply in bench.replies[bench.wire]:
        usage = reply._document().get("usage")
        if isinstance(usage, dict) and (counts := count_tokens(usage | {"total_tokens": None}, _AS_STATED)):
            summary = "Input and output add up to the total."
            total, cached = usage.get("total_tokens"), counts.cache_read + counts.cache_write
            beyond = total - counts.input - counts.output if isinstance(total, int) else 0
            sums = f"input {counts.input}, cached {cached}, output {counts.output}, reasoning {counts.reasoning}"
            for setting in _explaining(beyond, cached, counts.reasoning):
                examples.setdefault(setting, f"A reply counted {sums}, and a total of {total}.")
    for (name, value), evidence in examples.items():
        bench.note("usage", evidence, {"usage": {name: value}})
    if not examples:
        bench.note("usage", summary)


def _explaining(beyond: int, cached: int, reasoning: int) -> list[tuple[str, str]]:
    """The settings that account for what a total holds beyond input and output."""
    if beyond <= 0:
        return []
    if beyond == reasoning:
        return [("reasoning", "beside")]
    if beyond == cached:
        return [("cached", "beside")]
    if beyond == cached + reasoning:
        return [("reasoning", "beside"), ("cached", "beside")]
    return [] if reasoning else [("surplus", "reasoning")]
