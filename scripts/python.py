"""Prints the path of a Python from conda-forge, which it installs on first use: `python -m scripts.python 3.14`."""

import asyncio
import sys
from pathlib import Path

import rattler

from scripts.local_servers.cache import CACHE, once


def python(version: str) -> Path:
    async def install(prefix: Path) -> None:
        # From 3.13 on, the build's name tells the usual interpreter from the free-threaded one.
        build = f"*_cp{version.replace('.', '')}" if int(version.split(".")[1]) >= 13 else "*_cpython"
        spec = f"python {version}.* {build}"
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, cache_dir=CACHE / "packages", show_progress=False)

    folder = once(f"python-{version}", f"installing Python {version}", lambda to: asyncio.run(install(to)))
    return folder / "bin" / "python"


if __name__ == "__main__":
    print(python(sys.argv[1]))
