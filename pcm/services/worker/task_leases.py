"""Leases on a whole duty, so that only one worker at a time runs, say, a platform's poll.

Duties that work row by row lease each row instead: see `claim_loop`.
"""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pcm.domain.duties import WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.services.shared.context import Context
from pcm.store import duties
from pcm.store.database import Transaction


@dataclass(frozen=True)
class TaskLease:
    context: Context
    wake_up: WakeUp
    token: str
    began_at: datetime
    ended: threading.Event = field(default_factory=threading.Event)
    """Set when the run has finished, or when a renewal finds that the lease is lost."""

    def still_owned(self, tx: Transaction) -> bool:
        """Renew the lease, or return False if it is lost.

        After True, no other worker can take the lease before this transaction ends.
        """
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
    lease = TaskLease(context, wake_up, token, tx.now)
    renewer = threading.Thread(target=_keep_renewing, args=(lease,), daemon=True)
    renewer.start()
    try:
        yield lease
    finally:
        lease.ended.set()
        renewer.join()
    # This is skipped if the block raised. The lease then runs out, which makes the duty due again.
    with context.db.write() as tx:
        duties.release(tx, wake_up, token)


def _keep_renewing(lease: TaskLease) -> None:
    while not lease.ended.wait(lease.context.config.lease.total_seconds() / 4):
        with suppress(DatabaseUnavailable), lease.context.db.write() as tx:
            if not lease.still_owned(tx):
                lease.ended.set()
