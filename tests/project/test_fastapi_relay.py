import socket
import threading

import httpx
import pytest
import uvicorn

from examples.fastapi_relay import app
from respwire.testing import Reply
from tests.waiting import eventually

QUESTION = {"model": "m", "prompt": "When is the ferry?"}


@pytest.fixture
def relay(vendor, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", vendor.base_url)
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/ask"
        server.should_exit = True
        thread.join()


def test_it_relays_an_answer_and_an_error(vendor, relay):
    vendor.script("At nine.", Reply.error(401))
    assert httpx.post(relay, json=QUESTION).text == "At nine."
    refused = httpx.post(relay, json=QUESTION)
    assert (refused.status_code, refused.json()) == (502, {"error": "auth"})


def test_it_frees_the_upstream_connection_when_its_reader_leaves(vendor, relay):
    vendor.script(Reply.text("At nine.").hang(4))
    with httpx.stream("POST", relay, json=QUESTION) as reply:
        pieces = reply.iter_text()
        assert (next(pieces), vendor.open_connections) == ("At", 1)
    assert eventually(lambda: vendor.open_connections == 0)
