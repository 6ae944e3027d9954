import random
import re

import pytest

import respwire
from respwire.testing import Reply
from tests.overlay.support import call, config_error, output, user

IMAGE = {"type": "input_image", "image_url": "data:image/png;base64,AAAA"}


def text(value, kind="input_text"):
    return {"type": kind, "text": value}


def message(role, content):
    return {"type": "message", "role": role, "content": content}


@pytest.mark.parametrize(
    ("system", "expected"),
    [
        ("{}", {"instructions": "Be {brief}.", "input": "Hi"}),
        ("{template: '<{prompt}> {other}'}", {"instructions": "<Be {brief}.> {other}", "input": "Hi"}),
        ("{role: system}", {"input": [message("system", "Be {brief}."), message("user", "Hi")]}),
        (
            "{role: developer, content: parts, template: '[{prompt}]'}",
            {"input": [message("developer", [text("[Be {brief}.]")]), message("user", "Hi")]},
        ),
    ],
)
def test_the_prompt_goes_where_the_overlay_says(acme, sent, system, expected):
    client = acme(f"responses: {{system: {system}}}")
    assert sent(client, instructions="Be {brief}.") == expected
    assert sent(client) == {"input": "Hi"}


def test_fixed_instructions_stand_beside_the_callers_prompt(acme, sent):
    client = acme("responses: {system: {role: system}, force: {instructions: Fixed.}}")
    assert sent(client, instructions="Mine.") == {
        "instructions": "Fixed.",
        "input": [message("system", "Mine."), message("user", "Hi")],
    }


def test_system_messages_merge_into_one(acme, sent):
    client = acme("responses: {system: {merge: true}}")
    given = [message("system", "B"), user("Hi"), message("developer", [text("C")])]
    assert sent(client, instructions="A", input=given) == {"instructions": "A\n\nB\n\nC", "input": [user("Hi")]}
    assert "only text" in config_error(sent, client, input=[message("system", [IMAGE])])


def test_flat_content_joins_text_and_keeps_attachments(acme, sent):
    given = [
        user([text("a"), text("b")]),
        message("assistant", [text("c", "output_text")]),
        user([text("d", "output_text"), IMAGE]),
    ]
    expected = [user("ab"), message("assistant", "c"), user([text("d"), IMAGE])]
    assert sent(acme("responses: {content: flat}"), input=given)["input"] == expected


def test_typed_content_names_each_part_by_its_speaker(acme, sent):
    client = acme("responses: {content: typed}")
    assert sent(client)["input"] == [message("user", [text("Hi")])]
    assert sent(client, input=[{"role": "assistant", "content": "A"}])["input"] == [
        message("assistant", [text("A", "output_text")])
    ]


def test_a_string_can_be_sent_as_a_list(acme, sent):
    assert sent(acme("responses: {input: list}"))["input"] == [message("user", "Hi")]


def test_the_calls_of_a_turn_are_grouped_and_nothing_is_lost(acme, sent):
    client = acme("responses: {group_calls: true}")
    chance = random.Random(5)
    for _ in range(30):
        given, expected = [], []
        for turn in range(chance.randint(1, 3)):
            ids = [f"{turn}-{number}" for number in range(chance.randint(1, 3))]
            said = [message("assistant", call_id) for call_id in ids if chance.random() < 0.5]
            calls, outputs = list(map(call, ids)), list(map(output, ids))
            spoken = sorted(said + calls, key=lambda item: item.get("call_id") or item["content"])
            given += [user("Go"), *spoken, *outputs]
            expected += [user("Go"), *said, *calls, *outputs]
        assert sent(client, input=given)["input"] == expected


@pytest.mark.parametrize("pattern", ["[A-Za-z0-9]{9}", "^call_[0-9]{8,20}$"])
def test_call_ids_are_rewritten_to_fit_and_stay_paired(acme, sent, pattern):
    client = acme(f"responses: {{call_id_pattern: '{pattern}'}}")
    given = [call("toolu-1"), call("toolu-2"), output("toolu-1"), output("toolu-2")]
    first = sent(client, input=given)["input"]
    one, two, *answers = (item["call_id"] for item in first)
    assert one != two
    assert answers == [one, two]
    assert all(re.fullmatch(pattern, call_id) for call_id in answers)
    assert sent(client, input=first)["input"] == sent(client, input=given)["input"] == first


def test_a_media_type_that_the_vendor_lacks_is_refused(acme, sent):
    client = acme("responses: {media_types: [image/*]}")
    sound = {"type": "input_file", "filename": "a.wav", "file_data": "data:audio/wav;base64,AAAA"}
    assert sent(client, input=[user([IMAGE])])["input"] == [user([IMAGE])]
    assert "audio/wav" in config_error(sent, client, input=[user([sound])])
    assert "audio/wav" in config_error(sent, client, input=[call("a"), output("a") | {"output": [sound]}])


SEALED = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "xyz"}
CLEAR = {"type": "reasoning", "id": "rs_1", "summary": [], "content": [text("Hm.", "reasoning_text")]}


@pytest.mark.parametrize(
    ("reasoning", "item", "model", "replayed"),
    [
        ("{}", SEALED, "m", [SEALED]),
        ("{}", SEALED, "other", []),
        ("{scope: endpoint}", SEALED, "other", [SEALED]),
        ("{keep_ids: false}", SEALED, "m", [{"type": "reasoning", "summary": [], "encrypted_content": "xyz"}]),
        ("{replay: text}", CLEAR, "m", [CLEAR]),
        ("{replay: none}", SEALED, "m", []),
    ],
)
def test_reasoning_replays_as_the_overlay_says(acme, sent, vendor, reasoning, item, model, replayed):
    client, history = acme(f"responses: {{reasoning: {reasoning}}}"), respwire.History()
    vendor.script(Reply.items(item, message("assistant", [text("A", "output_text")])))
    history.add_user("Hi")
    history.add(client.responses.create(model="m", input=history))
    history.add_user("More")
    assert [item for item in sent(client, model, history)["input"] if item.get("type") == "reasoning"] == replayed


@pytest.mark.parametrize(("include", "expected"), [("true", ["reasoning.encrypted_content"]), ("false", None)])
def test_asking_for_encrypted_reasoning_can_be_switched_off(acme, sent, include, expected):
    history = respwire.History()
    history.add_user("Hi")
    assert sent(acme(f"responses: {{reasoning: {{include: {include}}}}}"), input=history).get("include") == expected
