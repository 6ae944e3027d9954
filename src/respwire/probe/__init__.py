"""Learns from a few tiny requests how a server departs from the protocol, and drafts its overlay."""

from respwire.probe.bench import MAX_REQUESTS, Bench
from respwire.probe.draft import overlay_text
from respwire.probe.survey import survey

__all__ = ["MAX_REQUESTS", "Bench", "overlay_text", "survey"]
