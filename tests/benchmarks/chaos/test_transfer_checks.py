"""Tests the checks of round trips on made-up records: valid runs, and runs with one thing wrong."""

import math
from dataclasses import replace

import pytest

from benchmarks.chaos.checker import Rule
from benchmarks.chaos.evidence import (
    Collected,
    Download,
    Execution,
    InjectedFault,
    ScheduledRuns,
    StoredFile,
)
from benchmarks.chaos.load import PlannedJob
from benchmarks.chaos.projects import checkpoint_of, checksums, project_files
from benchmarks.chaos.schedule import CONTROL, STORAGE, Fault, FaultKind
from tests.benchmarks.chaos.test_checker import broken_rules, make_evidence, run

PLANNED = PlannedJob(number=0, user="ann", project="mine", retries=1, moves=True)
FAILED, RETRY = run(platform="cloudbrain", phase="failed"), run("r2", 12, platform="cloudbrain-b")
FIRST = Execution(
    name="r1",
    job_number=0,
    code=checksums(project_files("mine")),
    inputs={},
    checkpoint={},
    outputs={"model": "early", "log": "short"},
)
SAVED = checksums(checkpoint_of("r1"))
SECOND = replace(FIRST, name="r2", checkpoint=SAVED, outputs={"model": "final", "log": "long"})
COLLECTED = Collected(
    attempt="r2",
    folder="output",
    platform="cloudbrain-b",
    state="ready",
    location="jobs/job/r2-output",
    manifest="jobs/job/r2-output/won/manifest.json",
    asked_at=23,
    ready_at=30,
)
DOWNLOAD = Download(SECOND.outputs, {"order": 0})
KEPT = [StoredFile("snapshots/1/files.tar.gz", 0), StoredFile("jobs/job/r2-output/won/0", 29)]
ABANDONED = [*KEPT, StoredFile("jobs/job/r2-output/lost/0", 24)]


def fault(kind, began_at, ended_at, queue=CONTROL):
    return InjectedFault(Fault(kind, queue=queue), began_at, ended_at)


KILL = fault(FaultKind.KILL_WORKER, 24, 26, "cloudbrain-b")


def round_trip(runs=(FAILED, RETRY), **changes):
    """Return the evidence of a job that failed once, and resumed on another platform."""
    usual = {
        "planned": PLANNED,
        "executions": [FIRST, SECOND],
        "collections": [COLLECTED],
        "downloads": {0: DOWNLOAD},
        "stored": KEPT,
    }
    return make_evidence(*runs, **usual | changes)


def retry_found(**files):
    return round_trip(executions=[FIRST, replace(SECOND, **files)])


def downloaded(**changes):
    return round_trip(downloads={0: replace(DOWNLOAD, **changes)})


def pipeline(inputs, starts_at=31, **changes):
    """Return the evidence of `round_trip`, followed by a step that found these inputs."""
    first, step = round_trip(), run("r3", starts_at, platform="octopus", job_number=1)
    second = make_evidence(step)
    return replace(
        first,
        planned_jobs=[PLANNED, PlannedJob(number=1, user="ann", project="mine", after=0)],
        receipts={**first.receipts, 1: replace(first.receipts[0], job_id="step")},
        remotes=[*first.remotes, step],
        reported_jobs=[
            *first.reported_jobs,
            replace(second.reported_jobs[0], job_id="step", job_number=1),
        ],
        charges=[*first.charges, *second.charges],
        executions=[FIRST, SECOND, replace(FIRST, name="r3", job_number=1, inputs=inputs)],
        collections=[COLLECTED, replace(COLLECTED, attempt="r3", location="jobs/step/r3-output")],
        downloads={0: DOWNLOAD, 1: Download(FIRST.outputs, {"order": 1})},
        **changes,
    )


def collected_late(*faults):
    return round_trip(collections=[replace(COLLECTED, ready_at=60)], injected_faults=faults)


VALID = {
    "a retry that resumed": round_trip(),
    "a pipeline": pipeline(SECOND.outputs),
    "a retry on a platform that keeps no checkpoints": round_trip(
        [replace(each, platform="openi") for each in (FAILED, RETRY)],
        planned=replace(PLANNED, moves=False),
        executions=[FIRST, replace(SECOND, checkpoint={})],
    ),
    "a try that storage refused to delete": round_trip(
        stored=ABANDONED, refused_deletions=["jobs/job/r2-output/lost"]
    ),
    "a try whose successor was killed too": round_trip(
        stored=ABANDONED, injected_faults=[KILL, replace(KILL, began_at=29, ended_at=30)]
    ),
    "a collection that waited for storage": collected_late(
        KILL, fault(FaultKind.STORAGE_OUTAGE, 30, 40, STORAGE)
    ),
    "a step that waited for its input's platform": pipeline(
        SECOND.outputs, 60, injected_faults=[fault(FaultKind.OUTAGE, 24, 35, "cloudbrain-b")]
    ),
    "a schedule": round_trip(scheduled=ScheduledRuns(30, 190, (61, 121))),
}
BROKEN = {
    Rule.RIGHT_FILES: {
        "no code": retry_found(code={}),
        "another's code": retry_found(code=checksums(project_files("theirs"))),
        "an input that it did not ask for": retry_found(inputs=FIRST.outputs),
        "no input": pipeline({}),
        "the input of a run that failed": pipeline(FIRST.outputs),
    },
    Rule.CHECKPOINTS: {
        "a retry from the start": retry_found(checkpoint={}),
        "half a checkpoint": retry_found(checkpoint={"saved-by": SAVED["saved-by"]}),
        "another's checkpoint": retry_found(checkpoint=checksums(checkpoint_of("other"))),
        "a first run that resumed": round_trip(
            executions=[replace(FIRST, checkpoint=SAVED), SECOND]
        ),
    },
    Rule.COLLECTED: {
        "stuck": round_trip(
            collections=[replace(COLLECTED, state="collecting", ready_at=math.inf)]
        ),
        "given up": round_trip(collections=[replace(COLLECTED, state="failed")]),
        "never begun": round_trip(collections=[], stored=[]),
    },
    Rule.RIGHT_OUTPUTS: {
        "no download": round_trip(downloads={}),
        "an error": downloaded(error="model arrived twice with the wrong SHA-256"),
        "a missing file": downloaded(files={"model": "final"}),
        "an extra file": downloaded(files=SECOND.outputs | {"model.partial": "fin"}),
        "an earlier run's bytes": downloaded(files=FIRST.outputs),
        "another's metrics": downloaded(metrics={"order": 7}),
    },
    Rule.NO_LEFTOVERS: {
        "a try that one kill abandoned": round_trip(stored=ABANDONED, injected_faults=[KILL]),
        "a try that nobody tried to delete": round_trip(
            stored=ABANDONED,
            refused_deletions=["jobs/job/r2-output/other"],
            injected_faults=[KILL, fault(FaultKind.STORAGE_OUTAGE, 24, 28, STORAGE)],
        ),
        "a file of no collection": round_trip(stored=[StoredFile("jobs/job/r9-output/a/0", 24)]),
        "a file that never expires": round_trip(stored_after_pruning=KEPT[:1]),
    },
    Rule.AGREES: {
        "a rerun after a success": round_trip([replace(FAILED, phase="succeeded"), RETRY])
    },
    Rule.RESUMES: {
        "a slow collection": collected_late(KILL),
        "a step that was slow after a kill": pipeline(SECOND.outputs, 60, injected_faults=[KILL]),
        "a job without files that waited for storage": make_evidence(
            run(at=40),
            injected_faults=[
                fault(FaultKind.KILL_BEAT, 1, 2),
                fault(FaultKind.STORAGE_OUTAGE, 3, 39, STORAGE),
            ],
        ),
    },
    Rule.NO_SERVER_ERROR: {"a download": downloaded(statuses=(500, 200))},
    Rule.SCHEDULED: {
        "a missed minute": round_trip(scheduled=ScheduledRuns(30, 190, (61,))),
        "two runs in a minute": round_trip(scheduled=ScheduledRuns(30, 70, (61, 62))),
    },
}


@pytest.mark.parametrize("name", VALID)
def test_a_valid_round_trip_breaks_no_rule(name):
    assert broken_rules(VALID[name]) == set()


@pytest.mark.parametrize(
    ("rule", "name"),
    [pytest.param(rule, name, id=name) for rule, cases in BROKEN.items() for name in cases],
)
def test_one_thing_wrong_breaks_its_rule_and_no_other(rule, name):
    assert broken_rules(BROKEN[rule][name]) == {rule}
