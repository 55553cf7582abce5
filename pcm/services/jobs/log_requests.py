"""What browsing, searching and downloading a log share: its state, and requests to the workers."""

from dataclasses import dataclass
from datetime import datetime

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.jobs.log_copies import LogCopy
from pcm.domain.parsing.field_errors import quoted
from pcm.services.jobs import log_reading
from pcm.services.shared.context import Context
from pcm.store import log_copies, logs
from pcm.store.database import Transaction


@dataclass(frozen=True)
class LogState:
    """One attempt's log, among those of its replica."""

    at: datetime
    job_ended: bool
    replicas: int
    replica: int
    copies: list[LogCopy]
    """One for each of the replica's attempts that reached a platform."""
    attempt: int
    """The attempt's place among those, from 1. It is 0 if there are none."""
    obstacle: str | None
    """Why no calls are being made to the attempt's platform."""

    @property
    def copy(self) -> LogCopy | None:
        return self.copies[self.attempt - 1] if self.attempt else None

    @property
    def problem(self) -> str | None:
        """Why the copy cannot be brought up to date."""
        return self.obstacle or (self.copy.problem if self.copy else None)

    @property
    def is_current(self) -> bool:
        return self.copy is None or self.copy.is_current(self.at)

    @property
    def is_whole(self) -> bool:
        return self.copy is None or self.copy.is_whole(self.at)


def state_of(tx: Transaction, job_id: str, replica: int, attempt: int | None) -> LogState:
    """Return the state of an attempt's log, by default the latest attempt's."""
    if (found := log_copies.of_replica(tx, job_id, replica)) is None:
        raise NotFound(f"there is no job {quoted(job_id)}")
    ended, replicas, copies = found
    if replica >= replicas:
        raise NotFound(f"the job {job_id} has no replica {replica}; its last is {replicas - 1}")
    if attempt is not None and not 1 <= attempt <= max(len(copies), 1):
        raise NotFound(f"replica {replica} of the job {job_id} has no log of an attempt {attempt}")
    attempt = min(attempt or len(copies), len(copies))
    obstacle = None
    if attempt and not (copy := copies[attempt - 1]).complete:
        obstacle = log_reading.platform_obstacles(tx).get(copy.platform)
    return LogState(tx.now, ended, replicas, replica, copies, attempt, obstacle)


def read(tx: Transaction, copy: LogCopy, start: int, stop: int) -> bytes:
    """Return as many of the bytes between two offsets as have been copied."""
    span = logs.Span(copy.attempt, start, min(stop, copy.size))
    return logs.read(tx, [span])[span] if span.start < span.stop else b""


def request(context: Context, state: LogState, *, end: bool, rest: bool) -> None:
    """Ask a worker for the log's `end`, for the `rest` of it, or for both, unless somebody has."""
    if state.copy is None or state.obstacle:
        return
    wanted = state.copy.request_for(state.at, end=end, rest=rest)
    if any(wanted):
        with context.db.write() as tx:
            log_copies.request(tx, state.copy, **wanted._asdict())
    if wanted.fetch:
        context.wake([WakeUp(Duty.LOGS, state.copy.platform)])
