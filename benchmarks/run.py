"""Starts the server, and a process for each measurement."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from benchmarks.peers import ROOT, Peer, interpreter
from benchmarks.rows import Row

Figures = dict[str, float]
"""`seconds`, and where they apply `peak_bytes`, `median_delay` and `p99_delay`. Empty if the client cannot do it."""

_STARTS = 7
_OPEN_FILES = 8192
_LONGEST_RUN = 600

_VARIABLES = {
    "PATH": os.environ.get("PATH", ""),
    "PYTHONPATH": os.pathsep.join(str(ROOT / folder) for folder in ("src", "generated", ".")),
    "OPENBLAS_NUM_THREADS": "1",  # Its idle threads spin, which would count as the client's CPU time.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",  # Or else LiteLLM downloads its prices on import.
}


@contextmanager
def serving() -> Iterator[str]:
    """The address of a running server."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))
    command = [sys.executable, "-m", "benchmarks.server"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as server:
        assert server.stdout
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"


def run(peer: Peer, row: Row, server: str, seconds: float) -> Figures:
    client, url = (peer.module, peer.client(row)), f"{server}/{row.reply}/v1"
    if not row.cold:
        figures: Figures = json.loads(_python(peer, "-m", "benchmarks.measure", *client, row.name, url, str(seconds)))
        return figures
    times = []
    for _ in range(_STARTS + 1):  # The first start compiles the modules.
        start = time.monotonic()
        answer = _python(peer, "-m", "benchmarks.first_reply", *client, url)
        times.append(time.monotonic() - start)
        if len(answer) != row.size:
            raise SystemExit(f"{peer.name} gave a wrong answer: {answer!r}")
    return {"seconds": median(times[1:])}


def versions(peer: Peer) -> dict[str, str]:
    """Of the peer's Python and its packages."""
    code = "import sys, importlib.metadata as m; print(sys.version.split()[0], *map(m.version, sys.argv[1:]))"
    return dict(zip(("Python", *peer.packages), _python(peer, "-c", code, *peer.packages).split(), strict=True))


def _python(peer: Peer, *arguments: str) -> str:
    command = [str(interpreter(peer.environment)), *arguments]
    done = subprocess.run(command, env=_VARIABLES, cwd=ROOT, capture_output=True, text=True, timeout=_LONGEST_RUN)
    if done.returncode:
        raise SystemExit(f"{peer.name} failed:\n{done.stderr}")
    return done.stdout.splitlines()[-1]
