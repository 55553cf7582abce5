"""A pass is bounded, and later passes on any worker carry on from what it stored."""

import pytest
import sqlalchemy as sa

from pcm.domain.duties import Duty
from pcm.domain.placement import scheduler
from pcm.services.jobs import admission
from pcm.services.placement import passes, placing
from pcm.store import lanes
from tests.support.rig import statements


@pytest.fixture
def small_passes(monkeypatch):
    monkeypatch.setattr(scheduler, "MAX_JOBS_PER_PASS", 4)
    monkeypatch.setattr(scheduler, "MAX_LANES_PER_PASS", 6)
    monkeypatch.setattr(passes, "_CHANGED_LANES_PER_PASS", 5)


def submit_many(site, documents):
    jobs = site.client.submit_many(documents)
    for job in jobs:
        site.track(job, 1)
    return [job.id for job in jobs]


def run_sql(site, statement):
    with site.rig.db.write() as tx:
        tx.run(sa.text(statement))


@pytest.mark.usefixtures("small_passes")
@pytest.mark.parametrize("users", [1, 30])
def test_each_pass_commits_a_part_of_the_work_that_freed_room_makes(sites, database_url, users):
    site, counts = sites(database_url, workers=2, east={"max_cards": 16}), []
    site.submit(8, 1, replicas=2)
    submit_many(site, [site.document(1, 1 + n, f"u{n % users}") for n in range(30)])
    site.settle()
    site.after_each_pass = lambda: counts.append(len(site.started) - 1)

    site.run_to(1)

    assert counts[-1] == 16
    assert max(b - a for a, b in zip([0, *counts], counts, strict=False)) == 4


@pytest.mark.usefixtures("small_passes")
def test_a_raised_default_quota_reaches_every_lane(sites):
    site = sites(east={})
    site.client.set_quota(each="user", jobs=0, expires="9d")
    ids = submit_many(site, [site.document(user=f"u{n}") for n in range(30)])
    site.settle()
    assert not site.started

    site.client.remove_quota(each="user")
    site.settle()

    assert site.started.keys() == set(ids)


def test_a_single_job_does_not_wait_behind_a_large_batch(sites):
    site = sites(east={})
    site.client.set_quota(each="user", jobs=0, expires="9d")
    site.client.set_quota(user="bob", jobs=1)
    submit_many(site, [site.document(user=f"u{n}") for n in range(700)])
    single = site.client.submit(site.document(user="bob"))

    site.rig.run(Duty.PLACE)

    assert site.rig.state(single.id) == "submitting"


def test_a_queue_that_cannot_move_needs_no_pass(sites):
    site = sites(east={"max_active": 1})
    for user in ("ann", "bo", "cy"):
        site.submit(user=user)

    with site.rig.db.read() as tx:
        assert not placing.has_work(site.rig.context, tx)


def test_a_worker_that_has_missed_many_passes_reads_the_lanes_again(sites, monkeypatch):
    monkeypatch.setattr(lanes, "EMPTY_LANES_KEPT", 2)
    monkeypatch.setattr(placing, "_PASSES_BETWEEN_CLEAN_UPS", 1)
    site = sites(workers=2, east={"max_active": 1})
    ids = [site.submit(1, 1, user) for user in ("ann", "bo", "cy")]
    first, second = site.rig.workers

    site.client.stop_many(ids[1:])
    (late,) = submit_many(site, [site.document(user="dee")])
    for _ in range(5):
        site.rig.run(Duty.PLACE, worker=first)
    site.rig.run(Duty.PLACE, worker=second)

    with site.rig.db.read() as tx:
        number = tx.run(sa.text("SELECT passes FROM scheduler")).scalar()
        known = second.context.scheduler_memory.waiting_list(tx, number).lanes.values()
    assert [lane.user for lane in known] == ["dee"]
    site.run_to(1)
    assert site.started[late] == 1


@pytest.mark.parametrize(
    "damage", ["UPDATE lanes SET needs = '{oops'", "DELETE FROM lanes", "DELETE FROM scheduler"]
)
def test_a_job_is_not_forgotten_if_the_schedulers_own_rows_are_damaged(sites, damage):
    site = sites(workers=2, east={"max_active": 1})
    site.submit(1, 1)
    waiting = site.submit(1, 1, "bob")

    run_sql(site, damage)
    site.run_to(1.01)

    assert waiting in site.started


def test_a_large_mixed_batch_does_not_leave_its_transaction_idle(sites, monkeypatch):
    monkeypatch.setattr(admission, "_MAX_IDLE_SECONDS", 0)
    site = sites(east={})

    with statements(site.rig.db) as seen:
        submit_many(site, [site.document(1, 1 + n) for n in range(35)])

    assert seen.count("SELECT 1") == 35


@pytest.mark.usefixtures("small_passes")
def test_more_prioritized_lanes_than_a_pass_examines_do_not_keep_passes_going(sites):
    site = sites(east={"max_cards": 8})
    site.submit(8, 1, "bob")
    ids = submit_many(site, [site.document(8, 1, f"u{n}") for n in range(25)])
    site.client.prioritize(ids, reason="a deadline")
    site.settle()

    site.run_to(3)

    assert [site.started[each] for each in ids[:3]] == [1, 2, 3]


def test_jobs_from_a_client_that_knows_no_lanes_are_placed_within_their_quotas(sites, database_url):
    site = sites(database_url, east={})
    site.client.set_quota(each="user", jobs=1)
    site.submit(1, 10, "bob")
    ids = submit_many(site, [site.document(1, 1, user) for user in ("ann", "ann", "bob", "cy")])
    run_sql(site, "UPDATE jobs SET lane = '' WHERE unplaced > 0")
    run_sql(site, "DELETE FROM queue_changes")
    assert site.client.why(ids[0]).reason.code == "in_line"

    site.settle()

    assert [each in site.started for each in ids] == [True, False, False, True]
