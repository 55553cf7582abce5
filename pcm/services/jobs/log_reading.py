"""Reading a job's log. Only workers may call platforms, so a reader asks through a row."""

from dataclasses import dataclass, replace
from datetime import datetime

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.jobs import log_text
from pcm.domain.jobs.log_text import Log
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import poll_until
from pcm.store import attempts, logs, platforms
from pcm.store.database import Transaction
from pcm.store.logs import StoredLog

PIECE_BYTES = 2**20


@dataclass(frozen=True)
class _Reading:
    piece: Log
    unfinished: StoredLog | None = None
    """The attempt's log in which the reader has run out of stored bytes."""
    attempt_over: bool = False


def read(context: Context, job_id: str, replica: int, offset: int, timeout: float | None) -> Log:
    """A replica's log from a byte offset, after waiting up to `timeout` for the latest."""
    began_at: datetime | None = None
    requested = None
    for _ in poll_until(timeout):
        with context.db.read() as tx:
            began_at = began_at or tx.now
            reading = _stored(tx, job_id, replica, offset)
            log = reading.unfinished
            if log is None:
                return reading.piece
            obstacle = platforms.get(tx, log.platform).obstacle(tx.now)
        fresh = log.fetched_at is not None and log.fetched_at >= began_at
        if obstacle or (fresh and log.problem):
            return replace(reading.piece, problem=obstacle.message if obstacle else log.problem)
        if fresh and not reading.attempt_over:
            break
        if requested != log:
            requested = log
            with context.db.write() as tx:
                logs.request(tx, log)
            context.wake([WakeUp(Duty.LOGS, log.platform)])
    return reading.piece


def _stored(tx: Transaction, job_id: str, replica: int, offset: int) -> _Reading:
    """An attempt's log follows the one before only once that is complete, so offsets hold."""
    (job,) = lookups.require_jobs(tx, [job_id])
    if replica >= job.replicas:
        raise NotFound(f"the job {job_id} has no replica {replica}; its last is {job.replicas - 1}")
    made = [
        x for x in attempts.of_jobs(tx, [job_id])[job_id] if x.remote_id and x.replica == replica
    ]
    stored = logs.of_attempts(tx, [each.remote_name for each in made])
    text, start, room = "", 0, PIECE_BYTES
    for attempt in made:
        name = attempt.remote_name
        log = stored.get(name) or StoredLog(attempt=name, platform=attempt.platform)
        end = start + log.size
        if offset < end:
            data = logs.read(tx, name, offset - start, room)
            cut_short = offset + len(data) < end
            words, used = log_text.decode(data, last=log.complete and not cut_short)
            text, offset, room = text + words, offset + used, room - used
            if cut_short:
                return _Reading(Log(text, offset, complete=False))
        if not log.complete:
            return _Reading(Log(text, offset, complete=False), log, not attempt.active)
        start = end
    return _Reading(Log(text, offset, complete=job.state.final))
