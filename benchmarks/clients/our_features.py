import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import httpx
import msgspec

import respwire
from benchmarks import traffic
from benchmarks.clients import EMBEDDING_MODEL, KEY, MODEL
from benchmarks.clients.inputs import ASK, Rivers, deltas, document
from benchmarks.feature_traffic import recordings
from respwire_vendors import openai, xai


class River(msgspec.Struct):
    name: str
    length: int
    navigable: bool
    towns: list[str]


class RiverStructs(msgspec.Struct):
    rivers: list[River]


@cache
def _history(size):
    return respwire.History(traffic.history(size))


class Sync:
    def __init__(self, url):
        self.url, options = url, {"base_url": url, "api_key": KEY}
        self.client = openai.Client(**options)
        self.responses = self.client.responses
        self.chat = openai.Client(**options, wire="chat").responses
        self.own = openai.Client(**options, http_client=httpx.Client()).responses
        self.quirky = xai.Client(**options).responses
        self.plain = {wire: respwire.Client(**options, wire=wire).responses for wire in ("responses", "chat")}
        self.connection, self.socket = self.responses.connect(), None
        self.cache = Path(mkdtemp(), "vectors.db")

    def parse_struct(self, size):
        return self.responses.parse(RiverStructs, **ASK).value.rivers

    def parse_pydantic(self, size):
        return self.responses.parse(Rivers, **ASK).value.rivers

    def partial(self, size):
        with self.responses.stream_parse(Rivers, **ASK) as stream:
            for snapshot in stream:  # noqa: B007 (the last one is the result)
                pass
        return snapshot["rivers"]

    def run(self, size):
        cities = []

        def look_up(city: str) -> str:
            """Find a city."""
            cities.append(city)
            return traffic.ANSWER

        self.responses.run(tools=[look_up], **ASK)
        return cities

    def history(self, size):
        self.responses.create(model=MODEL, input=_history(size))
        return _history(size)

    def pending(self, size):
        call = {"type": "function_call", "name": "look_up", "arguments": "{}"}
        history = respwire.History(call | {"call_id": f"call_{number}"} for number in range(size))
        calls = history.pending_calls
        for pending in calls:
            history.add_tool_output(pending.call_id, traffic.ANSWER)
        return calls

    def chat_call(self, size):
        self.chat.create(model=MODEL, input=traffic.history(size))
        return range(size)

    def chat_text(self, size):
        return _stream(self.chat)

    chat_arguments = chat_text

    def quirks(self, size):
        tools = [
            {"type": "web_search", "search_context_size": "low"},
            {"type": "code_interpreter", "container": "auto"},
        ]
        self.quirky.create(model="grok-4", input=traffic.history(size), tools=tools, background=False)
        return range(size)

    def slow_path(self, size):
        return self.responses.create(**ASK).output

    def recordings(self, size):
        for number, row in list(enumerate(recordings())) * (size // 100):
            responses, request = self.plain[row["api"]], ASK | {"model": str(number)}
            _stream(responses, request) if row["stream"] else responses.create(**request)
        return range(size)

    def attachment(self, size):
        self.responses.create(model=MODEL, input=[{"role": "user", "content": [respwire.file(document(size))]}])
        return range(size)

    def bulk(self, size, cache=None):
        return self.client.embedder(EMBEDDING_MODEL).embed(traffic.texts(size), cache=cache)

    def bulk_new_cache(self, size):
        with TemporaryDirectory() as folder:
            return self.bulk(size, Path(folder, "vectors.db"))

    def bulk_cached(self, size):
        return self.bulk(size, self.cache)

    def socket_turn(self, size):
        self.socket = self.socket or self.connection.__enter__()
        return _stream(self.socket)

    socket_paced = socket_turn

    def own_calls(self, size):
        return [self.own.create(**ASK) for _ in range(size)]

    def own_stream(self, size):
        return _stream(self.own)

    own_paced = own_stream

    def command(self, size):
        ask = [sys.executable, "-m", "respwire", "ask", "--base-url", self.url, "--model", MODEL]
        return subprocess.check_output(ask, input=traffic.QUESTION, text=True).split()

    def generate(self, size):
        with TemporaryDirectory() as folder:
            overlays = sorted((shutil.copytree("spec", Path(folder, "spec")) / "vendors").iterdir(), key=_openai_first)
            for overlay in overlays[size:]:
                overlay.unlink()
            shutil.copy("pyproject.toml", folder)
            subprocess.check_output([sys.executable, "-m", "respwire_codegen"], cwd=folder)
        return overlays[:size]


def _openai_first(overlay):
    """Other overlays extend that one."""
    return overlay.stem != "openai", overlay.stem


def _stream(responses, request=ASK):
    with responses.stream(**request) as stream:
        return deltas(stream)
