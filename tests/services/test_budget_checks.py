"""When budgets that stop running jobs are checked."""

import pytest

from pcm.domain.duties import Duty, WakeUp
from pcm.services.billing import budgets
from tests.support.metering import ONE_CARD


@pytest.fixture
def crowded(sql_rig, clock, monkeypatch):
    """A rig that pauses between checks as long as a large installation does."""
    monkeypatch.setattr(budgets, "_PAUSE_PER_ROW", budgets._LONGEST_PAUSE)
    clock.attach(sql_rig)
    return sql_rig


def is_woken(rig):
    rig.step()
    rig.advance(3)
    rig.run(Duty.TICK)
    return WakeUp(Duty.BUDGETS) in rig.mailbox


def test_budgets_are_checked_only_if_one_stops_running_jobs_and_a_job_is_live(sql_rig):
    sql_rig.client.set_quota(user="alice", budget=100, stop_running=True)
    assert not is_woken(sql_rig)

    sql_rig.running(resources=ONE_CARD)
    assert is_woken(sql_rig)

    sql_rig.client.set_quota(user="alice", stop_running=False)
    assert not is_woken(sql_rig)


def test_an_edit_ends_the_pause(crowded, clock):
    crowded.client.set_quota(user="alice", budget=100, stop_running=True)
    job_id, _ = crowded.running(resources=ONE_CARD)
    clock.pass_hours(1)
    assert not is_woken(crowded)

    crowded.client.set_quota(user="alice", budget=1)
    crowded.step()

    assert crowded.client.get(job_id).reason.code == "budget_exhausted"


def test_the_pause_ends_when_a_budget_runs_out(crowded):
    job_id, _ = crowded.running(resources=ONE_CARD)
    # At 2 an hour, this lasts 18 s.
    crowded.client.set_quota(user="alice", budget="0.01", stop_running=True)
    assert not is_woken(crowded)

    crowded.run_for(16, pace=16)

    assert crowded.client.get(job_id).reason.code == "budget_exhausted"


def test_the_pause_ends_when_a_larger_temporary_budget_expires(crowded, clock):
    job_id, _ = crowded.running(resources=ONE_CARD)
    clock.pass_hours(1)
    crowded.client.set_quota(user="alice", budget=1, stop_running=True)
    crowded.client.set_quota(user="alice", budget=100, expires="15s")
    assert not is_woken(crowded)

    crowded.run_for(13, pace=13)

    assert crowded.client.get(job_id).reason.code == "budget_exhausted"
