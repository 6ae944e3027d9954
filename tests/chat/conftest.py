import pytest


@pytest.fixture
def mode():
    """Translation is the same in every mode. The tests of how a stream ends ask for all three."""
    return "sync"


@pytest.fixture
def client(connect):
    return connect(wire="chat")
