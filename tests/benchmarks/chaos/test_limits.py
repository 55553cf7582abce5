"""Tests the checks of limits, budgets, time limits, dependencies and waits on made-up records."""

from dataclasses import replace
from typing import NamedTuple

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
)
from benchmarks.chaos.limits import Budget, Limit, Setting
from benchmarks.chaos.load import PlannedJob
from benchmarks.chaos.schedule import Fault, FaultKind


class Story(NamedTuple):
    """One job of ann's, which is sent at 0, and costs 1 for each second between `start` and `end`.

    With no `start` it never ran. With a `reason`, PCM stopped it and it failed.
    """

    start: float | None
    end: float
    reason: str | None = None
    plan: tuple = ()


def job(start, end, reason=None, **plan):
    return Story(start, end, reason, tuple(({"user": "ann", "platform": "c2net"} | plan).items()))


def evidence(*stories, **more):
    planned, remotes, reported = [], [], []
    for number, (start, end, reason, plan) in enumerate(stories):
        planned.append(PlannedJob(number=number, **dict(plan)))
        name, platform = f"r{number}", planned[-1].platform
        phase, state = ("stopped", "failed") if reason else ("succeeded", "succeeded")
        attempts = placed_at = ()
        if start is not None:
            times = {"created_at": start, "started_at": start, "ended_at": end}
            names = {"platform": platform, "id": name, "name": name}
            remotes.append(RemoteJob(job_number=number, replica=0, phase=phase, **names, **times))
            attempts = (ReportedAttempt(platform, name, name, phase, unit_price=3600),)
            placed_at = (start - 0.1,)
        reported.append(ReportedJob(f"j{number}", number, state, end, attempts, reason, placed_at))
    return Evidence(
        planned_jobs=planned,
        receipts={each.job_number: Receipt(each.job_id, sent_at=0) for each in reported},
        remotes=remotes,
        reported_jobs=reported,
        charges=[
            Charge(x.platform, x.id, "2030-01", x.run_seconds, planned[x.job_number].user)
            for x in remotes
        ],
        closed_at=1000,
        **more,
    )


def fault(kind, began_at, ended_at):
    return {"injected_faults": [InjectedFault(Fault(kind, queue="c2net"), began_at, ended_at)]}


def sweep(name):
    return {"limits": [Limit(name, (), 1, setting=Setting.MAX_PARALLEL)]}


def on_c2net(setting, amount):
    return {"limits": [Limit("c2net", (), amount, setting is Setting.MAX_CARDS, setting)]}


def budget(amount, stop_running=False):
    return {"budgets": [Budget("ann", ("ann",), amount, stop_running)]}


def placed_at(moment, records):
    return replace(records, reported_jobs=[replace(records.reported_jobs[0], placed_at=(moment,))])


ONE_JOB = {"limits": [Limit("ann", ("ann",), 1)]}
SPENT = job(1, 13, "budget_exhausted")
KILL = fault(FaultKind.KILL_WORKER, 14, 15)

# Each case is a rule, a run that meets every rule, and a slightly different one that breaks it.
CASES = {
    "max_parallel": (
        Rule.LIMITS,
        evidence(job(1, 5, sweep="a"), job(5, 9, sweep="a"), job(1, 9, sweep="b"), **sweep("a")),
        evidence(job(1, 5, sweep="a"), job(4, 9, sweep="a"), **sweep("a")),
    ),
    "max_active": (
        Rule.LIMITS,
        evidence(job(1, 5), job(1, 5, platform="openi"), **on_c2net(Setting.MAX_ACTIVE, 1)),
        evidence(job(1, 5), job(1, 5, user="bo"), **on_c2net(Setting.MAX_ACTIVE, 1)),
    ),
    "max_cards": (
        Rule.LIMITS,
        evidence(job(1, 5), job(1, 5), **on_c2net(Setting.MAX_CARDS, 2)),
        evidence(job(1, 5), job(1, 5, cards=2), **on_c2net(Setting.MAX_CARDS, 2)),
    ),
    "worst cases that overlap": (
        Rule.BUDGETS,
        evidence(job(1, 5, max_runtime=60), job(5, 9, max_runtime=60), **budget(100)),
        evidence(job(1, 5, max_runtime=60), job(4, 9, max_runtime=60), **budget(100)),
    ),
    "a worst case on top of what was spent": (
        Rule.BUDGETS,
        evidence(job(1, 5, max_runtime=60), job(5, 9, max_runtime=60), **budget(64)),
        evidence(job(1, 5, max_runtime=60), job(5, 9, max_runtime=60), **budget(63)),
    ),
    "a start on a spent budget": (
        Rule.BUDGETS,
        evidence(job(1, 13), job(25, 26), **budget(13)),
        evidence(job(1, 13), job(25, 26), **budget(11)),
    ),
    "a stop for a budget that is left": (
        Rule.AGREES,
        evidence(SPENT, **budget(10, stop_running=True)),
        evidence(SPENT, **budget(20, stop_running=True)),
    ),
    "a stop for a budget that lets jobs run": (
        Rule.AGREES,
        evidence(SPENT, **budget(10, stop_running=True)),
        evidence(SPENT, **budget(10)),
    ),
    "a late stop for a budget": (
        Rule.RESUMES,
        evidence(SPENT._replace(end=44), **budget(10, stop_running=True), **KILL),
        evidence(SPENT._replace(end=46), **budget(10, stop_running=True), **KILL),
    ),
    "an early max_runtime": (
        Rule.AGREES,
        evidence(job(1, 11, "max_runtime", max_runtime=10)),
        evidence(job(1, 8, "max_runtime", max_runtime=10)),
    ),
    "a late max_runtime": (
        Rule.RESUMES,
        evidence(job(1, 44, "max_runtime", max_runtime=10), **KILL),
        evidence(job(1, 46, "max_runtime", max_runtime=10), **KILL),
    ),
    "an early max_wait": (
        Rule.AGREES,
        evidence(job(None, 10, "max_wait", max_wait=10)),
        evidence(job(None, 9, "max_wait", max_wait=10)),
    ),
    "a start before the dependency's end": (
        Rule.AGREES,
        evidence(job(1, 5), job(6, 9, after=0)),
        evidence(job(1, 5), job(4, 9, after=0)),
    ),
    "a start after the dependency failed": (
        Rule.AGREES,
        evidence(job(None, 5, "max_wait", max_wait=5), job(None, 6, "dependency_failed", after=0)),
        evidence(job(None, 5, "max_wait", max_wait=5), job(6, 9, after=0)),
    ),
    "a failure after the dependency succeeded": (
        Rule.AGREES,
        evidence(job(1, 5), job(6, 9, after=0)),
        evidence(job(1, 5), job(None, 6, "dependency_failed", after=0)),
    ),
    "a forgotten job": (Rule.NOT_FORGOTTEN, evidence(job(29, 40)), evidence(job(31, 40))),
    "a forgotten dependant": (
        Rule.NOT_FORGOTTEN,
        evidence(job(1, 50), job(79, 90, after=0)),
        evidence(job(1, 50), job(81, 90, after=0)),
    ),
    "a job forgotten when its quota came free": (
        Rule.NOT_FORGOTTEN,
        evidence(job(1, 50), job(79, 90), **ONE_JOB),
        evidence(job(1, 50), job(81, 90), **ONE_JOB),
    ),
    "a job that waited for somebody else's quota": (
        Rule.NOT_FORGOTTEN,
        evidence(job(1, 50), job(51, 60), **ONE_JOB),
        evidence(job(1, 50, user="bo"), job(51, 60), **ONE_JOB),
    ),
    "a job forgotten after an outage": (
        Rule.NOT_FORGOTTEN,
        evidence(job(79, 90), **ONE_JOB, **fault(FaultKind.OUTAGE, 5, 50)),
        evidence(job(81, 90), **ONE_JOB, **fault(FaultKind.OUTAGE, 5, 50)),
    ),
    "a late create for a job under a quota": (
        Rule.RESUMES,
        placed_at(1, evidence(job(44, 50), **ONE_JOB, **KILL)),
        placed_at(1, evidence(job(46, 50), **ONE_JOB, **KILL)),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_check_passes_the_right_run_and_fails_the_wrong_one(case):
    rule, right, wrong = CASES[case]

    assert check_run(right).violations == []
    assert {each.rule for each in check_run(wrong).violations} == {rule}
