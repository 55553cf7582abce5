"""Fetches logs from a platform into the database, but only as far as readers have asked for.

A reader may ask for the end of a log first. That is kept beside the copy until the copy catches up.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from pcm.domain.jobs.records import AttemptRecord
from pcm.platforms import LogPage, NoSuchJob, PlatformError, Unavailable
from pcm.platforms.contract import LOG_PAGE_BYTES
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.job_secrets import Hider
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, logs
from pcm.store.database import Transaction
from pcm.store.logs import StoredLog, StoredTail

_MAX_CONCURRENCY = 8
_TAIL_BYTES = 64 * 2**10
# A page with less than this was all that the platform had, unless it says otherwise.
_SHORT_PAGE_BYTES = LOG_PAGE_BYTES // 2
# An empty page closes the log of an ended attempt for good, so one "no such job" is not enough.
_MISSES_TO_CONFIRM = 3
# How long after an attempt was last seen its unreadable log may block a later attempt's log.
_GIVE_UP_AFTER = timedelta(minutes=1)


def fetch_due(handle: PlatformHandle) -> Counter[str]:
    return _LogFetcher(handle).run(min(handle.concurrency, _MAX_CONCURRENCY))


@dataclass(frozen=True)
class _Claim:
    log: StoredLog
    attempt: AttemptRecord
    lease: str
    claimed_at: datetime
    hider: Hider | None
    """None if the job has no secrets."""


@dataclass(frozen=True)
class _Result:
    page: LogPage
    reached_end: bool
    caught_up: bool
    """Whether nothing more was waiting. Only an empty page proves that, and sets `reached_end`."""
    held_back: str | None = None


class _LogFetcher(ClaimLoop[_Claim, _Result | StoredTail]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Claim]:
        claimed = logs.claim(tx, self.handle.name, lease=lease, until=until, limit=limit)
        known = attempts.named_for_logs(tx, [log.attempt for log in claimed]) if claimed else {}
        claims = []
        for log in claimed:
            attempt, has_secrets = known[log.attempt]
            hider = Hider(self.context, tx, attempt.job_id) if has_secrets else None
            claims.append(_Claim(log, attempt, lease, tx.now, hider))
        return claims

    def renew(self, tx: Transaction, claims: Sequence[_Claim], until: datetime) -> None:
        logs.renew(tx, {claim.log.attempt: claim.lease for claim in claims}, until)

    def call(self, claim: _Claim) -> _Result | StoredTail:
        if claim.log.tail_wanted and (tail := self._fetch_tail(claim)):
            return tail
        fetched = self._fetch(claim)
        if claim.hider is None:
            return fetched
        last = self._completes_log(claim, fetched)
        data, held_back = claim.hider.log_page(fetched.page.data, claim.log.held_back, last=last)
        return replace(fetched, page=LogPage(data, fetched.page.cursor), held_back=held_back)

    def _fetch_tail(self, claim: _Claim) -> StoredTail | None:
        """Return the end of the log, or None if it cannot be had or the next page will reach it."""
        try:
            tail = self.handle.adapter.log_tail(claim.attempt.by_id(), _TAIL_BYTES)
        except Unavailable:
            raise
        except PlatformError:
            # If the error also concerns the pages, fetching one reports it.
            return None
        if tail is None or not tail.data:
            return None
        if tail.size is not None and tail.size - claim.log.size < _SHORT_PAGE_BYTES:
            return None
        is_final = self._had_stopped_growing(claim)
        data = claim.hider.log_tail(tail.data, last=is_final) if claim.hider else tail.data
        return StoredTail(data, is_final, tail.size)

    def _fetch(self, claim: _Claim) -> _Result:
        data, cursor = b"", claim.log.cursor
        while len(data) < LOG_PAGE_BYTES:
            try:
                page = self._next_page(claim.attempt, cursor)
            except PlatformError:
                if not data:
                    raise
                # The pages so far are stored. If the error lasts, the next fetch reports it.
                break
            data, cursor = data + page.data, page.cursor or cursor
            if not page.data or claim.attempt.active:
                is_short = len(page.data) < _SHORT_PAGE_BYTES and not page.more
                return _Result(LogPage(data, cursor), not page.data, not page.data or is_short)
        return _Result(LogPage(data, cursor), reached_end=False, caught_up=False)

    def write_back(
        self, results: Sequence[tuple[_Claim, _Result | StoredTail | PlatformError]]
    ) -> None:
        with self.context.db.write() as tx:
            for claim, fetched in sorted(results, key=lambda result: result[0].log.attempt):
                if isinstance(fetched, StoredTail):
                    logs.store_tail(tx, claim.log.attempt, fetched, claim.lease, claim.claimed_at)
                    self.counts["tails"] += 1
                    continue
                log = replace(claim.log, fetched_at=claim.claimed_at, problem=None)
                if isinstance(fetched, PlatformError):
                    _record_failure(tx, claim, replace(log, problem=str(fetched)), fetched)
                    continue
                if log.tail_wanted:
                    logs.store_tail(tx, log.attempt, None, claim.lease, claim.claimed_at)
                if fetched.caught_up:
                    log = replace(log, caught_up_at=claim.claimed_at)
                final_at = self._stops_growing_at(claim.attempt) if fetched.reached_end else None
                complete = self._completes_log(claim, fetched)
                data, cursor = fetched.page.data, fetched.page.cursor
                log = replace(log, cursor=cursor, size=log.size + len(data), complete=complete)
                log = replace(log, held_back=fetched.held_back)
                logs.append(tx, log, data, claim.lease, None if complete else final_at)
                self.counts["bytes"] += len(data)

    def _next_page(self, attempt: AttemptRecord, cursor: str | None) -> LogPage:
        """Return the page at the cursor, which is empty if the platform has no such job."""
        for _ in range(1 if attempt.active else _MISSES_TO_CONFIRM):
            with suppress(NoSuchJob):
                return self.handle.adapter.logs(attempt.by_id(), cursor)
        return LogPage(b"", cursor)

    def _completes_log(self, claim: _Claim, fetched: _Result) -> bool:
        return fetched.reached_end and self._had_stopped_growing(claim)

    def _had_stopped_growing(self, claim: _Claim) -> bool:
        final_at = self._stops_growing_at(claim.attempt)
        return final_at is not None and final_at <= claim.claimed_at

    def _stops_growing_at(self, attempt: AttemptRecord) -> datetime | None:
        """Return when the log can no longer grow, or None while the attempt is active."""
        if attempt.active:
            return None
        return (attempt.seen_at or attempt.created_at) + self.handle.adapter.abilities.log_lag


def _record_failure(tx: Transaction, claim: _Claim, log: StoredLog, error: PlatformError) -> None:
    """Store why a fetch failed.

    A replica's logs are read in order, so one that stays unreadable would hide the logs of later
    attempts. In that case it is closed, with a last line that gives the reason.
    """
    attempt, data = claim.attempt, b""
    failed_before = claim.log.problem and not isinstance(error, Unavailable)
    if failed_before and tx.now - (attempt.seen_at or attempt.created_at) > _GIVE_UP_AFTER:
        its_attempts = attempts.of_jobs(tx, [attempt.job_id])[attempt.job_id]
        same_replica = (
            each for each in its_attempts if each.replica == attempt.replica and each.remote_id
        )
        if any(each.number > attempt.number for each in same_replica):
            data = f"pcm: the rest of this attempt's log cannot be read: {error}\n".encode()
            log = replace(log, size=log.size + len(data), complete=True, problem=None)
    logs.append(tx, log, data, claim.lease, None)
