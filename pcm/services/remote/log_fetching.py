"""Copying logs from a platform into the store, as far as readers ask for them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pcm.domain.jobs.records import AttemptRecord
from pcm.platforms import LogPage, NoSuchJob, PlatformError, Unavailable
from pcm.platforms.contract import LOG_PAGE_BYTES
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, logs
from pcm.store.database import Transaction
from pcm.store.logs import StoredLog

_WIDEST = 8

_PATIENCE = timedelta(minutes=1)


def fetch_due(handle: PlatformHandle) -> Counter[str]:
    return _Fetcher(handle).run(min(handle.width, _WIDEST))


@dataclass(frozen=True)
class _Errand:
    log: StoredLog
    attempt: AttemptRecord
    lease: str
    claimed_at: datetime


@dataclass(frozen=True)
class _Haul:
    page: LogPage
    reached_end: bool


class _Fetcher(ClaimLoop[_Errand, _Haul]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Errand]:
        claimed = logs.claim(tx, self.handle.name, lease=lease, until=until, limit=limit)
        known = attempts.named(tx, [log.attempt for log in claimed]) if claimed else {}
        return [_Errand(log, known[log.attempt], lease, tx.now) for log in claimed]

    def renew(self, tx: Transaction, items: Sequence[_Errand], until: datetime) -> None:
        logs.renew(tx, {item.log.attempt: item.lease for item in items}, until)

    def call(self, item: _Errand) -> _Haul:
        data, cursor = b"", item.log.cursor
        while len(data) < LOG_PAGE_BYTES:
            try:
                page = self.handle.adapter.logs(item.attempt.by_id(), cursor)
            except NoSuchJob:
                page = LogPage(b"", cursor)
            data, cursor = data + page.data, page.cursor or cursor
            if not page.data or item.attempt.active:
                return _Haul(LogPage(data, cursor), reached_end=not page.data)
        return _Haul(LogPage(data, cursor), reached_end=False)

    def write_back(self, results: Sequence[tuple[_Errand, _Haul | PlatformError]]) -> None:
        with self.context.db.write() as tx:
            for errand, haul in sorted(results, key=lambda result: result[0].log.attempt):
                log = replace(errand.log, fetched_at=errand.claimed_at, problem=None)
                if isinstance(haul, PlatformError):
                    _note_failure(tx, errand, replace(log, problem=str(haul)), haul)
                    continue
                settled_at = self._settled_at(errand.attempt) if haul.reached_end else None
                complete = settled_at is not None and settled_at <= errand.claimed_at
                data, cursor = haul.page.data, haul.page.cursor
                log = replace(log, cursor=cursor, size=log.size + len(data), complete=complete)
                logs.append(tx, log, data, errand.lease, None if complete else settled_at)
                self.counts["bytes"] += len(data)

    def _settled_at(self, attempt: AttemptRecord) -> datetime | None:
        """When the log of an ended attempt can no longer grow."""
        if attempt.active:
            return None
        return (attempt.seen_at or attempt.created_at) + self.handle.adapter.abilities.log_lag


def _note_failure(tx: Transaction, errand: _Errand, log: StoredLog, error: PlatformError) -> None:
    """A log that stays unreadable is closed with the reason, if it hides a later attempt's."""
    attempt, data = errand.attempt, b""
    lasting = errand.log.problem and not isinstance(error, Unavailable)
    if lasting and tx.now - (attempt.seen_at or attempt.created_at) > _PATIENCE:
        made = attempts.of_jobs(tx, [attempt.job_id])[attempt.job_id]
        own = (each for each in made if each.replica == attempt.replica and each.remote_id)
        if any(each.number > attempt.number for each in own):
            data = f"pcm: the rest of this attempt's log cannot be read: {error}\n".encode()
            log = replace(log, size=log.size + len(data), complete=True, problem=None)
    logs.append(tx, log, data, errand.lease, None)
