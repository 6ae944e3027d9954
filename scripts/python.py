"""Prints the path of a Python from conda-forge, which it installs on first use: `python -m scripts.python 3.14`."""

import sys
from pathlib import Path

from scripts.local_servers.downloads import from_conda


def python(version: str) -> Path:
    # From 3.13 on, the build's name tells the usual interpreter from the free-threaded one.
    build = f"*_cp{version.replace('.', '')}" if int(version.split(".")[1]) >= 13 else "*_cpython"
    spec = f"python {version}.* {build}"
    return from_conda(spec, f"python-{version}", f"Python {version}", show_progress=False) / "python"


if __name__ == "__main__":
    print(python(sys.argv[1]))
