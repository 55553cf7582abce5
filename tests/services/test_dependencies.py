"""How the outcomes of jobs reach their dependants, and what that costs."""

from itertools import pairwise
from unittest import mock

import pytest

from pcm.domain.duties import Duty, WakeUp
from pcm.services.jobs import dependencies as service
from pcm.store import dependencies
from tests.support.rig import JOB


def chain(rig, length):
    """A saved job, and `length` jobs that each wait for the one before."""
    ids = [rig.submit(hold=True)]
    for _ in range(length):
        ids.append(rig.submit(after=ids[-1:]))
    return ids


def stored(rig):
    with rig.db.read() as tx:
        return dependencies.count(tx)


def test_a_chain_fails_in_order_and_in_a_few_transactions(sql_rig, monkeypatch):
    monkeypatch.setattr(service, "_BATCH_SIZE", 9)
    ids = chain(sql_rig, 30)
    sql_rig.client.stop(ids[0])

    with mock.patch.object(service, "changing", wraps=service.changing) as transactions:
        assert sql_rig.run(Duty.DEPENDENCIES) == "unmet 30"

    assert transactions.call_count == 3
    assert [(x.job_id, x.message) for x in sql_rig.client.events() if x.state == "failed"] == [
        (job, f"its dependency {after} ended as {'stopped' if after == ids[0] else 'failed'}")
        for after, job in pairwise(ids)
    ]
    assert stored(sql_rig) == 0


def test_a_cascade_that_is_cut_short_keeps_its_progress(sql_rig, monkeypatch):
    monkeypatch.setattr(service, "_BATCH_SIZE", 3)
    ids = chain(sql_rig, 10)
    sql_rig.client.stop(ids[0])
    with (
        mock.patch.object(dependencies, "ended_among", side_effect=RuntimeError),
        pytest.raises(RuntimeError),
    ):
        sql_rig.run(Duty.DEPENDENCIES)
    assert stored(sql_rig) == 6

    sql_rig.step()

    assert {sql_rig.state(each) for each in ids[1:]} == {"failed"}


def test_a_job_that_its_user_stopped_passes_on_its_own_outcome(sql_rig):
    head, middle, last = chain(sql_rig, 2)
    both = sql_rig.submit(after=[middle, last])
    sql_rig.client.stop_many([head, middle])

    sql_rig.step()

    assert [sql_rig.state(each) for each in (middle, last, both)] == ["stopped", "failed", "failed"]
    assert sql_rig.client.get(last).reason.message.endswith(f"{middle} ended as stopped")
    assert stored(sql_rig) == 0


def test_a_cascade_passes_through_a_sweep(sql_rig):
    head = sql_rig.submit(hold=True)
    sweep = sql_rig.client.submit_sweep(JOB | {"after": [head], "sweep": {"grid": {"n": [1, 2]}}})
    last = sql_rig.submit(after=[sweep.id])
    sql_rig.client.stop(head)

    sql_rig.run(Duty.DEPENDENCIES)

    assert sql_rig.state(last) == "failed"


def test_an_end_is_passed_on_without_a_look_at_every_dependency(sql_rig):
    head, last = chain(sql_rig, 1)
    sweep = sql_rig.client.submit_sweep(JOB | {"sweep": {"grid": {"n": [1]}}})
    after_sweep = sql_rig.submit(after=[sweep.id])
    sql_rig.run(Duty.DEPENDENCIES)
    sql_rig.client.stop_many([head, sweep.id])

    with mock.patch.object(dependencies, "all_ended", side_effect=AssertionError):
        sql_rig.step()

    assert (sql_rig.state(last), sql_rig.state(after_sweep)) == ("failed", "failed")


def test_an_end_that_no_worker_saw_in_time_is_passed_on_later(sql_rig, monkeypatch):
    monkeypatch.setattr(service, "_PAUSE_PER_DEPENDENCY", service._LONGEST_PAUSE)
    head, last = chain(sql_rig, 1)
    sql_rig.step()
    sql_rig.client.stop(head)
    sql_rig.advance(30)
    sql_rig.mailbox.clear()

    sql_rig.run(Duty.TICK)
    assert WakeUp(Duty.DEPENDENCIES) not in sql_rig.mailbox

    sql_rig.run_for(31, pace=31)
    assert sql_rig.state(last) == "failed"


def test_a_dependency_on_a_job_that_ended_long_ago_is_settled_at_once(sql_rig):
    ended = sql_rig.client.stop(sql_rig.submit()).id
    sql_rig.advance(60)
    chain(sql_rig, 1)
    sql_rig.step()

    late = sql_rig.submit(after=[ended])
    sql_rig.step()

    assert sql_rig.state(late) == "failed"
