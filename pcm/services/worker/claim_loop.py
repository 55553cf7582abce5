"""Claim, call, write back: the loop behind every duty that works row by row.

Calls run side by side, outside any transaction. Each result is stored soon after it comes, and
free places are filled at once, so one slow call delays no other.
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

Item = TypeVar("Item")
Answer = TypeVar("Answer")

# Finished calls wait for the rest of their batch, to share one transaction, but only while more
# keep finishing, and only so many times.
_LINGER_SECONDS = 0.1
_MOST_LINGERS = 4
# How long answers are kept for a database that is away. After that, the calls are made again.
_KEEP_SECONDS = 60


class ClaimLoop(ABC, Generic[Item, Answer]):
    def __init__(self, handle: PlatformHandle) -> None:
        self.handle = handle
        self.context = handle.context
        self.counts: Counter[str] = Counter()
        self._renewed_at = time.monotonic()

    @abstractmethod
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[Item]: ...

    @abstractmethod
    def renew(self, tx: Transaction, items: Sequence[Item], until: datetime) -> None: ...

    @abstractmethod
    def call(self, item: Item) -> Answer: ...

    @abstractmethod
    def write_back(self, results: Sequence[tuple[Item, Answer | PlatformError]]) -> None:
        """Store what is still this worker's to store. It must be safe to repeat."""

    def run(self, width: int) -> Counter[str]:
        """Work until nothing is due, the platform is held, or the worker is closing."""
        flying: dict[Future[Answer | PlatformError], Item] = {}
        with ThreadPoolExecutor(width, thread_name_prefix=f"pcm-{self.handle.name}") as pool:
            while True:
                for item in self._top_up(list(flying.values()), width):
                    flying[pool.submit(self._call, item)] = item
                if not flying:
                    return self.counts
                if done := _finished(flying):
                    results = [(flying.pop(future), future.result()) for future in done]
                    self._store(results)
                    platform_health.report(self.handle, (answer for _, answer in results))

    def may_claim(self) -> bool:
        return not self.handle.closing.is_set()

    def _top_up(self, flying: Sequence[Item], width: int) -> list[Item]:
        lease = self.context.config.lease
        stale = bool(flying) and time.monotonic() - self._renewed_at > lease.total_seconds() / 4
        room = width - len(flying) if self.may_claim() else 0
        if not stale and not room:
            return []
        try:
            with self.context.db.write() as tx:
                if stale:
                    self.renew(tx, flying, tx.now + lease)
                    self._renewed_at = time.monotonic()
                if not room or platforms.is_held(tx, self.handle.name):
                    return []
                return self.claim(tx, secrets.token_hex(8), tx.now + lease, room)
        except DatabaseUnavailable:
            if not flying:
                raise
            return []

    def _call(self, item: Item) -> Answer | PlatformError:
        return self.handle.call(lambda: self.call(item))

    def _store(self, results: Sequence[tuple[Item, Answer | PlatformError]]) -> None:
        give_up_at = time.monotonic() + _KEEP_SECONDS
        while True:
            try:
                write_bisecting(self.write_back, results)
                return
            except DatabaseUnavailable:
                if time.monotonic() > give_up_at or self.handle.closing.wait(0.5):
                    raise


def _finished(flying: Collection[Future[Answer]]) -> set[Future[Answer]]:
    done: set[Future[Answer]] = set()
    for _ in range(_MOST_LINGERS):
        before = len(done)
        done = wait(flying, _LINGER_SECONDS).done
        if len(done) in (before, len(flying)):
            break
    return done
