"""Reads the stored copy of a job's log, and requests more of it when needed.

Only workers may call platforms. A reader marks the log's row as due, and
`pcm.services.remote.log_fetching` fetches the log.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.jobs import log_text
from pcm.domain.jobs.log_copies import FOLLOWING_INTERVAL
from pcm.domain.jobs.log_text import Log
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.store import logs, platforms
from pcm.store.database import Transaction
from pcm.store.logs import AttemptLog, Span

PIECE_BYTES = 2**20
MOST_FETCHES_A_SECOND = 150
"""How many fetches the logs that are followed together may cost the workers and the platforms."""


class Position(NamedTuple):
    """A byte offset in the log of one replica."""

    job_id: str
    replica: int
    offset: int


class Reading(NamedTuple):
    """What was stored at a position, at one time."""

    at: datetime
    piece: Log
    unfinished: AttemptLog | None = None
    """The incomplete log whose stored bytes the reader has used up, if there is one."""
    obstacle: str | None = None
    """Why no calls are being made to that log's platform."""
    truncated: bool = False
    """Whether more is stored than the piece has room for."""

    def fetched_since(self, moment: datetime) -> bool:
        log = self.unfinished
        return log is not None and log.fetched_at is not None and log.fetched_at >= moment

    def for_reader(self, began_at: datetime) -> Log:
        """Return the piece with its problem. A fetch from before the reader began is not news."""
        log = self.unfinished
        problem = self.obstacle or (log.problem if log and self.fetched_since(began_at) else None)
        return replace(self.piece, problem=problem) if problem else self.piece


def read(
    context: Context, job_id: str, replica: int, offset: int, timeout: float | None
) -> Waiting[Log]:
    """Return a replica's log from a byte offset, waiting up to `timeout` for a fresh fetch."""
    permissions.require_jobs(context, Action.READ_LOGS, [job_id])
    position = Position(job_id, replica, offset)
    began_at: datetime | None = None
    requested = None
    for pause in pauses(timeout):
        yield pause
        reading = _read_stored(context, [position], PIECE_BYTES)[position]
        began_at = began_at or reading.at
        piece, log = reading.for_reader(began_at), reading.unfinished
        if log is None or piece.problem:
            break
        if reading.fetched_since(began_at) and not log.attempt_ended:
            break
        if requested != log and not log.requested:
            requested = log
            _request(context, [log])
    return piece


def follow(context: Context, positions: Collection[Position], size: int) -> dict[Position, Reading]:
    """Return up to `size` stored bytes at each position, and request the fetches that are due.

    This does not wait, and its number of statements does not depend on the number of positions.
    """
    permissions.require_jobs(context, Action.READ_LOGS, [each.job_id for each in positions])
    readings = _read_stored(context, positions, size)
    growing = {x.unfinished: x for x in readings.values() if x.unfinished and not x.obstacle}
    interval = max(FOLLOWING_INTERVAL, timedelta(seconds=len(growing) / MOST_FETCHES_A_SECOND))
    if due := [log for log, reading in growing.items() if _needs_fetch(reading, interval)]:
        _request(context, due)
    return readings


def _needs_fetch(reading: Reading, interval: timedelta) -> bool:
    log = reading.unfinished
    if log is None or log.requested:
        return False
    can_finish = log.attempt_ended and not log.problem
    return can_finish or not reading.fetched_since(reading.at - interval)


def _request(context: Context, wanted: Collection[AttemptLog]) -> None:
    with context.db.write() as tx:
        logs.request(tx, wanted)
    context.wake(WakeUp(Duty.LOGS, platform) for platform in {log.platform for log in wanted})


def _read_stored(
    context: Context, positions: Collection[Position], size: int
) -> dict[Position, Reading]:
    """Read up to `size` bytes of what is stored at each position."""
    with context.db.read() as tx:
        jobs = logs.of_jobs(tx, {x.job_id for x in positions}, {x.replica for x in positions})
        # This raises the usual error for an id that names no job.
        if unknown := [each.job_id for each in positions if each.job_id not in jobs]:
            lookups.require_jobs(tx, unknown)
        plans = {x: list(_spans(_logs_of(jobs[x.job_id], x), x.offset, size)) for x in positions}
        wanted = {span for plan in plans.values() for _, span in plan if span.start < span.stop}
        data = logs.read(tx, list(wanted))
        obstacles = platform_obstacles(tx)
    return {
        position: _joined(tx.now, position.offset, plan, data, jobs[position.job_id], obstacles)
        for position, plan in plans.items()
    }


def platform_obstacles(tx: Transaction) -> dict[str, str]:
    """Return why no calls are being made, for each platform to which none are."""
    reasons = {name: each.obstacle(tx.now) for name, each in platforms.in_brief(tx).items()}
    return {name: permissions.conceal_from_all(tx, x.message) for name, x in reasons.items() if x}


def _logs_of(job: logs.JobLogs, position: Position) -> Sequence[AttemptLog]:
    job_id, replica, _ = position
    if replica >= job.replicas:
        raise NotFound(f"the job {job_id} has no replica {replica}; its last is {job.replicas - 1}")
    return job.by_replica.get(replica, ())


def _spans(
    attempts: Sequence[AttemptLog], offset: int, size: int
) -> Iterator[tuple[AttemptLog, Span]]:
    """Yield the part of each attempt's log that lies within `size` bytes from `offset`.

    A replica's log is the logs of its attempts, joined in order. An attempt's log is included only
    once the one before it is complete, so that an offset always refers to the same byte.
    """
    for log in attempts:
        yield log, Span(log.attempt, max(offset, 0), min(offset + size, log.size))
        if not log.complete or offset + size < log.size:
            return
        offset -= log.size


def _joined(
    now: datetime,
    offset: int,
    plan: Sequence[tuple[AttemptLog, Span]],
    data: Mapping[Span, bytes],
    job: logs.JobLogs,
    obstacles: Mapping[str, str],
) -> Reading:
    text = ""
    for log, span in plan:
        truncated = span.stop < log.size
        decoded, used = log_text.decode(data.get(span, b""), last=log.complete and not truncated)
        text, offset = text + decoded, offset + used
        if truncated:
            return Reading(now, Log(text, offset, complete=False), truncated=True)
        if not log.complete:
            return Reading(now, Log(text, offset, complete=False), log, obstacles.get(log.platform))
    return Reading(now, Log(text, offset, complete=job.ended))
