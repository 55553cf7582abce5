"""The threads in which the server calls services."""

import asyncio
import threading
from contextlib import ExitStack
from unittest import mock

import pytest

from pcm.server.threads import Threads


@pytest.fixture
def threads():
    with ExitStack() as stack:

        def start(count):
            made = Threads(count)
            stack.callback(made.shutdown)
            return made

        yield start


def test_calls_that_follow_one_another_use_one_thread(threads):
    async def scenario(pool):
        return {await pool.run(threading.get_ident) for _ in range(20)}

    assert len(asyncio.run(scenario(threads(4)))) == 1


def test_all_the_threads_work_at_once_and_further_calls_wait(threads):
    together = threading.Barrier(3, timeout=30)

    def meet():
        together.wait()
        return threading.get_ident()

    async def scenario(pool):
        return await asyncio.gather(*(pool.run(meet) for _ in range(9)))

    assert len(set(asyncio.run(scenario(threads(3))))) == 3


def test_a_caller_with_more_to_do_does_not_jump_the_queue(threads):
    done = []

    async def twice(pool, name):
        for _ in range(2):
            await pool.run(lambda: done.append(name))

    async def scenario(pool):
        await asyncio.gather(*(twice(pool, name) for name in "abc"))

    asyncio.run(scenario(threads(1)))

    assert "".join(done) == "abcabc"


def test_work_that_fails_gives_its_thread_back(threads):
    async def scenario(pool):
        with pytest.raises(ZeroDivisionError):
            await pool.run(lambda: 1 / 0)
        return await asyncio.wait_for(pool.run(lambda: "next"), 30)

    assert asyncio.run(scenario(threads(1))) == "next"


def test_a_thread_that_could_not_start_is_tried_again(threads):
    async def scenario(pool):
        cannot_start = mock.patch.object(threading.Thread, "start", side_effect=RuntimeError)
        with cannot_start, pytest.raises(RuntimeError):
            await pool.run(lambda: None)
        return await asyncio.wait_for(pool.run(lambda: "next"), 30)

    assert asyncio.run(scenario(threads(1))) == "next"


def test_a_thread_whose_caller_has_left_gets_no_work_until_it_is_free(threads):
    began, may_end = threading.Event(), threading.Event()
    both = threading.Barrier(2, timeout=30)

    def slow():
        began.set()
        may_end.wait(60)

    async def scenario(pool):
        abandoned = asyncio.create_task(pool.run(slow))
        await asyncio.to_thread(began.wait, 30)
        abandoned.cancel()
        await asyncio.wait([abandoned])
        try:
            assert await asyncio.wait_for(pool.run(lambda: "prompt"), 30) == "prompt"
        finally:
            may_end.set()
        return await asyncio.gather(pool.run(both.wait), pool.run(both.wait))

    assert sorted(asyncio.run(scenario(threads(2)))) == [0, 1]
