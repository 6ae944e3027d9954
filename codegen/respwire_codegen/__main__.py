"""`python -m respwire_codegen`, at the top of a checkout."""

import gc
import sys
from argparse import ArgumentParser
from pathlib import Path

from respwire.errors import ConfigError
from respwire_codegen import generate


def main(arguments: list[str] | None = None) -> int:
    """Give the exit code: 1 for stale files under `--check`, 2 for a fault in the spec or an overlay."""
    parser = ArgumentParser("python -m respwire_codegen", description="Generate the types and the vendors from spec/.")
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a generated file is stale")
    check = parser.parse_args(arguments).check
    try:
        stale = generate(Path(), check=check)
    except ConfigError as error:
        print(error, file=sys.stderr)
        return 2
    for path in stale:
        print(f"{'Stale' if check else 'Updated' if path.exists() else 'Removed'}: {path}")
    print("Run `make generate`." if check and stale else "The generated files are up to date.")
    return int(check and bool(stale))


if __name__ == "__main__":
    gc.disable()  # A short run that makes many objects.
    sys.exit(main())
