import itertools
import zlib

import pytest

import respwire
from respwire.testing import Reply
from tests.core.events import ASK, completed, delta, frames, raw_stream, read_all

MIB = 2**20


def endless(opening):
    return itertools.chain([opening], itertools.repeat(b"a" * MIB))


def gzipped(pieces):
    compressor = zlib.compressobj(1, wbits=31)
    return (compressor.compress(piece) + compressor.flush(zlib.Z_SYNC_FLUSH) for piece in pieces)


@pytest.mark.parametrize("wire", ["responses", "chat"])
@pytest.mark.parametrize("template", [b'{"id":"r","status":"completed","x":%b}', b'data: {"type":"x","x":%b}\n\n'])
def test_deep_nesting_is_refused(vendor, wire, template):
    vendor.script(Reply.raw(template % (b"[" * 100_000 + b"]" * 100_000)))
    with pytest.raises(respwire.ProtocolError, match="200 levels"):
        vendor.client(wire=wire).responses.create(**ASK)


@pytest.mark.parametrize("siblings", [0, 37, 500])
def test_the_limit_of_nesting_is_exact_wherever_it_is_reached(vendor, siblings):
    def body(depth):
        nested = "[" * (depth - 2) + "]" * (depth - 2)
        return Reply.raw(f'{{"id": "r", "status": "completed", "output": [], "x": [{"{}," * siblings}{nested}]}}')

    vendor.script(body(200), body(201))
    responses = vendor.client(max_retries=0).responses
    assert responses.create(**ASK).status == "completed"
    with pytest.raises(respwire.ProtocolError, match="nested"):
        responses.create(**ASK)


def test_brackets_in_a_text_are_not_nesting(vendor):
    text = '[{"\\' * 1000
    vendor.script(text)
    assert vendor.client().responses.complete(**ASK) == text


def test_an_endless_error_body_is_read_only_in_part(vendor, connect):
    vendor.script(Reply.raw(endless(b"No. "), status=400))
    with pytest.raises(respwire.BadRequestError) as caught:
        connect().responses.create(**ASK)
    assert len(str(caught.value)) < 5000


@pytest.mark.slow
@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(("opening", "limit"), [(b'{"id":"', "256 MiB"), (b'data: {"delta":"', "128 MiB")])
def test_an_endless_reply_or_event_is_refused(vendor, connect, opening, limit, compressed):
    body, headers = (gzipped(endless(opening)), {"content-encoding": "gzip"}) if compressed else (endless(opening), {})
    vendor.script(Reply.raw(body, headers=headers))
    with pytest.raises(respwire.ProtocolError, match=limit):
        connect().responses.create(**ASK)


@pytest.mark.slow
def test_one_event_of_50_mb(vendor, connect):
    body = frames(delta("a" * 50 * MIB), completed())
    vendor.script(raw_stream(body[at : at + 4096] for at in range(0, len(body), 4096)))
    assert len(read_all(connect())[1].output_text) == 50 * MIB


@pytest.mark.slow
def test_a_million_deltas(vendor):
    vendor.script(raw_stream([frames(delta("a")) * 1000] * 1000 + [frames(completed())]))
    with vendor.client().responses.stream(**ASK) as stream:
        assert sum(map(len, stream.text())) == len(stream.response.output_text) == 1_000_000
