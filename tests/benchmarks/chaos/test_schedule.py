from benchmarks.chaos.limits import Setting, plan_budgets, plan_limits
from benchmarks.chaos.load import PLATFORMS, TAKE_WORKDIRS, THROUGH_SERVERS, Channel, plan_jobs
from benchmarks.chaos.schedule import (
    IN_TRANSFERS,
    ON_SERVERS,
    FaultKind,
    Moment,
    plan_faults,
    plan_transfer_faults,
)


def test_a_seed_decides_the_jobs_and_the_faults():
    assert plan_jobs(1, 50, 30) == plan_jobs(1, 50, 30) != plan_jobs(2, 50, 30)
    assert plan_faults(1, 50, 30, 5) == plan_faults(1, 50, 30, 5) != plan_faults(2, 50, 30, 5)


def test_a_short_run_includes_every_kind_of_fault_and_every_platform():
    faults = [*plan_faults(1, 26, 30, 5), *plan_transfer_faults(1, 26, 30, 5)]
    assert {fault.kind for fault in faults} == set(FaultKind)
    assert {fault.moment for fault in faults} >= set(IN_TRANSFERS)
    assert {planned.platform for planned in plan_jobs(1, 100, 30)} == {*PLATFORMS, None}


def test_a_freeze_outlasts_the_lease():
    faults = [*plan_faults(1, 100, 300, lease=20), *plan_transfer_faults(1, 100, 300, lease=20)]
    assert min(fault.lasts for fault in faults if fault.kind is FaultKind.FREEZE_WORKER) > 20


def test_a_short_run_can_cause_duplicates_where_names_may_repeat():
    planned = {(fault.kind, fault.queue, fault.moment) for fault in plan_faults(5, 26, 30, 5)}
    assert planned >= {
        (FaultKind.FREEZE_WORKER, "c2net", Moment.BEFORE_LEASE_CHECK),
        (FaultKind.FREEZE_WORKER, "cloudbrain", Moment.BEFORE_SEND),
        (FaultKind.LOSE_REPLIES, "cloudbrain", Moment.ANY),
        (FaultKind.LIST_LATE, "c2net", Moment.ANY),
    }


def test_a_short_run_kills_servers_between_a_commit_and_its_reply():
    faults = [each for each in plan_faults(1, 26, 40, 5) if each.kind in ON_SERVERS]
    assert [each.worker for each in faults] == [0, 1, 0, 1]
    kills = [each.moment for each in faults if each.kind is FaultKind.KILL_SERVER]
    assert kills == [Moment.AFTER_COMMIT, Moment.AFTER_COMMIT, Moment.BEFORE_COMMIT]


def test_a_short_run_sends_every_kind_of_request_through_the_servers_both_ways():
    jobs = plan_jobs(1, 300, 40)
    assert 90 < sum(each.channel in THROUGH_SERVERS for each in jobs) < 120
    for channel in THROUGH_SERVERS:
        sent = [each for each in jobs if each.channel is channel]
        keyless = [each for each in sent if "key" not in each.document()]
        assert len(sent) / 2 < len(keyless) < len(sent)
        assert any(each.sweep for each in keyless)
        assert any(each.stop_after for each in sent)
        assert any(each.release_after for each in sent)


def test_a_short_run_has_every_kind_of_round_trip():
    jobs = [each for each in plan_jobs(1, 300, 40) if each.project]
    assert {each.platform for each in jobs} == {*TAKE_WORKDIRS, None}
    for channel in (Channel.DIRECT, *THROUGH_SERVERS):
        sent = [each for each in jobs if each.channel is channel]
        assert any(each.pipeline for each in sent)
        assert any(each.failures and each.retries for each in sent)
    assert sum(each.moves for each in jobs) == 10
    assert any(each.stop_after for each in jobs)
    uploads = {(each.project, each.user) for each in jobs}
    assert len({each.project for each in jobs}) < len(uploads) < len(jobs)


def test_a_short_run_has_mixed_jobs_under_every_kind_of_limit():
    jobs = plan_jobs(1, 300, 40)
    documents = [each.document() for each in jobs]

    for field in ("user", "priority", "max_runtime", "output"):
        assert len({each.get(field) for each in documents}) > 10
    assert {each.cards for each in jobs} == {1, 2}
    assert any(each.after for each in jobs)
    assert {each.setting for each in plan_limits(jobs, 40)} == set(Setting)
    assert {each.stop_running for each in plan_budgets(jobs, 40)} == {False, True}
