"""The shared wire cases: small replies of the kinds that break other clients."""

import json

import pytest

import respwire
from respwire.testing import Reply
from tests.core.events import ASK, one_by_one, read_all


def scripted(reply, split):
    sent = Reply.raw(split(reply["body"].encode()), status=reply["status"], headers=reply["headers"])
    return {"close": sent, "cut": sent.cut(), "hang": sent.hang()}[reply["end"]]


def outcome(client, case):
    if case["call"] == "embed":
        return {"vectors": client.embedder("m").embed(case["inputs"]).tolist()}
    reply = client.responses.create(**ASK) if case["call"] == "create" else read_all(client)[1]
    return {
        "text": reply.output_text,
        "status": reply.status,
        "calls": [[call.name, call.call_id, call.arguments] for call in reply.function_calls],
        "item_types": [item.data["type"] if item.type == "unknown" else item.type for item in reply.output],
    }


@pytest.mark.parametrize("split", [bytes, pytest.param(one_by_one, marks=pytest.mark.slow)])
def test_every_case(corpus, vendor, connect, split):
    cases = [json.loads(line) for line in (corpus / "wire-cases/cases.jsonl").read_bytes().splitlines()]
    got, expected = {}, {case["id"]: case["expect"] for case in cases}
    for case in cases:
        replies, expect = [scripted(reply, split) for reply in case["replies"]], case["expect"]
        vendor.requests.clear()
        vendor.waits.clear()
        vendor.otherwise = lambda request, replies=replies: replies[min(len(vendor.requests), len(replies)) - 1]
        try:
            found = outcome(connect(), case)
        except respwire.Error as error:
            words = expect.get("message_has", "")
            found = {"error": error.kind, "message_has": words if words in str(error) else str(error)}
        found["requests"] = len(vendor.requests)
        found["min_wait"] = min(round(sum(vendor.waits), 1), expect.get("min_wait", 0))
        got[case["id"]] = {name: found.get(name) for name in expect}
    assert got == expected and len(got) >= 49
