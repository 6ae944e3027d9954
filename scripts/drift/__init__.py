"""Finds what the installed `openai` package knows of the wire and the spec does not."""
