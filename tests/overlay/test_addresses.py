"""Addresses, keys and headers, and what `extends` hands down of them."""

import pickle

import pytest

import respwire
from respwire.testing import Reply, ScriptedVendor
from tests.overlay.support import config_error, removal


def test_placeholders_come_from_the_caller_the_environment_or_a_default(acme, sent, vendor, monkeypatch):
    overlay = (
        f"base_url: {vendor.base_url}/{{region}}\nvariables: {{region: {{env: ACME_REGION, default: north}}}}\n"
        "responses: {path: '/{model}/answers?v=2'}"
    )
    sent(acme(overlay, base_url=None))
    monkeypatch.setenv("ACME_REGION", "south")
    sent(acme(overlay, base_url=None))
    sent(acme(overlay, base_url=None, variables={"region": "a/b?"}), model="x/y")
    assert [seen.path for seen in vendor.requests] == [
        "/v1/north/m/answers?v=2",
        "/v1/south/m/answers?v=2",
        "/v1/a%2Fb%3F/x%2Fy/answers?v=2",
    ]


def test_a_missing_or_misspelt_variable_is_named(acme):
    overlay = "base_url: http://127.0.0.1/{region}"
    assert "region" in config_error(acme, overlay, base_url=None)
    assert "'region'" in config_error(acme, overlay, base_url=None, variables={"regoin": "a"})


def test_an_endpoint_and_a_model_can_have_their_own_address(acme, sent, vendor):
    url = vendor.base_url
    overlay = f"base_url: {url}\nchat: {{base_url: {url}/old}}\nmodels: {{big*: {{base_url: {url}/big}}}}"
    sent(acme(overlay, base_url=None), "big-1")
    sent(acme(overlay, base_url=None, wire="chat"))
    assert [seen.path for seen in vendor.requests] == ["/v1/big/responses", "/v1/old/chat/completions"]


def test_a_null_path_means_that_the_endpoint_is_absent(acme, vendor):
    client = acme("embeddings: {path: null}")
    assert "embeddings" in config_error(client.embeddings.create, model="e", input="a")
    assert not vendor.requests


def test_a_header_is_left_out_while_a_placeholder_is_unset(acme, sent, vendor):
    overlay = (
        "headers: {X-Fixed: one, x-model: '{model}', x-user: 'id {user}', x-session: '{session_id}'}\n"
        "responses: {headers: {x-fixed: two}}"
    )
    assert sent(acme(overlay)) == {"input": "Hi"}
    assert sent(acme(overlay, variables={"user": "7"}), session_id="s") == {"input": "Hi", "prompt_cache_key": "s"}
    bare, full = ({name: value for name, value in seen.headers.items() if "x-" in name} for seen in vendor.requests)
    assert bare == {"x-fixed": "two", "x-model": "m"}
    assert full == bare | {"x-user": "id 7", "x-session": "s"}


def test_the_session_id_can_go_in_a_header_alone(acme, sent, vendor):
    client = acme("headers: {x-session: '{session_id}'}\nresponses: {session_key: false}")
    assert sent(client, session_id="s") == {"input": "Hi"}
    assert vendor.requests[0].headers["x-session"] == "s"


def test_the_key_goes_in_the_overlays_header_alone(acme, sent, vendor, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "from-environment")
    overlay = "auth: {env: ACME_KEY, header: X-Api-Key, prefix: 'Key '}"
    sent(acme(overlay, api_key=None))
    sent(acme(overlay, api_key=lambda: "from-function"))
    assert [seen.headers["x-api-key"] for seen in vendor.requests] == ["Key from-environment", "Key from-function"]
    assert "authorization" not in vendor.requests[0].headers


def test_an_endpoint_and_a_model_can_take_the_key_their_own_way(acme, sent, vendor, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "usual")
    monkeypatch.setenv("ACME_BIG_KEY", "big")
    overlay = "auth: {env: ACME_KEY}\nchat: {auth: {header: x-key}}\nmodels: {big: {auth: {env: ACME_BIG_KEY}}}"
    sent(acme(overlay, api_key=None))
    sent(acme(overlay, api_key=None), "big")
    sent(acme(overlay, api_key=None, wire="chat"), "big")
    keys = [(seen.headers.get("authorization"), seen.headers.get("x-key")) for seen in vendor.requests]
    assert keys == [("Bearer usual", None), ("Bearer big", None), (None, "Bearer big")]


def test_the_key_does_not_follow_a_redirect_to_another_host(acme, sent, vendor):
    with ScriptedVendor("ok") as other:
        vendor.script(Reply.raw("", status=307, headers={"location": f"{other.base_url}/responses"}))
        with pytest.raises(respwire.Error):
            sent(acme("auth: {header: x-api-key}"))
        assert not other.requests


def test_a_file_extends_another_by_its_path(acme, write, sent, vendor):
    parent = "headers: {x-a: a, x-b: b}\nresponses: {drop: [top_p], path: /answers}"
    write(parent, removal("$.components.schemas.CreateResponse.properties.user"), name="parent.yaml")
    client = acme("extends: parent.yaml\nresponses: {drop: [temperature]}", removal("$['x-vendor'].headers['x-b']"))
    assert sent(client, top_p=1, temperature=1) == {"input": "Hi"}
    assert "user" in config_error(sent, client, user="u")
    (seen,) = vendor.requests
    assert (seen.path, seen.headers["x-a"], seen.headers.get("x-b")) == ("/v1/answers", "a", None)


def test_a_vendor_at_another_address_inherits_the_rules_but_no_variables(acme, sent, vendor, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, "not-for-acme")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{vendor.base_url}/wrong")
    overlay = f"extends: openai\nbase_url: {vendor.base_url}"
    assert "api_key" in config_error(acme, overlay, base_url=None, api_key=None)
    assert sent(acme(overlay, base_url=None)) == {"input": "Hi", "store": False}
    assert vendor.requests[0].path == "/v1/responses"
    assert "not-for-acme" not in vendor.requests[0].headers.values()


def test_a_vendor_from_a_file_pickles(write, connect, sent, vendor):
    path = write("responses: {drop: [top_p]}")
    pickled = pickle.dumps(respwire.Vendor.from_file(path))
    path.unlink()
    vendor.script("ok")
    assert sent(connect(pickle.loads(pickled)), top_p=1) == {"input": "Hi"}
