import pytest

import respwire
from tests.live.scenarios import BASICS, SHORT


@pytest.mark.parametrize("scenario", BASICS, ids=lambda scenario: scenario.__name__)
def test_basics(model_client, server, scenario):
    scenario(model_client, server.model)


def test_a_follow_up(model_client, server):
    history = respwire.History()
    history.add_user("My name is Ada. Greet me in two words.")
    history.add(model_client.responses.create(model=server.model, input=history, temperature=0, max_output_tokens=16))
    history.add_user("What is my name?")
    reply = model_client.responses.create(model=server.model, input=history, **SHORT)
    assert "Ada" in reply.output_text


def test_40_streams_back_to_back(connect, server):
    # With no retries, one request on a connection that the server has closed would fail the test.
    client = connect(server.vendor, base_url=server.base_url, max_retries=0)
    for _ in range(40):
        with client.responses.stream(
            model=server.model, input="Say hello.", temperature=0, max_output_tokens=2
        ) as stream:
            assert "".join(stream.text())
        assert stream.response.status == "incomplete"


def test_embeddings(connect, server):
    texts = ["How do I make bread rise?", "The bank raised its rates.", "Yeast fills the dough with gas."]
    client = connect(server.vendor, base_url=server.embeddings_url)
    vectors = client.embeddings.create(model=server.embedding_model, input=texts).vectors
    assert (vectors.shape, vectors.dtype) == ((3, 384), "float32")
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1] + 0.1
