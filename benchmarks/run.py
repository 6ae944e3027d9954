"""Starts the server, and a process for each measurement."""

import json
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.peers import ROOT, Peer, interpreter
from benchmarks.rows import Row

Figures = dict[str, float]
"""`seconds`, and where they apply `peak_bytes`, `median_delay` and `p99_delay`."""

_OPEN_FILES = 8192

# Nothing else is passed on, so all clients keep their bytecode and none meets a proxy.
_VARIABLES = {
    "RESPWIRE_CORPUS": os.environ.get("RESPWIRE_CORPUS", ""),
    "PYTHONWARNINGS": "ignore",
    "PATH": os.environ.get("PATH", ""),
    "PYTHONPATH": os.pathsep.join(str(ROOT / folder) for folder in ("src", "generated", "codegen", ".")),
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


def run(peers: list[Peer], row: Row, server: str, seconds: float) -> dict[str, Figures]:
    """The best figures of each peer that can do the row. They take turns, so a slow spell of the machine hits all."""
    url = f"{server}/{row.reply}/{row.size}/v1"
    clients = {peer: (peer.module, name) for peer in peers if (name := peer.client(row))}
    turns: dict[str, Callable[[], Figures]]
    with ExitStack() as stack:
        if row.cold:
            turns = {peer.name: partial(_start, peer, row, *client, url) for peer, client in clients.items()}
        else:
            scratch = stack.enter_context(TemporaryDirectory())
            processes = {
                peer.name: stack.enter_context(
                    _python(peer, "-m", "benchmarks.measure", *client, row.name, url, TMPDIR=scratch)
                )
                for peer, client in clients.items()
            }
            turns = {name: partial(_turn, process, seconds) for name, process in processes.items() if _answer(process)}
        taken = [{name: turn() for name, turn in turns.items()} for _ in range(row.turns)]
    return {name: {key: min(each[name][key] for each in taken) for key in taken[0][name]} for name in turns}


def versions(peer: Peer) -> dict[str, str]:
    """Of the peer's Python and its packages."""
    code = "import sys, importlib.metadata as m; print(sys.version.split()[0], *map(m.version, sys.argv[1:]))"
    found, _ = _python(peer, "-c", code, *peer.packages).communicate()
    return dict(zip(("Python", *peer.packages), found.split(), strict=True))


def _start(peer: Peer, row: Row, *arguments: str) -> Figures:
    start = time.monotonic()
    answer, _ = _python(peer, "-m", "benchmarks.first_reply", *arguments).communicate()
    if len(answer.strip()) != row.size:
        raise SystemExit(f"{peer.name} gave a wrong answer: {answer!r}")
    return {"seconds": time.monotonic() - start}


def _turn(process: subprocess.Popen[str], seconds: float) -> Any:
    print(seconds, file=process.stdin, flush=True)
    return _answer(process)


def _answer(process: subprocess.Popen[str]) -> Any:
    assert process.stdout
    if not (line := process.stdout.readline()):
        raise SystemExit(f"This failed: {process.args!r}")
    return json.loads(line)


def _python(peer: Peer, *arguments: str, **variables: str) -> subprocess.Popen[str]:
    command, pipe = [str(interpreter(peer.environment)), *arguments], subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, env=_VARIABLES | variables, cwd=ROOT, text=True)
