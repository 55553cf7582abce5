"""Checks the rules for the states of jobs and attempts under any order of events."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs import status_updates, unknown_outcome
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import JobRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState

START = datetime(2026, 1, 1, tzinfo=UTC)
MINUTE = timedelta(minutes=1)
SPEC = Spec(id=1, platform="east", source_id="s", kinds=frozenset(Kind), status=Shelf.ON)
STOP = Reason(Code.STOPPED_BY_USER, "stopped by alice")
FULL = Reason(Code.NO_CAPACITY, "east is full")
RELIABILITY = unknown_outcome.LookupReliability(
    grace=MINUTE, unique_names=True, forgets_after=10 * MINUTE
)
REPORTS = ("pending", "running", "succeeded", "failed", "stopped", "unknown")


def new_lifecycle(**fields):
    job = JobRecord(id="j" * 12, user="u", kind=Kind.TRAIN, created_at=START, shape="", **fields)
    return Lifecycle(replace(job, wait_until=job.max_wait and START + job.max_wait), [], START)


def apply_event(lifecycle, event, choice=0):
    """Apply an event as a worker would, if it can happen now, and update the job's state."""
    live = lifecycle.live()
    if event == "wait":
        lifecycle.now += MINUTE * (1 + choice)
    elif event == "stop":
        lifecycle.request_end(STOP)
    elif event == "abandon":
        if not lifecycle.job.state.final:
            lifecycle.abandon("olga", None)
    elif event == "place":
        for replica in lifecycle.unplaced():
            lifecycle.place(replica, SPEC, "abcde")
    elif live:
        _apply_to_attempt(lifecycle, live[choice % len(live)], event)
    lifecycle.enforce_time_limits()
    return lifecycle.update_job_state()


def _apply_to_attempt(lifecycle, attempt, event):
    now = lifecycle.now
    if attempt.unsent and event == "refuse":
        lifecycle.refuse(attempt, FULL)
    elif attempt.unsent and event in ("send", *REPORTS):
        lifecycle.update(replace(attempt, sent_at=now, doubt_until=now + MINUTE))
    elif attempt.doubt_until and event == "absent":
        lifecycle.update(unknown_outcome.after_empty_lookup(attempt, now, now, RELIABILITY))
    elif attempt.doubt_until and event == "refuse":
        lifecycle.update(unknown_outcome.after_unclear_answer(attempt, "no reply", now))
    elif attempt.remote_id and event == "absent":
        lifecycle.update(
            status_updates.after_not_found(
                replace(attempt, stop_sent=attempt.stopping), now, MINUTE
            )
        )
    elif event in REPORTS:
        state = None if event == "unknown" else AttemptState(event)
        report = Sighting(id="r", name="n", kind=Kind.TRAIN, state=state, word=event)
        lifecycle.update(status_updates.after_report(attempt, report, now))


jobs = st.fixed_dictionaries(
    {
        "replicas": st.integers(1, 3),
        "retries": st.integers(0, 2),
        "max_runtime": st.sampled_from([None, 3 * MINUTE]),
        "max_wait": st.sampled_from([None, 5 * MINUTE]),
    }
)
_ROUTINE = ("place", "place", "send", "refuse", "absent", "absent", "wait", "failed", *REPORTS)


@st.composite
def event_sequences(draw):
    """Draw mostly routine events, so that a job makes progress before anyone ends it."""
    rng = draw(st.randoms(use_true_random=True))
    events = [*_ROUTINE * 3, "stop", "abandon"]
    return [(rng.choice(events), rng.randrange(3)) for _ in range(draw(st.integers(10, 80)))]


@settings(max_examples=300)
@given(jobs, event_sequences())
def test_the_invariants_are_true_after_every_event(fields, steps):
    lifecycle = new_lifecycle(**fields)
    for event, choice in steps:
        job, ended = lifecycle.job, {n: a for n, a in lifecycle.attempts.items() if not a.active}

        events = apply_event(lifecycle, event, choice)

        attempts, live = lifecycle.attempts.values(), lifecycle.live()
        assert not job.state.final or lifecycle.job == job
        assert all(lifecycle.attempts.get(name, old) == old for name, old in ended.items())
        assert len({attempt.replica for attempt in live}) == len(live)
        assert not (lifecycle.job.state.final and (live or lifecycle.job.unplaced))
        assert lifecycle.job.state.final or live or lifecycle.job.unplaced
        assert all((a.ended_at is None) == a.active for a in attempts)
        assert all(a.remote_id or a.due_at for a in live)
        assert not lifecycle.job.halt or all(a.stopping and a.due_at and not a.resend for a in live)
        assert job.halt in (None, lifecycle.job.halt)
        changed = [each.state for each in events if each.type == "state"]
        assert changed == ([lifecycle.job.state] if lifecycle.job.state is not job.state else [])


@settings(max_examples=300)
@given(jobs, event_sequences())
def test_only_the_jobs_own_failures_spend_retries(fields, steps):
    lifecycle = new_lifecycle(**fields)
    for event, choice in steps:
        apply_event(lifecycle, event, choice)

    attempts = lifecycle.attempts.values()
    failures = Counter(a.replica for a in attempts if a.state == "failed")
    created = Counter(a.replica for a in attempts if a.remote_id)
    assert all(count <= min(failures[r], fields["retries"]) + 1 for r, count in created.items())
    if lifecycle.job.halt and lifecycle.job.halt.code == "job_failed":
        assert max(failures.values()) == fields["retries"] + 1


@given(jobs, event_sequences())
def test_a_stop_always_ends_the_job_once_the_platform_confirms(fields, steps):
    lifecycle = new_lifecycle(**fields)
    for event, choice in [*steps, ("stop", 0), *[("stopped", 0)] * fields["replicas"]]:
        apply_event(lifecycle, event, choice)

    assert lifecycle.job.state.final


@pytest.mark.parametrize(
    ("fields", "sequence", "state", "code"),
    [
        ({}, "send succeeded", "succeeded", None),
        ({}, "send running stop succeeded", "succeeded", None),
        ({}, "refuse", "queued", "no_capacity"),
        ({"retries": 1}, "send failed", "queued", "job_failed"),
        ({"retries": 1}, "send failed place send failed", "failed", "job_failed"),
        ({"retries": 1}, "send running absent absent", "running", None),
        ({"retries": 1}, "send running absent absent absent", "failed", "lost"),
        ({}, "send running absent absent running absent", "running", None),
        ({}, "send running unknown", "running", None),
        ({}, "send running pending", "pending", None),
        ({"retries": 1}, "send stopped", "stopped", "stopped_by_platform"),
        ({}, "stop", "stopped", "stopped_by_user"),
        ({}, "send stop absent", "stopping", "stopped_by_user"),
        ({}, "send stop wait wait absent", "stopped", "stopped_by_user"),
        ({}, "send stop " + "wait " * 11 + "absent", "failed", "lost"),
        ({}, "send running stop absent absent absent", "stopped", "stopped_by_user"),
        ({"retries": 1}, "send running stop failed", "stopped", "stopped_by_user"),
        ({}, "send running stop abandon", "failed", "abandoned"),
        ({"max_runtime": MINUTE}, "send running wait", "stopping", "max_runtime"),
        ({"max_runtime": MINUTE}, "send running wait stopped", "failed", "max_runtime"),
        ({"max_wait": MINUTE}, "refuse wait", "failed", "max_wait"),
        ({"max_wait": MINUTE}, "send pending wait", "pending", None),
        ({"max_wait": MINUTE}, "send pending wait pending", "stopping", "max_wait"),
        ({"max_wait": MINUTE}, "send pending wait running wait", "running", None),
        ({"replicas": 2}, "send succeeded send running", "running", None),
        ({"replicas": 2}, "send succeeded send succeeded", "succeeded", None),
        ({"replicas": 2}, "send failed", "failed", "job_failed"),
    ],
)
def test_what_happened_decides_the_jobs_state(fields, sequence, state, code):
    lifecycle = new_lifecycle(**fields)

    for event in ["place", *sequence.split()]:
        apply_event(lifecycle, event)

    assert (lifecycle.job.state, lifecycle.job.reason and lifecycle.job.reason.code) == (
        state,
        code,
    )


def test_a_replica_that_fails_for_good_has_the_others_stopped_first():
    lifecycle = new_lifecycle(replicas=2)
    for step in [("place", 0), ("send", 0), ("send", 1), ("running", 0), ("failed", 1)]:
        apply_event(lifecycle, *step)
    assert lifecycle.job.state == "stopping"

    apply_event(lifecycle, "stopped")

    assert (lifecycle.job.state, lifecycle.job.reason.code) == ("failed", "job_failed")


def test_a_second_live_attempt_and_a_change_to_an_ended_one_are_refused():
    lifecycle = new_lifecycle()
    apply_event(lifecycle, "place")
    (attempt,) = lifecycle.live()
    with pytest.raises(ValueError, match="needs no attempt"):
        lifecycle.place(0, SPEC, "abcde")

    apply_event(lifecycle, "refuse")

    with pytest.raises(ValueError, match="cannot go from refused"):
        lifecycle.update(attempt)
