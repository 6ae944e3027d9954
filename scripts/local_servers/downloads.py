"""Fetches programs from conda-forge and models from Hugging Face."""

import asyncio
from pathlib import Path

from scripts.local_servers.cache import CACHE, once


def program(package: str, version: str) -> Path:
    """The `bin` folder of a package's CPU build."""

    async def install(prefix: Path) -> None:
        import rattler

        spec = f"{package} =={version} cpu*"
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, cache_dir=CACHE / "packages")

    folder = once(f"{package}-{version}", f"installing {package} {version}", lambda to: asyncio.run(install(to)))
    return folder / "bin"


def model(repository: str) -> Path:
    """The folder that holds a model's weights and tokenizer."""

    def download(folder: Path) -> None:
        import huggingface_hub

        patterns = ["*.json", "*.txt", "model.safetensors"]
        huggingface_hub.snapshot_download(repository, allow_patterns=patterns, local_dir=folder)

    name = repository.partition("/")[2]
    return once(f"downloads/{name}", f"downloading {name}", download)
