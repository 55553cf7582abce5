"""Tests the checker on made-up records: valid runs, and runs with exactly one thing wrong."""

import math
from dataclasses import replace

import pytest

from benchmarks.chaos.checker import Rule, check_run
from benchmarks.chaos.evidence import (
    Charge,
    Evidence,
    InjectedFault,
    Receipt,
    RemoteJob,
    ReportedAttempt,
    ReportedJob,
    Send,
)
from benchmarks.chaos.limits import Limit
from benchmarks.chaos.load import PlannedJob
from benchmarks.chaos.schedule import Fault, FaultKind

PLANNED = PlannedJob(number=0, user="ann")
RECEIPT = Receipt("job", sent_at=0)
FREEZE = InjectedFault(
    Fault(FaultKind.FREEZE_WORKER, queue="c2net"), began_at=0.5, ended_at=11, pid=7
)


def run(id="r1", at=1, seconds=10, **fields):
    """Return a remote job that started as soon as it was created."""
    usual = {"platform": "c2net", "name": id, "job_number": 0, "replica": 0, "phase": "succeeded"}
    return RemoteJob(id=id, created_at=at, started_at=at, ended_at=at + seconds, **usual | fields)


def make_evidence(
    *runs, state="succeeded", ended_at=None, planned=PLANNED, receipt=RECEIPT, extra=(), **more
):
    """Return evidence in which PCM knows of and has charged for `runs`, but not `extra`."""
    runs = runs or (run(),)
    attempts = tuple(ReportedAttempt(x.platform, x.name, x.id, x.phase) for x in runs)
    ended_at = ended_at or max(x.ended_at for x in runs) + 1
    evidence = Evidence(
        planned_jobs=[planned],
        receipts={0: receipt},
        remotes=[*runs, *extra],
        reported_jobs=[ReportedJob("job", 0, state, ended_at, attempts, placed_at=(0.5,))],
        charges=[Charge(x.platform, x.id, "2030-01", x.run_seconds, "ann") for x in runs],
        closed_at=1000,
    )
    return replace(evidence, **more)


def broken_rules(evidence):
    return {each.rule for each in check_run(evidence).violations}


FAILED, RETRY = run(phase="failed"), run("r2", at=12)
CHARGE, REPORTED = make_evidence().charges[0], make_evidence().reported_jobs[0]
SAVED = replace(PLANNED, release_after=1)
PAIR = {"planned": replace(PLANNED, replicas=2, cards=2)}
DUPLICATE = run("t", name="r1", at=11.1, seconds=2, phase="stopped")
VALID = {
    "one run": make_evidence(),
    "a retry": make_evidence(FAILED, RETRY, planned=replace(PLANNED, retries=1)),
    "a failure": make_evidence(FAILED, state="failed"),
    "a stop": make_evidence(
        run(phase="stopped"), state="stopped", receipt=replace(RECEIPT, stop_sent_at=9)
    ),
    "a release": make_evidence(planned=SAVED, receipt=replace(RECEIPT, release_sent_at=0.5)),
    "a full quota": make_evidence(
        run(), run("r2", replica=1), **PAIR, limits=[Limit("ann", ("ann",), 2)]
    ),
    "a charge in two months": make_evidence(
        charges=[replace(CHARGE, seconds=4), replace(CHARGE, seconds=6, month="2030-02")]
    ),
}
INVALID = {
    Rule.FINAL: [
        make_evidence(state="running", ended_at=math.inf),
        make_evidence(receipts={}),
        make_evidence(receipt=replace(RECEIPT, job_id="another")),
    ],
    Rule.AGREES: [
        make_evidence(FAILED),
        make_evidence(state="failed"),
        make_evidence(remotes=[FAILED]),
        make_evidence(remotes=[], charges=[]),
        make_evidence(run(phase="stopped"), state="stopped"),
        make_evidence(FAILED, state="failed", planned=replace(PLANNED, retries=1)),
        make_evidence(FAILED, run("r2", at=12, phase="failed"), state="failed"),
        make_evidence(run(), RETRY),
        make_evidence(FAILED, run("r2", at=5), planned=replace(PLANNED, retries=1)),
        make_evidence(ended_at=5),
        make_evidence(planned=SAVED, receipt=replace(RECEIPT, release_sent_at=2)),
        make_evidence(**PAIR),
        make_evidence(planned=replace(PLANNED, platform="openi")),
    ],
    Rule.ONCE: [make_evidence(extra=[DUPLICATE]), make_evidence(extra=[run("r2")])],
    Rule.LIMITS: [
        make_evidence(run(), run("r2", at=10, replica=1), **PAIR, limits=[quota])
        for quota in (Limit("ann", ("ann",), 1), Limit("team", ("bo", "ann"), 3, of_cards=True))
    ],
    Rule.CHARGED_ONCE: [
        make_evidence(charges=[]),
        make_evidence(charges=[CHARGE, CHARGE]),
        make_evidence(charges=[replace(CHARGE, seconds=5)] * 2),
        make_evidence(charges=[replace(CHARGE, seconds=12)]),
        make_evidence(charges=[replace(CHARGE, payer="bo")]),
        make_evidence(charges=[CHARGE, replace(CHARGE, remote_id="none")]),
    ],
    Rule.RESUMES: [
        make_evidence(run(at=42), injected_faults=[FREEZE]),
        make_evidence(ended_at=42, injected_faults=[FREEZE]),
        make_evidence(
            run(seconds=41), receipt=replace(RECEIPT, stop_sent_at=2), injected_faults=[FREEZE]
        ),
    ],
    Rule.SURVIVES: [make_evidence(crashes=["beat ended with status 1"])],
}


@pytest.mark.parametrize("case", VALID)
def test_a_valid_run_passes(case):
    assert check_run(VALID[case]).violations == []


@pytest.mark.parametrize(
    ("rule", "evidence"), [(rule, each) for rule, cases in INVALID.items() for each in cases]
)
def test_one_wrong_thing_breaks_its_own_rule_and_no_other(rule, evidence):
    assert broken_rules(evidence) == {rule}


def test_a_job_that_pcm_has_forgotten_is_found_running():
    forgotten = run("r2", seconds=math.inf, phase="running")
    assert broken_rules(make_evidence(extra=[forgotten])) == {Rule.NONE_RUNNING, Rule.ONCE}


def test_a_duplicate_from_a_worker_frozen_after_its_check_is_counted_separately():
    sends, quotas = [Send("r1", 7, 0.4, 11.2)], [Limit("ann", ("ann",), 1)]
    result = check_run(
        make_evidence(
            run(at=5), extra=[DUPLICATE], injected_faults=[FREEZE], sends=sends, limits=quotas
        )
    )
    assert (result.violations, result.unavoidable) == ([], [DUPLICATE])


@pytest.mark.parametrize(
    "send",
    [
        pytest.param(Send("r1", 7, 11.05, 11.2), id="checked after the thaw"),
        pytest.param(Send("r1", 7, 0.1, 0.2), id="answered before the freeze"),
        pytest.param(Send("r1", 7, 0.4, 11.05), id="answered before the duplicate came"),
        pytest.param(Send("r1", 8, 0.4), id="another worker"),
        pytest.param(Send("r9", 7, 0.4), id="another attempt"),
    ],
)
def test_a_freeze_excuses_no_other_duplicate(send):
    assert broken_rules(
        make_evidence(extra=[DUPLICATE], injected_faults=[FREEZE], sends=[send])
    ) == {Rule.ONCE}


def test_a_duplicate_may_come_within_the_grace_after_a_send_that_got_no_answer():
    frozen = {
        "injected_faults": [FREEZE],
        "sends": [Send("r1", 7, 0.4, 11.05, outcome_unknown=True)],
    }
    assert not broken_rules(make_evidence(extra=[DUPLICATE], **frozen))
    late = run("t", name="r1", at=16.1, seconds=2, phase="stopped")
    assert broken_rules(make_evidence(extra=[late], **frozen)) == {Rule.ONCE}


def test_an_unavoidable_duplicate_must_be_stopped_promptly():
    later = InjectedFault(Fault(FaultKind.FLUSH_REDIS), began_at=12, ended_at=12)
    frozen = {"injected_faults": [FREEZE, later], "sends": [Send("r1", 7, 0.4)]}
    assert broken_rules(make_evidence(extra=[replace(DUPLICATE, ended_at=43)], **frozen)) == {
        Rule.RESUMES
    }


def test_an_unavoidable_duplicate_is_single_stopped_unbilled_and_only_where_names_may_repeat():
    frozen = {"injected_faults": [FREEZE], "sends": [Send("r1", 7, 0.4)]}
    assert broken_rules(
        make_evidence(extra=[DUPLICATE, replace(DUPLICATE, id="t2")], **frozen)
    ) == {Rule.ONCE}
    ran_on = replace(DUPLICATE, phase="succeeded", ended_at=100)
    assert broken_rules(make_evidence(extra=[ran_on], **frozen)) == {Rule.ONCE}
    billed = [CHARGE, replace(CHARGE, remote_id="t", seconds=2)]
    assert broken_rules(make_evidence(extra=[DUPLICATE], charges=billed, **frozen)) == {
        Rule.CHARGED_ONCE
    }
    unique = make_evidence(
        run(platform="octopus"), extra=[replace(DUPLICATE, platform="octopus")], **frozen
    )
    assert broken_rules(unique) == {Rule.ONCE}


@pytest.mark.parametrize(
    ("kind", "queue", "seconds"),
    [
        (FaultKind.OUTAGE, "c2net", 24),
        (FaultKind.OUTAGE, "openi", 39),
        (FaultKind.KILL_WORKER, "c2net", 39),
    ],
)
def test_only_time_in_which_work_was_impossible_is_taken_off_a_recovery(kind, queue, seconds):
    later = [InjectedFault(Fault(kind, queue=queue), *span) for span in ((20, 30), (25, 35))]
    first = check_run(make_evidence(run(at=50), injected_faults=[FREEZE, *later])).recoveries[0]
    assert (first.injected, first.seconds, first.elapsed) == (FREEZE, seconds, 39)


def test_a_queue_is_excused_only_while_both_its_workers_are_down():
    one = InjectedFault(Fault(FaultKind.FREEZE_WORKER, queue="c2net", worker=0), 20, 30)
    other = InjectedFault(Fault(FaultKind.KILL_WORKER, queue="c2net", worker=1), 27, 35)
    assert (
        check_run(make_evidence(run(at=50), injected_faults=[FREEZE, one, other]))
        .recoveries[0]
        .seconds
        == 36
    )
