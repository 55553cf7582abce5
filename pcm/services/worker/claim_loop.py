"""The loop behind every duty that works row by row: claim, call, write back.

Calls run in parallel, outside any transaction. Each result is stored soon after it arrives, and
more rows are claimed as soon as a thread is free, so one slow call delays no other.
"""

import secrets
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import datetime
from typing import Generic, TypeVar

from pcm.domain.errors import DatabaseUnavailable
from pcm.platforms import PlatformError
from pcm.services.shared.error_isolation import write_bisecting
from pcm.services.worker import platform_health
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import platforms
from pcm.store.database import Transaction

Claim = TypeVar("Claim")
Result = TypeVar("Result")

# A finished call waits briefly for others, so that one transaction stores them all. The wait is
# repeated only while more calls keep finishing, and at most `_MAX_BATCH_WAITS` times.
_BATCH_WAIT_SECONDS = 0.1
_MAX_BATCH_WAITS = 4
# How long results are kept in memory during a database outage. After that they are dropped, their
# leases run out, and the rows are claimed again.
_RETRY_STORING_SECONDS = 60


class ClaimLoop(ABC, Generic[Claim, Result]):
    """A subclass supplies the three steps, and `renew` for calls that take long."""

    def __init__(self, handle: PlatformHandle) -> None:
        self.handle = handle
        self.context = handle.context
        self.counts: Counter[str] = Counter()
        """What `write_back` has stored so far. `run` returns it."""
        self._renewed_at = time.monotonic()

    @abstractmethod
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[Claim]:
        """Lease up to `limit` rows that are due, and return what `call` needs for each."""

    @abstractmethod
    def renew(self, tx: Transaction, claims: Sequence[Claim], until: datetime, /) -> None:
        """Extend the leases of the claims whose calls are still in flight."""

    @abstractmethod
    def call(self, claim: Claim, /) -> Result:
        """Call the platform for one claim. An error reaches `write_back` in place of a result."""

    @abstractmethod
    def write_back(self, results: Sequence[tuple[Claim, Result | PlatformError]]) -> None:
        """Store the results whose lease this worker still owns. It must be safe to repeat."""

    def may_claim(self) -> bool:
        return not self.handle.closing.is_set()

    def run(self, concurrency: int) -> Counter[str]:
        """Work until nothing is due, the platform is put on hold, or the worker shuts down."""
        in_flight: dict[Future[Result | PlatformError], Claim] = {}
        with ThreadPoolExecutor(concurrency, thread_name_prefix=f"pcm-{self.handle.name}") as pool:
            while True:
                for claim in self._renew_and_claim(list(in_flight.values()), concurrency):
                    in_flight[pool.submit(self._call, claim)] = claim
                if not in_flight:
                    return self.counts
                if done := _wait_for_batch(in_flight):
                    results = [(in_flight.pop(future), future.result()) for future in done]
                    self._store(results)
                    platform_health.report(self.handle, (result for _, result in results))

    def _renew_and_claim(self, in_flight: Sequence[Claim], concurrency: int) -> list[Claim]:
        """Renew the leases in flight if it is time to, and claim a row for each free thread."""
        lease = self.context.config.lease
        since_renewal = time.monotonic() - self._renewed_at
        must_renew = bool(in_flight) and since_renewal > lease.total_seconds() / 4
        free_threads = concurrency - len(in_flight) if self.may_claim() else 0
        if not must_renew and not free_threads:
            return []
        try:
            with self.context.db.write() as tx:
                if must_renew:
                    self.renew(tx, in_flight, tx.now + lease)
                    self._renewed_at = time.monotonic()
                if not free_threads or platforms.is_held(tx, self.handle.name):
                    return []
                return self.claim(tx, secrets.token_hex(8), tx.now + lease, free_threads)
        except DatabaseUnavailable:
            if not in_flight:
                raise
            # The database may be back by the time that the calls in flight have results to store.
            return []

    def _call(self, claim: Claim) -> Result | PlatformError:
        return self.handle.call(lambda: self.call(claim))

    def _store(self, results: Sequence[tuple[Claim, Result | PlatformError]]) -> None:
        give_up_at = time.monotonic() + _RETRY_STORING_SECONDS
        while True:
            try:
                write_bisecting(self.write_back, results)
                return
            except DatabaseUnavailable:
                if time.monotonic() > give_up_at or self.handle.closing.wait(0.5):
                    raise


def _wait_for_batch(in_flight: Collection[Future[Result]]) -> set[Future[Result]]:
    """Return the calls that finish within a short wait, which may be none."""
    done: set[Future[Result]] = set()
    for _ in range(_MAX_BATCH_WAITS):
        count_before = len(done)
        done = wait(in_flight, _BATCH_WAIT_SECONDS).done
        if len(done) in (count_before, len(in_flight)):
            break
    return done
