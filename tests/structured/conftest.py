import pytest

import respwire
from respwire.testing import Reply


@pytest.fixture
def read(vendor):
    """Parses a scripted answer: JSON text, or a reply."""
    with vendor.client() as client:

        def parse(target, answer):
            vendor.script(answer)
            return client.responses.parse(target, model="m", input="?").value

        yield parse


@pytest.fixture
def echo(read):
    """Sends a value through the schema's encoding and back."""
    return lambda target, value: read(target, Reply.value(value))


@pytest.fixture
def invalid(read):
    """The message with which an answer is turned down."""

    def message(target, answer):
        with pytest.raises(respwire.InvalidOutputError) as caught:
            read(target, answer)
        assert caught.value.response.output_text == answer
        return str(caught.value)

    return message
