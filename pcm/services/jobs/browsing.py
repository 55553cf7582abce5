"""Lists, counts and stops jobs in bulk for the console, among those that the caller may read."""

from collections.abc import Sequence
from dataclasses import dataclass

from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.browsing import (
    MOST_STOPPED_AT_ONCE,
    STOPPABLE,
    Count,
    Cursor,
    JobListing,
    JobQuery,
    JobRow,
    row_of,
)
from pcm.domain.jobs.records import JobRecord
from pcm.domain.names import not_a_group
from pcm.domain.reasons import Code
from pcm.domain.states import JobState
from pcm.services.jobs import control
from pcm.services.shared import lookups, permissions, queries
from pcm.services.shared.context import Context
from pcm.store import attempts, jobs
from pcm.store.database import Transaction
from pcm.store.job_browsing import JobFinder


@dataclass(frozen=True)
class StopPlan:
    """The jobs that a bulk stop would affect, the newest first."""

    jobs: list[JobRecord]
    partial: bool = False
    """Whether more jobs match than can be stopped at once."""


def list_page(context: Context, query: JobQuery, start: Cursor | None, size: int) -> JobListing:
    """Return up to `size` jobs that match: those next to `start`, or else the newest.

    Raise `NotFound` if the query names an unknown platform.
    """
    owners = context.require(Action.READ_JOBS)
    with context.db.read() as tx:
        _require_platform(context, tx, query)
        finder = JobFinder(tx, query, owners)
        seqs, onward = finder.find(start, size + 1)
        if start and start.toward_newer and len(seqs) <= size and not onward:
            # This has reached the newest job. The first page is full, and follows new jobs.
            start = None
            seqs, onward = finder.find(None, size + 1)
        upward, cut_short = bool(start and start.toward_newer), onward is not None
        if len(seqs) > size:
            seqs, onward = seqs[:size], Cursor(seqs[size - 1], upward)
        back = start and Cursor(start.seq + (1 if upward else -1), not upward)
        newer, older = (onward, back) if upward else (back, onward)
        return JobListing(_rows(context, tx, sorted(seqs, reverse=True)), newer, older, cut_short)


def count_by_state(context: Context, query: JobQuery) -> dict[JobState, Count]:
    """Return how many jobs the query would match with each state in place of its own."""
    owners = context.require(Action.READ_JOBS)
    with context.db.read() as tx:
        return JobFinder(tx, query.in_states(()), owners).count_by_state()


def platform_obstacles(context: Context) -> dict[str, Code | None]:
    """Return the platforms to filter by, each with what keeps PCM from calling it, if anything."""
    context.require(Action.READ_JOBS)
    with context.db.read() as tx:
        known = lookups.known_platforms(tx, context.config)
        obstacles = {name: x.obstacle(tx.now) for name, x in known.items() if not x.retired}
        return {name: reason.code if reason else None for name, reason in obstacles.items()}


def plan_stop_matching(context: Context, query: JobQuery) -> StopPlan:
    """Return the newest jobs that match, that the caller may stop, and that are not ending yet."""
    owners = context.require(Action.STOP_JOBS)
    if not (states := [x for x in query.wanted.states or JobState if x in STOPPABLE]):
        return StopPlan([])
    with context.db.read() as tx:
        _require_platform(context, tx, query)
        seqs = JobFinder(tx, query.in_states(states), owners).find_all(MOST_STOPPED_AT_ONCE + 1)
        found, _ = jobs.by_seq(tx, seqs[:MOST_STOPPED_AT_ONCE])
        return StopPlan(found, partial=len(seqs) > MOST_STOPPED_AT_ONCE)


def plan_stop(context: Context, job_ids: Sequence[str]) -> StopPlan:
    """Return those of these jobs that are not ending yet. The id of a group is refused."""
    context.require(Action.STOP_JOBS)
    ids = list(dict.fromkeys(map(not_a_group, job_ids)))
    if len(ids) > MOST_STOPPED_AT_ONCE:
        raise InvalidInput(f"at most {MOST_STOPPED_AT_ONCE:,} jobs can be stopped at once")
    permissions.require_jobs(context, Action.STOP_JOBS, ids)
    with context.db.read() as tx:
        return StopPlan([job for job in lookups.require_jobs(tx, ids) if job.state in STOPPABLE])


def stop(context: Context, job_ids: Sequence[str], by: str) -> int:
    """Stop exactly these jobs, and return how many of them were not already ending."""
    context.require(Action.STOP_JOBS)
    # Waiting jobs go first, so that none of them starts in the room that the others leave.
    found = sorted(plan_stop(context, job_ids).jobs, key=lambda job: STOPPABLE.index(job.state))
    return len(control.stop_all(context, [job.id for job in found], by))


def _require_platform(context: Context, tx: Transaction, query: JobQuery) -> None:
    if query.wanted.platform is not None:
        lookups.require_platform(context, tx, query.wanted.platform)


def _rows(context: Context, tx: Transaction, seqs: Sequence[int]) -> list[JobRow]:
    if not seqs:
        return []
    records, details = jobs.by_seq(tx, seqs)
    stored = attempts.of_jobs(tx, list(details))
    details = {key: each._replace(attempts=stored[key]) for key, each in details.items()}
    views = queries.view_with(context.config, tx, records, details)
    views = permissions.conceal_jobs(context, tx, views)
    asked = {key: x.document.outline.resources for key, x in details.items() if x.document}
    return [
        row_of(job, record, stored[job.id], asked.get(job.id))
        for job, record in zip(views, records, strict=True)
    ]
