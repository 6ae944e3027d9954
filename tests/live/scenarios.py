"""What any working vendor must do. Each scenario takes a client whose calls block, and a model's name.

The model is tiny, and its arithmetic differs a little between processors. So the prompts are ones that it answers by a
wide margin, and the assertions leave the wording to it.
"""

from dataclasses import dataclass
from typing import Literal

import pytest

import respwire

QUESTION = "What is the capital of France? Answer in one sentence."
LONG_TASK = "Write a long story about a lighthouse keeper."
SHORT = {"temperature": 0, "max_output_tokens": 100}
TOO_SHORT = {"temperature": 0, "max_output_tokens": 16}


@dataclass
class City:
    name: str
    country: str
    continent: Literal["Africa", "Asia", "Europe", "South America"]


@dataclass
class Story:
    first_chapter: str
    second_chapter: str
    third_chapter: str
    fourth_chapter: str


def text(client, model):
    reply = client.responses.create(model=model, input=QUESTION, **SHORT)
    assert reply.status == "completed"
    assert "Paris" in reply.output_text
    assert reply.tokens.input + reply.tokens.cache_read > 0
    assert reply.tokens.output > 0


def stream(client, model):
    with client.responses.stream(model=model, input=QUESTION, **SHORT) as events:
        seen = list(events)
    deltas = [event.delta for event in seen if event.type == "response.output_text.delta"]
    assert len(deltas) > 1
    assert seen[-1].type == "response.completed"
    assert "Paris" in events.response.output_text
    assert events.response.output_text == "".join(deltas)
    assert events.response.tokens.output > 0


def cut_off(client, model):
    with client.responses.stream(model=model, input=LONG_TASK, **TOO_SHORT) as events:
        assert list(events)[-1].type == "response.incomplete"
    with pytest.raises(respwire.TruncatedError) as raised:
        client.responses.parse(Story, model=model, input=LONG_TASK, **TOO_SHORT)
    for cut in (events.response, raised.value.response):
        assert cut.status == "incomplete"
        assert cut.incomplete_details.reason == "max_output_tokens"
        assert cut.output_text


def schema(client, model):
    # The prompt names neither JSON nor a field, so only an enforced schema can give this shape.
    city = client.responses.parse(City, model=model, input="Lima is a city in Peru, South America.", **SHORT).value
    assert isinstance(city, City)
    assert "Lima" in city.name


BASICS = [text, stream, cut_off, schema]
