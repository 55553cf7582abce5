"""A burst of submits shares its wake-ups, and no job is left without one."""

import threading
from concurrent.futures import ThreadPoolExecutor, wait
from unittest import mock

import pytest

from pcm import Client
from pcm.domain.duties import Duty, WakeUp
from pcm.server import paced_placing
from pcm.server.paced_placing import Pacer, with_paced_placing
from pcm.server.runtime import Runtime
from pcm.server.serving import HttpServer
from pcm.services.shared.context import Context
from tests.support.rig import JOB
from tests.support.waiting import eventually

HOUR = 3600
PLACE, FETCH = WakeUp(Duty.PLACE), WakeUp(Duty.LOGS, "east")


@pytest.fixture
def woken(monkeypatch):
    """The wake-ups that any context has sent. No gap ends by itself during the test."""
    sent = []
    monkeypatch.setattr(Context, "wake", lambda _, work: sent.extend(work))
    monkeypatch.setattr(paced_placing, "GAP_SECONDS", HOUR)
    return sent


def test_a_server_announces_the_first_job_at_once_and_the_next_ones_together(rig, woken):
    rig.client.add_user("alice")
    token = rig.client.create_token("alice").token

    with (
        HttpServer(Runtime(rig.config), "127.0.0.1", 0) as server,
        Client(url=server.url, token=token) as alice,
    ):
        alice.submit(JOB)
        assert woken == [PLACE]
        for _ in range(3):
            alice.submit(JOB)
        assert woken == [PLACE]

    assert woken == [PLACE, PLACE]


def test_other_duties_are_never_put_off(rig, woken):
    context = with_paced_placing(Context.open(rig.config, None))
    for _ in range(3):
        context.wake([PLACE, FETCH])

    assert (woken.count(FETCH), woken.count(PLACE)) == (3, 1)
    context.close()


def test_every_request_is_followed_by_a_call():
    requested, seen = [], []
    pacer = Pacer(lambda: seen.append(len(requested)), 0.02)

    for burst in range(1, 4):
        for _ in range(5):
            requested.append(None)
            pacer.request()
        eventually(lambda count=5 * burst: count in seen)

    assert seen[0] == 1


def test_a_call_is_put_off_until_the_gap_after_the_last_one_has_passed(monkeypatch):
    clock, timer, call = mock.Mock(), mock.Mock(), mock.Mock()
    monkeypatch.setattr(paced_placing, "time", clock)
    monkeypatch.setattr(threading, "Timer", timer)
    pacer = Pacer(call, 10)
    request, timer_ends = pacer.request, pacer.flush
    steps = {100: request, 103: request, 104: request, 110: timer_ends, 111: request}
    calls_so_far = []

    for now, step in (steps | {120: timer_ends, 130: request}).items():
        clock.monotonic.return_value = now
        step()
        calls_so_far.append(call.call_count)

    assert calls_so_far == [1, 1, 1, 2, 2, 3, 4]
    assert timer.call_args_list == [mock.call(7, timer_ends), mock.call(9, timer_ends)]


def test_a_timer_that_could_not_start_does_not_swallow_later_requests():
    pacer = Pacer(mock.Mock(), HOUR)
    pacer.request()

    with mock.patch.object(threading.Timer, "start", side_effect=RuntimeError):
        for _ in range(2):
            with pytest.raises(RuntimeError):
                pacer.request()


def test_flushing_waits_for_a_call_that_has_begun():
    began, may_end = threading.Event(), threading.Event()
    call = mock.Mock()
    pacer = Pacer(call, HOUR)
    pacer.request()
    pacer.request()
    call.side_effect = lambda: (began.set(), may_end.wait(60))

    with ThreadPoolExecutor(2) as pool:
        pool.submit(pacer.flush)
        began.wait(60)
        ended_early, _ = wait([pool.submit(pacer.flush)], timeout=0.2)
        may_end.set()

    assert (ended_early, call.call_count) == (set(), 2)


def test_flushing_makes_no_call_that_was_not_asked_for():
    calls = []
    pacer = Pacer(lambda: calls.append(None), HOUR)

    pacer.request()
    pacer.flush()

    assert len(calls) == 1
