"""Measures what respwire and other clients cost, on loopback. Run `python -m benchmarks --help`."""
