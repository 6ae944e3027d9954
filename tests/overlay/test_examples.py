"""An example overlay sends the same requests from its file as from its generated module."""

import importlib
import re
import sys
from pathlib import Path

import pytest

import respwire
from respwire.testing import Reply
from respwire_codegen import generate_vendor
from tests.overlay.support import config_error, user

MANUAL = Path(__file__).parents[2] / "docs" / "overlays.md"
IMAGE = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    """For a page's first overlay: the vendor from its file, and its generated module."""

    def both_ways(page):
        path = tmp_path / "acme.yaml"
        path.write_text(re.search(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)[1], encoding="utf-8")
        generate_vendor(path, tmp_path / "acme.py")
        monkeypatch.syspath_prepend(tmp_path)
        return respwire.Vendor.from_file(path), importlib.import_module("acme")

    yield both_ways
    sys.modules.pop("acme", None)


def shown(request):
    return request.path, request.body, request.headers | {"idempotency-key": ""}


def test_the_manuals_example(both_ways, connect, vendor):
    vendor.otherwise = Reply.text("ok", usage={"input_tokens": 1, "credits": 0.5})
    for source in both_ways(MANUAL):
        client = connect(source)
        reply = client.responses.create(model="acme-mini", input="Hi", temperature=1, max_output_tokens=9, lane="slow")
        assert "conversation" in config_error(client.responses.create, model="m", input="Hi", conversation="c")
    assert reply.usage.credits == 0.5
    from_file, generated = vendor.requests
    assert shown(from_file) == shown(generated)
    assert generated.json == {"model": "acme-mini", "input": "Hi", "store": False, "token_limit": 9, "lane": "slow"}


def test_the_acme_example(both_ways, corpus, connect, vendor, monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "acme-key")
    vendor.otherwise = Reply.text("ok", usage={"input_tokens": 1, "cost": 0.5})
    given = [user([{"type": "input_text", "text": "Hi"}]), user([IMAGE])]
    for source in both_ways(corpus / "design.md"):
        assert "region" in config_error(connect, source, base_url=None)
        client = connect(source, api_key=None)
        knobs = {"temperature": 1, "max_output_tokens": 9, "tier": "bulk", "session_id": "s"}
        reply = client.responses.create(model="m", instructions="Be brief.", input=given, **knobs)
        for name, value in {"previous_response_id": "r", "store": True}.items():
            assert name in config_error(client.responses.create, model="m", input="Hi", **{name: value})
    assert (reply.output_text, reply.usage.cost) == ("ok", 0.5)
    from_file, generated = vendor.requests
    assert shown(from_file) == shown(generated)
    assert generated.path == "/v1/answers"
    assert generated.headers.items() >= {"x-api-key": "acme-key", "x-acme-model": "m", "x-acme-session": "s"}.items()
    prompt = [{"type": "input_text", "text": "<rules>Be brief.</rules>"}]
    assert generated.json == {
        "model": "m",
        "input": [{"type": "message", "role": "developer", "content": prompt}, user("Hi"), user([IMAGE])],
        "max_tokens": 9,
        "tier": "bulk",
        "prompt_cache_key": "s",
        "parallel_tool_calls": False,
        "store": False,
        "stream": True,
    }
