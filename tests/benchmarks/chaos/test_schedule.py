from benchmarks.chaos.limits import Setting, plan_budgets, plan_limits
from benchmarks.chaos.load import PLATFORMS, plan_jobs
from benchmarks.chaos.schedule import FaultKind, Moment, plan_faults


def test_a_seed_decides_the_jobs_and_the_faults():
    assert plan_jobs(1, 50, 30) == plan_jobs(1, 50, 30) != plan_jobs(2, 50, 30)
    assert plan_faults(1, 50, 30, 5) == plan_faults(1, 50, 30, 5) != plan_faults(2, 50, 30, 5)


def test_a_short_run_includes_every_kind_of_fault_and_every_platform():
    assert {fault.kind for fault in plan_faults(1, 22, 30, 5)} == set(FaultKind)
    assert {planned.platform for planned in plan_jobs(1, 100, 30)} == {*PLATFORMS, None}


def test_a_freeze_outlasts_the_lease():
    faults = plan_faults(1, 100, 300, lease=20)
    assert min(fault.lasts for fault in faults if fault.kind is FaultKind.FREEZE_WORKER) > 20


def test_a_short_run_can_cause_duplicates_where_names_may_repeat():
    planned = {(fault.kind, fault.queue, fault.moment) for fault in plan_faults(5, 22, 30, 5)}
    assert planned >= {
        (FaultKind.FREEZE_WORKER, "c2net", Moment.BEFORE_LEASE_CHECK),
        (FaultKind.FREEZE_WORKER, "cloudbrain", Moment.BEFORE_SEND),
        (FaultKind.LOSE_REPLIES, "cloudbrain", Moment.ANY),
        (FaultKind.LIST_LATE, "c2net", Moment.ANY),
    }


def test_a_short_run_has_mixed_jobs_under_every_kind_of_limit():
    jobs = plan_jobs(1, 300, 40)
    documents = [each.document() for each in jobs]

    for field in ("user", "priority", "max_runtime", "output"):
        assert len({each.get(field) for each in documents}) > 10
    assert {each.cards for each in jobs} == {1, 2}
    assert any(each.after for each in jobs)
    assert {each.setting for each in plan_limits(jobs, 40)} == set(Setting)
    assert {each.stop_running for each in plan_budgets(jobs, 40)} == {False, True}
