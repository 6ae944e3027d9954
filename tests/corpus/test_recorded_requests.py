"""A Responses request that a vendor accepted is accepted by our client for that vendor."""

import json

import pytest

import respwire
import respwire_vendors

OUR_NAMES = {"lmstudio": "lm_studio", "llamacpp": "llama_cpp", "ollama-cloud": "ollama"}


@pytest.fixture
def mode():
    return "sync"


def accepted_rows(corpus):
    with (corpus / "recordings" / "responses.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [row for row in rows if row["method"] == "POST" and row["request"] and row["status"] < 300]


def send(client, row):
    params = dict(row["request"])
    path = row["path"].partition("?")[0]
    if path.endswith("/input_tokens"):
        client.responses.count_tokens(**params)
    elif path.endswith("/compact"):
        client.responses.compact(**params)
    elif params.pop("stream", False):
        with client.responses.stream(**params) as stream:
            list(stream)
    else:
        client.responses.create(**params)


def test_accepted_requests_are_sent(corpus, connect, vendor):
    clients = {name: connect(respwire_vendors.load(name)) for name in respwire_vendors.IDS}
    plain, rows, refused = connect(), accepted_rows(corpus), {}
    for row in rows:
        # The scripted vendor answers 400, since only the request matters here.
        with pytest.raises(respwire.Error) as caught:
            send(clients.get(OUR_NAMES.get(row["vendor"], row["vendor"]), plain), row)
        if caught.value.kind == "config":
            refused[row["id"]] = str(caught.value)
    assert refused == {}
    assert len(vendor.requests) == len(rows) > 0
