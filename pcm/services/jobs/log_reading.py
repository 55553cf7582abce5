"""Reads the stored copy of a job's log, and requests more of it when needed.

Only workers may call platforms. A reader marks the log's row as due, and
`pcm.services.remote.log_fetching` fetches the log.
"""

from dataclasses import dataclass, replace
from datetime import datetime

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.jobs import log_text
from pcm.domain.jobs.log_text import Log
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.store import attempts, logs, platforms
from pcm.store.database import Transaction
from pcm.store.logs import StoredLog

PIECE_BYTES = 2**20


@dataclass(frozen=True)
class _ReadResult:
    piece: Log
    unfinished: StoredLog | None = None
    """The incomplete log whose stored bytes the reader has used up, if there is one."""
    attempt_ended: bool = False


def read(
    context: Context, job_id: str, replica: int, offset: int, timeout: float | None
) -> Waiting[Log]:
    """Return a replica's log from a byte offset, waiting up to `timeout` for a fresh fetch."""
    permissions.require_jobs(context, Action.READ_LOGS, [job_id])
    began_at: datetime | None = None
    requested = None
    for pause in pauses(timeout):
        yield pause
        with context.db.read() as tx:
            began_at = began_at or tx.now
            result = _read_stored(tx, job_id, replica, offset)
            log = result.unfinished
            if log is None:
                return result.piece
            obstacle = platforms.get(tx, log.platform).obstacle(tx.now)
        fresh = log.fetched_at is not None and log.fetched_at >= began_at
        if obstacle or (fresh and log.problem):
            return replace(result.piece, problem=obstacle.message if obstacle else log.problem)
        if fresh and not result.attempt_ended:
            break
        if requested != log:
            requested = log
            with context.db.write() as tx:
                logs.request(tx, log)
            context.wake([WakeUp(Duty.LOGS, log.platform)])
    return result.piece


def _read_stored(tx: Transaction, job_id: str, replica: int, offset: int) -> _ReadResult:
    """Read about `PIECE_BYTES` at most of what is stored, starting at `offset`.

    A replica's log is the logs of its attempts, joined in order. An attempt's log is included only
    once the one before it is complete, so that an offset always refers to the same byte.
    """
    (job,) = lookups.require_jobs(tx, [job_id])
    if replica >= job.replicas:
        raise NotFound(f"the job {job_id} has no replica {replica}; its last is {job.replicas - 1}")
    created = [
        attempt
        for attempt in attempts.of_jobs(tx, [job_id])[job_id]
        if attempt.remote_id and attempt.replica == replica
    ]
    stored = logs.of_attempts(tx, [each.remote_name for each in created])
    text, start, bytes_left = "", 0, PIECE_BYTES
    for attempt in created:
        name = attempt.remote_name
        log = stored.get(name) or StoredLog(attempt=name, platform=attempt.platform)
        end = start + log.size
        if offset < end:
            data = logs.read(tx, name, offset - start, bytes_left)
            truncated = offset + len(data) < end
            decoded, used = log_text.decode(data, last=log.complete and not truncated)
            text, offset, bytes_left = text + decoded, offset + used, bytes_left - used
            if truncated:
                return _ReadResult(Log(text, offset, complete=False))
        if not log.complete:
            return _ReadResult(Log(text, offset, complete=False), log, not attempt.active)
        start = end
    return _ReadResult(Log(text, offset, complete=job.state.final))
