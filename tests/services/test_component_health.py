from datetime import timedelta

import pytest

from pcm import NotFound
from pcm.domain.duties import Duty
from pcm.services.dispatch.worker_runtime import WorkerRuntime
from pcm.services.monitoring import health

EAST = "pcm.platform.east"
ALL_OK = {"beat": "ok", "pcm.control": "ok", EAST: "ok"}


def conditions(rig):
    return {each.name: each.condition for each in health.check(rig.config)}


def test_an_idle_queue_is_healthy_and_says_when_it_last_worked(sql_rig):
    (before,) = health.check(sql_rig.config, [EAST])
    sql_rig.run_for(1800, pace=300)
    (after,) = health.check(sql_rig.config, [EAST])
    assert conditions(sql_rig) == ALL_OK
    assert after.worked_at == before.worked_at < sql_rig.now - timedelta(minutes=29)
    sql_rig.running()
    assert health.check(sql_rig.config, [EAST])[0].worked_at > after.worked_at


def test_a_queue_whose_platform_is_down_is_healthy_and_says_so(rig, east):
    rig.running()
    east.faults.outage = True
    rig.run_for(300, pace=30)
    assert conditions(rig) == ALL_OK
    assert "east cannot be reached" in health.check(rig.config, [EAST])[0].detail


def test_without_ticks_only_beat_is_down_however_busy_the_control_worker_is(rig):
    rig.advance(120)
    rig.submit()
    assert rig.run(Duty.PLACE) != "nothing due"
    assert conditions(rig) == ALL_OK | {"beat": "down"}
    rig.step()
    assert conditions(rig) == ALL_OK


def test_a_killed_worker_is_down_once_its_lease_ends(rig):
    rig.kill(rig.workers[0])
    rig.advance(21)
    assert conditions(rig) == {"beat": "unknown", "pcm.control": "down", EAST: "down"}


def test_a_platforms_worker_does_not_count_as_a_control_worker(build, east):
    rig = build(east=east, started=False)
    worker = WorkerRuntime(rig.context, ["east"], control=False)
    worker.open()
    worker.heartbeat()
    found = conditions(rig)
    worker.close()
    assert found == {"beat": "unknown", "pcm.control": "down", EAST: "ok"}


def test_a_worker_that_takes_no_messages_is_stalled_until_it_does(sql_rig):
    for _ in range(4):
        sql_rig.advance(20)
        sql_rig.run(Duty.TICK)
        sql_rig.mailbox.clear()
    assert conditions(sql_rig) == ALL_OK | {EAST: "stalled"}
    sql_rig.run_for(3, pace=3)
    assert conditions(sql_rig) == ALL_OK


def test_a_misspelt_queue_is_refused(rig):
    with pytest.raises(NotFound, match=r"did you mean pcm\.platform\.east"):
        health.check(rig.config, ["pcm.platform.eats"])
