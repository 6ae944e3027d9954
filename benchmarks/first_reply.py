"""Imports a client, makes one call and exits: `first_reply MODULE CLASS URL`. It imports nothing else."""

import os
import sys
from importlib import import_module

module, name, url = sys.argv[1:]
client_class = getattr(import_module(f"benchmarks.clients.{module}"), name)
if name == "Sync":
    answer = client_class(url).call("Hello")
else:
    import asyncio

    client = client_class(url)
    answer = asyncio.new_event_loop().run_until_complete(client.call("Hello"))
print(answer, flush=True)
os._exit(0)
