import pytest

from pcm import NotFound, Refused, WaitTimeout
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.duties import Duty
from pcm.emulators.faults import HttpError, Stall
from pcm.store import platforms
from tests.support.imported_jobs import imported
from tests.support.rig import both_ways
from tests.support.waiting import eventually

GIB = 2**30


def ran_on(east, spec_id):
    """Add an ended job to the emulator, and return the import fields that refer to it."""
    return {"remote_id": east.add_job(f"old-{len(east.jobs())}", "succeeded", spec_id=spec_id).id}


def request_without_waiting(rig, job_ids=None):
    with pytest.raises(WaitTimeout):
        rig.client.backfill(job_ids, timeout=0)


def backfill(rig, job_ids=None, **options):
    return rig.answer(rig.client.backfill, job_ids, timeout=60, **options)


def spec_snapshot(rig, job_id):
    return rig.client.get(job_id).attempts[0].spec


@pytest.fixture
def record_footprint_calls(monkeypatch):
    """Return a function that gives a list of the remote ids whose footprint is asked for."""

    def watch(rig):
        seen, footprint = [], rig.adapter("east").footprint
        monkeypatch.setattr(
            rig.adapter("east"), "footprint", lambda job: seen.append(job.id) or footprint(job)
        )
        return seen

    return watch


def test_a_spec_comes_from_the_flavour_the_remote_job_or_the_size(
    sql_rig, east, record_footprint_calls
):
    calls, remote = record_footprint_calls(sql_rig), ran_on(east, "a100-2")
    job_ids = imported(
        sql_rig,
        ran_on(east, "a100-1") | {"flavour": "a100-1"},
        remote,
        {"accelerator": "CPU/GPU", "card": "A100", "cards": 2, "cpu": 16, "centre": "unlisted"},
        {"accelerator": "CPU/GPU", "card": "A100", "cards": 0, "cpu": 4},
    )
    progress = []

    report = backfill(sql_rig, watch=progress.append)

    assert (report.total, report.matched, report.unmatched) == (4, 4, ())
    assert progress[-1] == report
    found = [spec_snapshot(sql_rig, job_id).source_id for job_id in job_ids]
    assert found == ["a100-1", "a100-2", "a100-2", "cpu-4"]
    assert calls == [remote["remote_id"]]
    assert len(sql_rig.client.specs()) == 6


@both_ways
def test_a_size_that_matches_nothing_gets_one_off_shelf_spec_which_no_job_can_use(sql_rig):
    size = {"accelerator": "CPU/GPU", "cards": 3, "cpu": 12, "memory": "48Gi", "queue": "old"}
    job_ids = imported(sql_rig, size, size)

    backfill(sql_rig)

    (made,) = sql_rig.client.specs(status="off_shelf")
    assert (made.accelerator, made.cards, made.cpu, made.memory_bytes) == ("GPU", 3, 12, 48 * GIB)
    assert [spec_snapshot(sql_rig, job_id) for job_id in job_ids] == [made, made]
    assert [x.actor for x in sql_rig.client.spec_history(made.id)] == ["backfill"]
    with pytest.raises(Refused):
        sql_rig.submit(resources={"accelerator": "GPU", "cards": 3})


def test_a_flavour_that_was_resized_or_has_left_its_queue_does_not_match_the_current_spec(rig):
    resized, moved = imported(
        rig, {"flavour": "a100-1", "cards": 1, "cpu": 6}, {"flavour": "a100-2", "queue": "gone"}
    )

    rig.client.backfill(offline=True)

    assert (spec_snapshot(rig, resized).status, spec_snapshot(rig, resized).cpu) == ("off_shelf", 6)
    assert (spec_snapshot(rig, moved).queue, spec_snapshot(rig, moved).cards) == ("gone", 2)
    (later,) = imported(rig, {"id": "later", "flavour": "a100-2"})
    rig.client.backfill(offline=True)
    assert spec_snapshot(rig, later).queue == "common-pool"


@pytest.mark.parametrize("fault", [None, HttpError(500)], ids=["forgotten", "failing"])
def test_a_remote_error_falls_back_on_what_was_imported(rig, east, fault):
    remote = ran_on(east, "cpu-4")
    (job_id,) = imported(rig, remote | {"cards": 2})
    if fault:
        east.faults.inject(fault, on=None, times=None, job=remote["remote_id"])
    else:
        east.forget(remote["remote_id"])

    request_without_waiting(rig)

    assert rig.run_until(lambda: spec_snapshot(rig, job_id), pace=5).source_id == "a100-2"


def test_lasting_failures_are_tried_once_are_listed_and_hide_no_other_job(
    sql_rig, east, record_footprint_calls, monkeypatch
):
    monkeypatch.setattr("pcm.services.catalogue.backfill_requests._PAGE", 4)
    calls = record_footprint_calls(sql_rig)
    gone = [{"remote_id": f"k{number:031}"} for number in range(9)]
    rows = [{"flavour": "unheard-of"}, {"card": "A100", "cards": 1}, *gone]
    job_ids = imported(sql_rig, *rows, *[{"flavour": "cpu-4"}] * 9)

    report = backfill(sql_rig)
    sql_rig.run_for(60, pace=30)

    assert (report.total, report.matched, report.waiting) == (20, 9, 0)
    problems = {each.job_id: each.problem for each in report.unmatched}
    assert problems.keys() == set(job_ids[:11])
    assert "no spec has the flavour 'unheard-of'" in problems[job_ids[0]]
    assert "2 specs match" in problems[job_ids[1]]
    assert "east: " in problems[job_ids[2]]
    assert sorted(calls) == [row["remote_id"] for row in gone]


def test_a_snapshot_has_no_price_and_is_kept_while_the_unmatched_see_new_specs(
    rig, east, record_footprint_calls
):
    done, later, other = imported(rig, ran_on(east, "a100-1"), {"flavour": "new"}, {"cards": 2})
    backfill(rig, [done, later])
    before, calls = spec_snapshot(rig, done), record_footprint_calls(rig)
    east.specs[1]["resourceQuantity"]["cpu"] = "99"
    east.specs.append({"id": "new", "resourceQuantity": {"cpu": "1"}})
    rig.answer(rig.client.sync_specs)

    report = backfill(rig, [done, later, done])

    assert (report.total, report.matched, calls) == (2, 2, [])
    assert spec_snapshot(rig, done) == before
    assert (before.cpu, before.unit_price) == (8, None)
    assert (spec_snapshot(rig, later).cpu, spec_snapshot(rig, other)) == (1, None)


def test_a_request_outlasts_its_caller_lost_messages_and_an_outage(sql_rig, east):
    (job_id,) = imported(sql_rig, ran_on(east, "a100-2"))
    request_without_waiting(sql_rig)
    sql_rig.mailbox.clear()
    east.faults.outage = True
    sql_rig.run_for(60, pace=10)
    with pytest.raises(WaitTimeout, match=r"1 of 1 jobs still wait .*east"):
        sql_rig.client.backfill(timeout=0)

    east.faults.outage = False

    assert sql_rig.run_until(lambda: spec_snapshot(sql_rig, job_id), pace=10).cards == 2


def test_another_worker_takes_over_and_a_late_answer_changes_nothing(sql_rig, east, monkeypatch):
    remote = ran_on(east, "a100-2")
    (job_id,) = imported(sql_rig, remote)
    (first,), second = list(sql_rig.workers), sql_rig.add_worker()
    stall, real = Stall(), sql_rig.adapter("east", first).footprint
    east.faults.inject(stall, on=None, job=remote["remote_id"])
    late = Footprint(source_id="cpu-4")
    monkeypatch.setattr(sql_rig.adapter("east", first), "footprint", lambda job: real(job) and late)
    request_without_waiting(sql_rig)
    stuck = sql_rig.spawn(sql_rig.run, Duty.BACKFILL, worker=first)
    eventually(stall.reached.is_set)

    # Kill the first worker, or it would claim the row again itself when its lease runs out.
    sql_rig.kill(first)
    sql_rig.advance(21)
    sql_rig.run(Duty.BACKFILL, worker=second)
    stall.release()
    stuck.result(60)

    assert spec_snapshot(sql_rig, job_id).source_id == "a100-2"


def test_each_call_takes_a_slot_of_the_rate_limit(build, east, monkeypatch):
    rig = build(east=(east, {"rate_limit": "200/s"}))
    imported(rig, *(ran_on(east, "cpu-4") for _ in range(5)))
    slots, reserve = [], platforms.reserve_call
    monkeypatch.setattr(platforms, "reserve_call", lambda *x: slots.append(x) or reserve(*x))
    request_without_waiting(rig)

    assert rig.run(Duty.BACKFILL) == "matched 5"
    assert len(slots) == 5


def test_only_imported_jobs_can_be_named(rig):
    with pytest.raises(NotFound):
        rig.client.backfill(["nosuchjob"])
    with pytest.raises(Refused, match="was not imported"):
        rig.client.backfill([rig.submit()])
