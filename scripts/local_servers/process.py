"""Runs a server process for the length of a `with` block."""

import os
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from scripts.local_servers.cache import CACHE
from scripts.local_servers.server import SetupError

HOST = "127.0.0.1"
START_SECONDS = 180

# Runs the server beside a watcher that ends their process group when our pipe closes, so that the server stops even
# if this process is killed outright.
_WATCHED = 'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-'


def free_port() -> int:
    """A loopback port that nothing listens on."""
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def running(command: Sequence[str | Path], ready_url: str, settings: Mapping[str, str] = {}) -> Iterator[None]:
    """Start the command, and wait until the URL answers. The user's own settings for the server do not reach it."""
    environment = {"PATH": os.defpath, "HOME": str(CACHE / "home"), **settings}
    with (
        tempfile.TemporaryFile("a+", errors="replace") as log,
        subprocess.Popen(
            ["/bin/sh", "-c", _WATCHED, "sh", *command],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            if not _becomes_ready(process, ready_url):
                log.seek(0)
                raise SetupError(f"{Path(command[0]).name} did not start. Its log ends:\n{log.read()[-2000:]}")
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _becomes_ready(process: subprocess.Popen[bytes], url: str) -> bool:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if http.get(url).is_success:
                    return True
            time.sleep(0.1)
    return False
