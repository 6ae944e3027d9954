"""Writes overlay files for tests."""

import json

import pytest

import respwire

SCHEMAS = "$.components.schemas"
PARAMETERS = f"{SCHEMAS}.CreateResponse.properties"

# The settings start on line 7.
HEAD = 'overlay: 1.1.0\ninfo: {title: Acme, version: "1"}\nactions:\n  - target: $\n    update:\n      x-vendor:\n'


def overlay_text(settings, *actions):
    """An overlay with these settings, given as YAML, and then these actions, one to a line."""
    lines = [f"        {line}\n" for line in settings.splitlines()]
    return HEAD + "".join(lines) + "".join(f"  - {json.dumps(action)}\n" for action in actions)


def removal(target):
    return {"target": target, "remove": True}


def update(target, value):
    return {"target": target, "update": value}


def user(content):
    return {"role": "user", "content": content}


def call(call_id):
    return {"type": "function_call", "call_id": call_id, "name": "look", "arguments": "{}"}


def output(call_id):
    return {"type": "function_call_output", "call_id": call_id, "output": "seen"}


def config_error(function, *args, **kwargs):
    """The message of the `config` error that the call raises."""
    with pytest.raises(respwire.Error) as caught:
        function(*args, **kwargs)
    assert caught.value.kind == "config"
    return str(caught.value)
