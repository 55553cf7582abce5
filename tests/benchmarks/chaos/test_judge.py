"""The judge, on made-up records: a faultless run, and that run with one thing wrong."""

import math
from dataclasses import replace

import pytest

from benchmarks.chaos.evidence import (
    Blow,
    Charge,
    Claim,
    ClaimedAttempt,
    Evidence,
    Receipt,
    Remote,
    Send,
)
from benchmarks.chaos.judge import Rule, judge
from benchmarks.chaos.load import Order, Quota
from benchmarks.chaos.schedule import Fault, Kind

ORDER = Order(number=0, user="ann")
RECEIPT = Receipt("job", sent_at=0)
FREEZE = Blow(Fault(Kind.FREEZE_WORKER, queue="c2net"), began_at=0.5, ended_at=11, pid=7)


def run(id="r1", at=1, seconds=10, **fields):
    """A remote job that started as soon as it was created."""
    usual = {"platform": "c2net", "name": id, "order": 0, "replica": 0, "phase": "succeeded"}
    return Remote(id=id, created_at=at, started_at=at, ended_at=at + seconds, **usual | fields)


def record(*runs, state="succeeded", ended_at=None, order=ORDER, receipt=RECEIPT, extra=(), **more):
    """PCM owns and has charged for `runs`, and knows nothing of `extra`."""
    runs = runs or (run(),)
    attempts = tuple(ClaimedAttempt(x.platform, x.name, x.id, x.phase) for x in runs)
    ended_at = ended_at or max(x.ended_at for x in runs) + 1
    evidence = Evidence(
        orders=[order],
        receipts={0: receipt},
        remotes=[*runs, *extra],
        claims=[Claim("job", 0, state, ended_at, attempts)],
        charges=[Charge(x.platform, x.id, "2030-01", x.run_seconds, "ann") for x in runs],
        closed_at=1000,
    )
    return replace(evidence, **more)


def broken(evidence):
    return {each.rule for each in judge(evidence).violations}


FAILED, RETRY = run(phase="failed"), run("r2", at=12)
CHARGE, CLAIM = record().charges[0], record().claims[0]
HELD = replace(ORDER, release_after=1)
PAIR = {"order": replace(ORDER, replicas=2, cards=2)}
TWIN = run("t", name="r1", at=11.1, seconds=2, phase="stopped")
SOUND = {
    "one run": record(),
    "a retry": record(FAILED, RETRY, order=replace(ORDER, retries=1)),
    "a failure": record(FAILED, state="failed"),
    "a stop": record(
        run(phase="stopped"), state="stopped", receipt=replace(RECEIPT, stop_sent_at=9)
    ),
    "a release": record(order=HELD, receipt=replace(RECEIPT, release_sent_at=0.5)),
    "a full quota": record(run(), run("r2", replica=1), **PAIR, quotas=[Quota("ann", ("ann",), 2)]),
    "a charge in two months": record(
        charges=[replace(CHARGE, seconds=4), replace(CHARGE, seconds=6, month="2030-02")]
    ),
}
UNSOUND = {
    Rule.FINAL: [
        record(state="running", ended_at=math.inf),
        record(receipts={}),
        record(receipt=replace(RECEIPT, job_id="another")),
    ],
    Rule.AGREES: [
        record(FAILED),
        record(state="failed"),
        record(remotes=[FAILED]),
        record(remotes=[], charges=[]),
        record(run(phase="stopped"), state="stopped"),
        record(FAILED, state="failed", order=replace(ORDER, retries=1)),
        record(FAILED, run("r2", at=12, phase="failed"), state="failed"),
        record(run(), RETRY),
        record(FAILED, run("r2", at=5), order=replace(ORDER, retries=1)),
        record(ended_at=5),
        record(order=HELD, receipt=replace(RECEIPT, release_sent_at=2)),
        record(**PAIR),
        record(order=replace(ORDER, platform="openi")),
    ],
    Rule.ONCE: [record(extra=[TWIN]), record(extra=[run("r2")])],
    Rule.QUOTA: [
        record(run(), run("r2", at=10, replica=1), **PAIR, quotas=[quota])
        for quota in (Quota("ann", ("ann",), 1), Quota("team", ("bo", "ann"), 3, of_cards=True))
    ],
    Rule.CHARGED_ONCE: [
        record(charges=[]),
        record(charges=[CHARGE, CHARGE]),
        record(charges=[replace(CHARGE, seconds=5)] * 2),
        record(charges=[replace(CHARGE, seconds=12)]),
        record(charges=[replace(CHARGE, payer="bo")]),
        record(charges=[CHARGE, replace(CHARGE, remote_id="none")]),
    ],
    Rule.RESUMES: [
        record(run(at=42), blows=[FREEZE]),
        record(ended_at=42, blows=[FREEZE]),
        record(run(seconds=41), receipt=replace(RECEIPT, stop_sent_at=2), blows=[FREEZE]),
    ],
    Rule.SURVIVES: [record(crashes=["beat ended with status 1"])],
}


@pytest.mark.parametrize("case", SOUND)
def test_a_sound_run_passes(case):
    assert judge(SOUND[case]).violations == []


@pytest.mark.parametrize(
    ("rule", "evidence"), [(rule, each) for rule, cases in UNSOUND.items() for each in cases]
)
def test_one_wrong_thing_breaks_its_own_rule_and_no_other(rule, evidence):
    assert broken(evidence) == {rule}


def test_a_job_that_pcm_has_forgotten_is_found_running():
    forgotten = run("r2", seconds=math.inf, phase="running")
    assert broken(record(extra=[forgotten])) == {Rule.NONE_RUNNING, Rule.ONCE}


def test_a_twin_from_a_worker_frozen_after_its_check_is_counted_apart():
    sends, quotas = [Send("r1", 7, 0.4, 11.2)], [Quota("ann", ("ann",), 1)]
    verdict = judge(record(run(at=5), extra=[TWIN], blows=[FREEZE], sends=sends, quotas=quotas))
    assert (verdict.violations, verdict.unavoidable) == ([], [TWIN])


@pytest.mark.parametrize(
    "send",
    [
        pytest.param(Send("r1", 7, 11.05, 11.2), id="checked after the thaw"),
        pytest.param(Send("r1", 7, 0.1, 0.2), id="answered before the freeze"),
        pytest.param(Send("r1", 7, 0.4, 11.05), id="answered before the twin came"),
        pytest.param(Send("r1", 8, 0.4), id="another worker"),
        pytest.param(Send("r9", 7, 0.4), id="another attempt"),
    ],
)
def test_a_freeze_excuses_no_other_twin(send):
    assert broken(record(extra=[TWIN], blows=[FREEZE], sends=[send])) == {Rule.ONCE}


def test_a_twin_may_come_within_the_grace_after_a_send_that_got_no_answer():
    frozen = {"blows": [FREEZE], "sends": [Send("r1", 7, 0.4, 11.05, in_doubt=True)]}
    assert not broken(record(extra=[TWIN], **frozen))
    late = run("t", name="r1", at=16.1, seconds=2, phase="stopped")
    assert broken(record(extra=[late], **frozen)) == {Rule.ONCE}


def test_an_unavoidable_twin_is_owed_a_prompt_stop():
    later = Blow(Fault(Kind.FLUSH_REDIS), began_at=12, ended_at=12)
    frozen = {"blows": [FREEZE, later], "sends": [Send("r1", 7, 0.4)]}
    assert broken(record(extra=[replace(TWIN, ended_at=43)], **frozen)) == {Rule.RESUMES}


def test_an_unavoidable_twin_is_single_stopped_unbilled_and_only_where_names_may_repeat():
    frozen = {"blows": [FREEZE], "sends": [Send("r1", 7, 0.4)]}
    assert broken(record(extra=[TWIN, replace(TWIN, id="t2")], **frozen)) == {Rule.ONCE}
    ran_on = replace(TWIN, phase="succeeded", ended_at=100)
    assert broken(record(extra=[ran_on], **frozen)) == {Rule.ONCE}
    billed = [CHARGE, replace(CHARGE, remote_id="t", seconds=2)]
    assert broken(record(extra=[TWIN], charges=billed, **frozen)) == {Rule.CHARGED_ONCE}
    unique = record(run(platform="octopus"), extra=[replace(TWIN, platform="octopus")], **frozen)
    assert broken(unique) == {Rule.ONCE}


@pytest.mark.parametrize(
    ("kind", "queue", "seconds"),
    [(Kind.OUTAGE, "c2net", 24), (Kind.OUTAGE, "openi", 39), (Kind.KILL_WORKER, "c2net", 39)],
)
def test_only_time_in_which_work_was_impossible_is_taken_off_a_recovery(kind, queue, seconds):
    later = [Blow(Fault(kind, queue=queue), *span) for span in ((20, 30), (25, 35))]
    first = judge(record(run(at=50), blows=[FREEZE, *later])).recoveries[0]
    assert (first.blow, first.seconds, first.elapsed) == (FREEZE, seconds, 39)


def test_a_queue_is_excused_only_while_both_its_workers_are_away():
    one = Blow(Fault(Kind.FREEZE_WORKER, queue="c2net", worker=0), 20, 30)
    other = Blow(Fault(Kind.KILL_WORKER, queue="c2net", worker=1), 27, 35)
    assert judge(record(run(at=50), blows=[FREEZE, one, other])).recoveries[0].seconds == 36
