from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from pcm.platforms import AttemptState


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


def count_requests(rig, call):
    rig.adapter.probe()
    before = len(rig.announced)
    call()
    return len(rig.announced) - before


def test_empty_and_null_lists_are_empty(rig):
    assert not rig.adapter.find(rig.name_of(rig.launch()))
    assert not rig.adapter.active()
    assert not rig.adapter.statuses([])


@pytest.mark.needs("emulator")
def test_names_that_only_contain_ours_are_not_ours(rig):
    job = rig.create()
    rig.emulator.add_job(f"x{job.name}")
    rig.emulator.add_job("someone-elses")
    assert [each.id for each in rig.adapter.find(job)] == [job.id]
    assert [each.id for each in rig.adapter.active()] == [job.id]


@pytest.mark.needs("emulator")
def test_a_job_that_is_listed_late_is_polled_meanwhile_and_found_later(rig):
    rig.faults.listing_delay = 3600
    job = rig.create()
    assert rig.poll([job])[job.id].state == AttemptState.PENDING
    assert [each.id for each in rig.adapter.find(job)] in ([], [job.id])
    rig.faults.listing_delay = 0
    assert [each.id for each in rig.adapter.find(job)] == [job.id]


@pytest.mark.needs("emulator")
def test_lists_go_past_one_page(rig, subject):
    jobs = [rig.plant("running") for _ in range(2 * subject.page_size + 1)]
    ids = sorted(job.id for job in jobs)
    assert sorted(each.id for each in rig.adapter.statuses(jobs)) == ids
    assert sorted(each.id for each in rig.adapter.active()) == ids
    for job in (jobs[0], jobs[-1]):
        assert [each.id for each in rig.adapter.find(job)] == [job.id]


@pytest.mark.needs("emulator")
def test_the_cost_of_a_poll_does_not_grow_with_the_number_of_old_jobs(rig, subject):
    jobs = [rig.plant("running", ago(days=90))]
    costs = []
    for days, pages in ((60, 2), (30, 8)):
        for _ in range(pages * subject.page_size):
            rig.plant("succeeded", ago(days=days))
        jobs[1:] = [rig.plant("running", ago(days=days - 1)) for _ in range(20)]
        if not subject.lists_by_status:
            rig.adapter.active()
        costs.append(
            (count_requests(rig, lambda: rig.poll(jobs)), count_requests(rig, rig.adapter.active))
        )
        for job in jobs[1:]:
            rig.stage.finish(job, "succeeded")
    assert costs[0] == costs[1]
    assert max(costs[1]) < len(jobs) / 2


@pytest.mark.needs("emulator")
@pytest.mark.parametrize("minutes", [-10, 10])
def test_a_clock_that_is_minutes_off_hides_no_job(rig, minutes):
    job = replace(rig.plant("running"), sent_at=ago(minutes=minutes))
    assert [each.id for each in rig.adapter.find(job)] == [job.id]
    assert [each.id for each in rig.adapter.statuses([job])] == [job.id]


@pytest.mark.needs("emulator")
@pytest.mark.parametrize("hours", [-8, 8], ids=["behind", "ahead"])
def test_a_clock_that_is_hours_off_hides_no_job_among_newer_ones(rig, subject, hours):
    # The emulator keeps real time, so it is PCM's clock that is moved, the other way.
    job = replace(rig.plant("running", ago(minutes=2)), sent_at=ago(hours=hours, minutes=2))
    for _ in range(2 * subject.page_size):
        rig.plant("succeeded", ago(minutes=1))

    assert [each.id for each in rig.adapter.find(job)] == [job.id]
    assert rig.poll([job])[job.id].state == AttemptState.RUNNING
    assert [each.id for each in rig.adapter.active()] == [job.id]


def test_history_shows_ended_and_active_jobs(rig):
    ended, live = rig.running(), rig.running()
    rig.stage.finish(ended, "succeeded")
    rig.wait_for(ended, AttemptState.SUCCEEDED)

    history = rig.adapter.history(ago(hours=1))

    if history is None:
        pytest.skip("this adapter leaves PCM to look jobs up by name")
    assert {each.name: each.over for each in history} == {ended.name: True, live.name: False}
