"""The state rules, under any order of events."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs import doubt, sightings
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
EVIDENCE = doubt.Evidence(grace=MINUTE, unique_names=True, forgets_after=10 * MINUTE)
REPORTS = ("pending", "running", "succeeded", "failed", "stopped", "unknown")


def new_life(**fields):
    job = JobRecord(id="j" * 12, user="u", kind=Kind.TRAIN, created_at=START, shape="", **fields)
    return Lifecycle(replace(job, wait_until=job.max_wait and START + job.max_wait), [], START)


def happen(life, event, choice=0):
    """Apply an event as a worker would, if it can happen now, and settle."""
    live = life.live()
    if event == "wait":
        life.now += MINUTE * (1 + choice)
    elif event == "stop":
        life.halt(STOP)
    elif event == "abandon":
        if not life.job.state.final:
            life.abandon("olga", None)
    elif event == "place":
        for replica in life.unplaced():
            life.place(replica, SPEC, "abcde")
    elif live:
        _befall(life, live[choice % len(live)], event)
    return life.settle()


def _befall(life, attempt, event):
    now = life.now
    if attempt.unsent and event == "refuse":
        life.refuse(attempt, FULL)
    elif attempt.unsent and event in ("send", *REPORTS):
        life.update(replace(attempt, sent_at=now, doubt_until=now + MINUTE))
    elif attempt.doubt_until and event == "absent":
        life.update(doubt.not_found(attempt, now, now, EVIDENCE))
    elif attempt.doubt_until and event == "refuse":
        life.update(doubt.in_doubt(attempt, "no reply", now))
    elif attempt.remote_id and event == "absent":
        life.update(sightings.missed(replace(attempt, stop_sent=attempt.stopping), now, MINUTE))
    elif event in REPORTS:
        state = None if event == "unknown" else AttemptState(event)
        report = Sighting(id="r", name="n", kind=Kind.TRAIN, state=state, word=event)
        life.update(sightings.sighted(attempt, report, now))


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
def histories(draw):
    """Mostly routine events, so that a job gets somewhere before anyone ends it."""
    rng = draw(st.randoms(use_true_random=True))
    events = [*_ROUTINE * 3, "stop", "abandon"]
    return [(rng.choice(events), rng.randrange(3)) for _ in range(draw(st.integers(10, 80)))]


@settings(max_examples=300)
@given(jobs, histories())
def test_the_rules_hold_after_every_event(fields, history):
    life = new_life(**fields)
    for event, choice in history:
        job, ended = life.job, {n: a for n, a in life.attempts.items() if not a.active}

        events = happen(life, event, choice)

        attempts, live = life.attempts.values(), life.live()
        assert not job.state.final or life.job == job
        assert all(life.attempts.get(name, old) == old for name, old in ended.items())
        assert len({attempt.replica for attempt in live}) == len(live)
        assert not (life.job.state.final and (live or life.job.unplaced))
        assert life.job.state.final or live or life.job.unplaced
        assert all((a.ended_at is None) == a.active for a in attempts)
        assert all(a.remote_id or a.due_at for a in live)
        assert not life.job.halt or all(a.stopping and a.due_at and not a.resend for a in live)
        assert job.halt in (None, life.job.halt)
        changed = [each.state for each in events if each.type == "state"]
        assert changed == ([life.job.state] if life.job.state is not job.state else [])


@settings(max_examples=300)
@given(jobs, histories())
def test_only_the_jobs_own_failures_spend_retries(fields, history):
    life = new_life(**fields)
    for event, choice in history:
        happen(life, event, choice)

    attempts = life.attempts.values()
    failures = Counter(a.replica for a in attempts if a.state == "failed")
    created = Counter(a.replica for a in attempts if a.remote_id)
    assert all(count <= min(failures[r], fields["retries"]) + 1 for r, count in created.items())
    if life.job.halt and life.job.halt.code == "job_failed":
        assert max(failures.values()) == fields["retries"] + 1


@given(jobs, histories())
def test_a_stop_always_ends_the_job_once_the_platform_confirms(fields, history):
    life = new_life(**fields)
    for event, choice in [*history, ("stop", 0), *[("stopped", 0)] * fields["replicas"]]:
        happen(life, event, choice)

    assert life.job.state.final


@pytest.mark.parametrize(
    ("fields", "story", "state", "code"),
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
def test_what_happened_decides_the_verdict(fields, story, state, code):
    life = new_life(**fields)

    for event in ["place", *story.split()]:
        happen(life, event)

    assert (life.job.state, life.job.reason and life.job.reason.code) == (state, code)


def test_a_replica_that_fails_for_good_has_the_others_stopped_first():
    life = new_life(replicas=2)
    for step in [("place", 0), ("send", 0), ("send", 1), ("running", 0), ("failed", 1)]:
        happen(life, *step)
    assert life.job.state == "stopping"

    happen(life, "stopped")

    assert (life.job.state, life.job.reason.code) == ("failed", "job_failed")


def test_a_second_live_attempt_and_a_change_to_an_ended_one_are_refused():
    life = new_life()
    happen(life, "place")
    (attempt,) = life.live()
    with pytest.raises(ValueError, match="needs no attempt"):
        life.place(0, SPEC, "abcde")

    happen(life, "refuse")

    with pytest.raises(ValueError, match="cannot go from refused"):
        life.update(attempt)
