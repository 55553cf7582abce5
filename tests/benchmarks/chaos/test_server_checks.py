"""Tests the rules about the servers on made-up records, as `test_checker` does the others."""

from dataclasses import replace

import pytest

from benchmarks.chaos.checker import Rule, check_run
from benchmarks.chaos.evidence import FollowedFeed, ReportedJob, ServerCall
from benchmarks.chaos.follower import Follower
from benchmarks.chaos.load import Channel
from benchmarks.chaos.report import report
from tests.benchmarks.chaos.test_checker import (
    PLANNED,
    RECEIPT,
    broken_rules,
    make_evidence,
    run,
)

KEYLESS = replace(PLANNED, channel=Channel.USER, has_key=False)


def call(action="submit", statuses=(201,), ended_at=0.2):
    return ServerCall(action, (0,), statuses, ended_at)


def submitted(*statuses, **more):
    return make_evidence(planned=KEYLESS, server_calls=[call(statuses=statuses or (201,))], **more)


def changed_job(evidence, **fields):
    return replace(evidence, reported_jobs=[replace(evidence.reported_jobs[0], **fields)])


def stopped(*stopping_at, answered_at=9.5, statuses=(200,)):
    """Return evidence of a job that ended at 12, after a stop that was first sent at 9."""
    evidence = make_evidence(
        run(phase="stopped"),
        state="stopped",
        planned=KEYLESS,
        receipt=replace(RECEIPT, stop_sent_at=9),
        server_calls=[call(), call("stop", statuses, answered_at)],
    )
    return changed_job(evidence, stopping_at=stopping_at)


def released(released_at):
    evidence = make_evidence(
        planned=replace(KEYLESS, release_after=1),
        receipt=replace(RECEIPT, release_sent_at=0.3),
        server_calls=[call(), call("release", (200,), 0.4)],
    )
    return changed_job(evidence, released_at=released_at)


def with_a_copy(evidence):
    copy = ReportedJob("copy", 0, "stopped", 12, ())
    return replace(evidence, reported_jobs=[*evidence.reported_jobs, copy])


def followed(*event_ids, **fields):
    return make_evidence(event_ids=[1, 2, 5], followed=FollowedFeed(list(event_ids), **fields))


VALID = {
    "a submit": submitted(),
    "a submit that was repeated": submitted(None, 503, 201),
    "a stop": stopped(9.2),
    "a stop after the job's end": stopped(answered_at=13),
    "a stop that was not acknowledged": stopped(10, statuses=(503,)),
    "a release": released(0.35),
    "a feed with gaps in its ids": followed(1, 2, 5),
    "a stream that was interrupted": followed(
        1, 2, 5, statuses=[200, 503, 200], error_codes=["server_unavailable"]
    ),
}
INVALID = {
    "a job stored twice": (Rule.STORED_ONCE, with_a_copy(stopped(9.2))),
    "a job that is gone": (
        Rule.STORED_ONCE,
        submitted(reported_jobs=[], remotes=[], charges=[]),
    ),
    "another job than the reply's": (Rule.STORED_ONCE, changed_job(submitted(), job_id="other")),
    "a stop that is not stored": (Rule.STORED_ONCE, stopped()),
    "a stop that is stored after its reply": (Rule.STORED_ONCE, stopped(10)),
    "a stop stored twice": (Rule.STORED_ONCE, stopped(9.2, 9.4)),
    "a release that is stored after its reply": (Rule.STORED_ONCE, released(0.45)),
    "a submit that was given up": (Rule.FINAL, submitted(None, receipts={})),
    "a 500": (Rule.NO_SERVER_ERROR, submitted(500)),
    "a 500 that a repeat hid": (Rule.NO_SERVER_ERROR, submitted(500, 201)),
    "a 500 for the follower": (Rule.NO_SERVER_ERROR, followed(1, 2, 5, statuses=[500, 200])),
    "a stream that failed": (Rule.NO_SERVER_ERROR, followed(1, 2, 5, error_codes=["unexpected"])),
    "an event skipped": (Rule.FOLLOWED, followed(1, 5)),
    "the last event missing": (Rule.FOLLOWED, followed(1, 2)),
    "an event twice": (Rule.FOLLOWED, followed(1, 2, 2, 5)),
    "events out of order": (Rule.FOLLOWED, followed(1, 5, 2)),
    "an event that is not stored": (Rule.FOLLOWED, followed(1, 2, 3, 5)),
}


@pytest.mark.parametrize("case", VALID)
def test_a_valid_run_passes(case):
    assert check_run(VALID[case]).violations == []


@pytest.mark.parametrize("case", INVALID)
def test_one_wrong_thing_breaks_its_own_rule_and_no_other(case):
    rule, evidence = INVALID[case]
    assert broken_rules(evidence) == {rule}


def test_a_job_stored_twice_is_found_even_if_it_was_never_acknowledged():
    evidence = with_a_copy(submitted(None, None, receipts={}))
    assert broken_rules(evidence) == {Rule.STORED_ONCE, Rule.FINAL}


def test_the_report_counts_the_repeated_requests():
    evidence = submitted(None, None, 503, 201)
    lines = list(report(evidence, check_run(evidence)))
    assert "Requests that the client repeated: 3 (1 after 503, 2 after no reply)" in lines


def test_the_follower_takes_only_whole_messages_and_hides_no_repeat():
    follower = Follower("token")
    event = b'id: 4\ndata: {"id":4}\n\n'
    error = b'event: error\ndata: {"error":{"code":"unexpected"}}\n\n'
    stream = b": heartbeat\n\n" + event * 2 + error + b'id: 5\ndata: {"id":5}\n'
    follower.read(stream.splitlines())
    assert follower.received == FollowedFeed([4, 4], error_codes=["unexpected"])
    assert follower.last_id == 4
