import asyncio
from itertools import count, islice
from threading import Event

import numpy as np
import pytest

import respwire
from respwire.testing import Reply
from tests.embeddings.model import QUOTA, answer, are_right, failing_at, texts_of
from tests.waiting import eventually


def test_batches_come_in_order_whatever_order_they_finish_in(make_embedder, vendor):
    last_came = Event()

    def first_is_slow(request):
        if "text 0" in request.json["input"]:
            last_came.wait(10)
        elif "text 54" in request.json["input"]:
            last_came.set()
        return answer(request)

    vendor.otherwise = first_is_slow
    texts = texts_of(55)
    batches = list(make_embedder().stream(texts))
    assert [batch.start for batch in batches] == list(range(0, 55, 10))
    assert [text for batch in batches for text in batch.texts] == texts
    assert are_right(np.concatenate([batch.vectors for batch in batches]), texts)


@pytest.mark.parametrize("mode", ["sync"])
def test_an_endless_source_is_read_only_a_little_ahead(make_embedder):
    numbers = count()
    for batch in islice(make_embedder().stream((f"text {n // 2}" for n in numbers), concurrency=2), 10):
        assert are_right(batch.vectors, batch.texts)
    assert next(numbers) <= 100 + 4 * 10 + 1


def test_the_batches_before_a_bad_text_are_handed_over(make_embedder):
    starts = []
    with pytest.raises(respwire.ConfigError, match="position 35"):
        for batch in make_embedder().stream([*texts_of(35), ""]):
            starts.append(batch.start)
    assert starts == [0, 10, 20]


def test_the_error_carries_the_batches_that_were_not_handed_over(make_embedder, vendor):
    vendor.otherwise = failing_at("text 10", QUOTA)
    texts, handed_over = texts_of(30), []
    with pytest.raises(respwire.QuotaError) as caught:
        for batch in make_embedder().stream(texts):
            handed_over += batch.texts
    assert handed_over == texts[:10]
    assert caught.value.embedded.tolist() == [False] * 10 + [True] * 10
    assert are_right(caught.value.vectors[10:], texts[20:])


def test_leaving_a_stream_ends_its_requests(vendor):
    vendor.otherwise = failing_at("text 256", Reply.raw("{").hang())
    with vendor.client() as client:
        batches = client.embedder("m").stream(texts_of(257))
        next(batches)
        assert eventually(lambda: len(vendor.requests) == 2)
        before = vendor.open_connections
        batches.close()
        assert eventually(lambda: vendor.open_connections < before)


def test_an_async_stream_can_be_abandoned(vendor, tmp_path, caplog):
    async def first():
        async with vendor.client(respwire.AsyncClient) as client:
            async for batch in client.embedder("m").stream(map(str, count()), cache=tmp_path / "cache"):
                starts.append(batch.start)
                break

    starts = []
    asyncio.run(first())
    assert starts == [0]
    assert not caplog.records


def test_cancelling_a_job_leaves_no_task(vendor):
    vendor.otherwise = Reply.raw("{").hang()

    async def cancel():
        async with vendor.client(respwire.AsyncClient) as client:
            job = asyncio.create_task(client.embedder("m").embed(texts_of(600)))
            await asyncio.to_thread(eventually, lambda: len(vendor.requests) == 3)
            job.cancel()
            with pytest.raises(asyncio.CancelledError):
                await job
            assert asyncio.all_tasks() == {asyncio.current_task()}
            assert await asyncio.to_thread(eventually, lambda: not vendor.open_connections)

    asyncio.run(cancel())
