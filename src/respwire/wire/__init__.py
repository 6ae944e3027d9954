"""Reading what a server sends, with no I/O: JSON, SSE, events, usage, errors and waits."""
