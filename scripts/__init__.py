"""Tools for working on respwire. They are not part of the distribution."""
