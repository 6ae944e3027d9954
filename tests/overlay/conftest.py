import pytest

import respwire
from tests.overlay.support import overlay_text


@pytest.fixture
def mode():
    return "sync"


@pytest.fixture
def write(tmp_path):
    def write(settings="wire: responses", *actions, name="acme.yaml"):
        path = tmp_path / name
        path.write_text(overlay_text(settings, *actions), encoding="utf-8")
        return path

    return write


@pytest.fixture
def acme(write, connect, vendor):
    """Makes a client from an overlay's settings and actions."""
    vendor.otherwise = "ok"
    return lambda *overlay, **options: connect(respwire.Vendor.from_file(write(*overlay)), **options)


@pytest.fixture
def sent(vendor):
    """Makes a call, and gives the body that arrived, less its model."""

    def sent(client, model="m", input="Hi", **params):
        client.responses.create(model=model, input=input, **params)
        return {name: value for name, value in vendor.requests[-1].json.items() if name != "model"}

    return sent
