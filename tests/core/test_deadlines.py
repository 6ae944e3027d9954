"""A call that could be stuck would outlast the test's time-out: nothing here measures speed."""

import asyncio
import itertools
import signal
import threading
import time

import pytest

import respwire
from respwire.testing import Reply
from tests.core.events import ASK, completed, delta, frames, raw_stream, read_all
from tests.waiting import eventually

pytestmark = pytest.mark.timeout(30)

STUCK = pytest.mark.parametrize(
    "stuck",
    [Reply.raw(b"").hang(), Reply.error(429, headers={"retry-after": "100"}), Reply.error(503, "Retry in 100s.")],
    ids=["reading", "paced", "backing off"],
)


def drip(pieces, pause=0.02):
    for piece in pieces:
        time.sleep(pause)
        yield piece


def once_sent(vendor, action):
    def wait_then_act():
        eventually(lambda: vendor.requests)
        time.sleep(0.05)
        action()

    threading.Thread(target=wait_then_act).start()


def test_the_timeout_bounds_a_whole_call_against_a_dripping_body(vendor, connect):
    vendor.script(Reply.raw(drip(itertools.repeat(b" "))))
    with pytest.raises(respwire.DeadlineError):
        connect().responses.create(**ASK, timeout=0.2)


def test_the_timeout_bounds_a_create_that_is_answered_with_endless_events(vendor, connect):
    vendor.script(raw_stream(itertools.repeat(frames(delta("a")))))
    with pytest.raises(respwire.DeadlineError):
        connect().responses.create(**ASK, timeout=0.2)


def test_the_timeout_bounds_an_async_key_function(vendor):
    client = vendor.client(respwire.AsyncClient, api_key=lambda: asyncio.sleep(100, "key"), timeout=0.02)
    with pytest.raises(respwire.DeadlineError):
        asyncio.run(client.responses.create(**ASK))


def test_comments_do_not_keep_a_stream_alive(vendor, connect):
    vendor.script(raw_stream(itertools.chain([frames(delta("At"))], drip(itertools.repeat(b": ping\n\n")))))
    with pytest.raises(respwire.DeadlineError) as caught:
        read_all(connect(), timeout=0.5)
    assert caught.value.response.output_text == "At"


def test_a_stream_can_outlast_the_timeout(vendor):
    vendor.script(raw_stream(drip([frames(delta("a"))] * 12 + [frames(completed())], 0.1)))
    assert read_all(vendor.client(), timeout=1)[1].output_text == "a" * 12


@STUCK
def test_closing_the_client_from_another_thread_ends_a_wait(vendor, stuck):
    vendor.script(stuck)
    client = respwire.Client(base_url=vendor.base_url)
    once_sent(vendor, client.close)
    with pytest.raises(respwire.ClosedError):
        client.responses.create(**ASK)


@STUCK
def test_closing_the_stream_from_another_thread_ends_a_wait(vendor, stuck):
    vendor.script(stuck)
    stream = respwire.Client(base_url=vendor.base_url).responses.stream(**ASK)
    once_sent(vendor, stream.close)
    with pytest.raises(respwire.ClosedError):
        list(stream)
    assert len(vendor.requests) == 1


@STUCK
def test_ctrl_c_ends_a_wait(vendor, stuck):
    vendor.script(stuck)
    with respwire.Client(base_url=vendor.base_url) as client, pytest.raises(KeyboardInterrupt):
        once_sent(vendor, lambda: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT))
        client.responses.create(**ASK)


@STUCK
@pytest.mark.parametrize("fast", [False, True])
def test_cancelling_a_task_ends_a_wait_and_the_client_goes_on(vendor, stuck, fast):
    vendor.script(stuck, "ok")

    async def cancel_then_ask():
        async with respwire.AsyncClient(base_url=vendor.base_url, fast=fast) as client:
            task = asyncio.create_task(client.responses.create(**ASK))
            loop = asyncio.get_running_loop()
            once_sent(vendor, lambda: loop.call_soon_threadsafe(task.cancel))
            with pytest.raises(asyncio.CancelledError):
                await task
            return await client.responses.complete(model="other", input="x")

    assert asyncio.run(cancel_then_ask()) == "ok"
    assert eventually(lambda: vendor.open_connections == 0)
