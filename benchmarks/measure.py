"""Measures one client on one row, in a process of its own: `measure MODULE CLASS ROW URL SECONDS`. Prints JSON."""

import asyncio
import inspect
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from importlib import import_module
from statistics import quantiles
from typing import Any

from benchmarks.rows import ROWS, Row
from benchmarks.traffic import sent_at

_FEWEST_ROUNDS = 3


def _work(client_class: Any, url: str, row: Row) -> Callable[[Callable[[str], Any]], list[Any]]:
    """A function that does the row's work once, and gives each request's result. A stream's deltas go through `see`."""
    unbound = getattr(client_class, row.method)
    if not (inspect.iscoroutinefunction(unbound) or inspect.isasyncgenfunction(unbound)):
        blocking = getattr(client_class(url), row.method)
        if inspect.isgeneratorfunction(unbound):
            return lambda see: [[see(delta) for delta in blocking(row.argument)]]
        return lambda see: [blocking(row.argument)]

    async def make() -> Any:
        return getattr(client_class(url), row.method)

    loop = asyncio.new_event_loop()
    method = loop.run_until_complete(make())
    streams = inspect.isasyncgenfunction(unbound)

    async def one(see: Callable[[str], Any]) -> Any:
        return [see(delta) async for delta in method(row.argument)] if streams else await method(row.argument)

    async def many(see: Callable[[str], Any]) -> list[Any]:
        if row.concurrency == 1:
            return [await one(see)]
        return await asyncio.gather(*(one(see) for _ in range(row.concurrency)))

    return lambda see: loop.run_until_complete(many(see))


def measure(client_class: Any, row: Row, url: str, seconds: float) -> dict[str, float]:
    work = _work(client_class, url, row)
    for result in work(len):  # This round also warms up.
        if len(result) != row.size:
            raise SystemExit(f"The result has length {len(result)}, not {row.size}.")
    rounds, end, start = 0, time.monotonic() + seconds, time.process_time()
    while rounds < _FEWEST_ROUNDS or time.monotonic() < end:
        work(len)
        rounds += 1
    figures = {"seconds": (time.process_time() - start) / rounds}
    figures["peak_bytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    if row.paced:
        streams = work(lambda delta: time.monotonic() - sent_at(delta))
        percentiles = quantiles([delay for stream in streams for delay in stream], n=100, method="inclusive")
        figures |= {"median_delay": percentiles[49], "p99_delay": percentiles[98]}
    return figures


def main(module: str, name: str, row: str, url: str, seconds: str) -> None:
    client_class = getattr(import_module(f"benchmarks.clients.{module}"), name)
    able = hasattr(client_class, ROWS[row].method)
    print(json.dumps(measure(client_class, ROWS[row], url, float(seconds)) if able else {}), flush=True)
    os._exit(0)  # Each client has its own way to close, and closing is not measured.


if __name__ == "__main__":
    main(*sys.argv[1:])
