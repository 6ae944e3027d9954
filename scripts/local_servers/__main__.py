"""Sets up both servers ahead of their first use: `python -m scripts.local_servers`."""

import sys

from scripts.local_servers import SetupError, llama_cpp_server
from scripts.local_servers.cache import CACHE

try:
    llama_cpp_server.set_up()  # takes its models from Ollama, so that is set up too
except SetupError as error:
    sys.exit(str(error))
print(f"Ollama, llama.cpp and their models are in {CACHE}")
