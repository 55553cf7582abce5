"""Leases on a whole duty, so that only one worker at a time runs, say, a platform's poll.

Duties that work row by row lease each row instead: see `claim_loop`.
"""

import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pcm.domain.duties import WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.services.shared.context import Context
from pcm.store import duties
from pcm.store.database import Transaction


@dataclass(frozen=True, kw_only=True)
class Lease(ABC):
    """A lease that is kept for the whole of a run, however long that takes."""

    context: Context
    token: str
    began_at: datetime
    ended: threading.Event = field(default_factory=threading.Event)
    """Set when the run has finished, or when a renewal finds that the lease is lost."""

    @abstractmethod
    def still_owned(self, tx: Transaction) -> bool:
        """Renew the lease, or return False if it is lost.

        After True, no other worker can take the lease before this transaction ends.
        """

    @contextmanager
    def renewing(self) -> Iterator[None]:
        """Keep renewing the lease, in another thread, while the block runs."""
        renewer = threading.Thread(target=self._keep_renewing, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            self.ended.set()
            renewer.join()

    def _keep_renewing(self) -> None:
        while not self.ended.wait(self.context.config.lease.total_seconds() / 4):
            with suppress(DatabaseUnavailable), self.context.db.write() as tx:
                if not self.still_owned(tx):
                    self.ended.set()


@dataclass(frozen=True, kw_only=True)
class TaskLease(Lease):
    wake_up: WakeUp
    released: threading.Event = field(default_factory=threading.Event)

    def release(self, tx: Transaction) -> None:
        """Give the lease up. A run that does so in its last transaction saves another."""
        duties.release(tx, self.wake_up, self.token)
        self.released.set()

    def still_owned(self, tx: Transaction) -> bool:
        return duties.renew(tx, self.wake_up, self.token, tx.now + self.context.config.lease)


@contextmanager
def acquire(
    context: Context, wake_up: WakeUp, *, every: timedelta | None
) -> Iterator[TaskLease | None]:
    """Lease a duty, and keep renewing the lease while the block runs.

    The block gets None if the duty is not due or another worker has leased it. The duty is next
    due `every` from now or, with None, only when something schedules it.
    """
    token = secrets.token_hex(8)
    with context.db.write() as tx:
        next_due = None if every is None else tx.now + every
        taken = duties.take(tx, wake_up, token, tx.now + context.config.lease, then=next_due)
    if not taken:
        yield None
        return
    lease = TaskLease(context=context, token=token, began_at=tx.now, wake_up=wake_up)
    with lease.renewing():
        yield lease
    # This is skipped if the block raised. The lease then runs out, which makes the duty due again.
    if not lease.released.is_set():
        with context.db.write() as tx:
            lease.release(tx)
