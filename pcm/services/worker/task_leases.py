"""Leases for duties that cover a whole platform in one pass, such as polling."""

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
    work: WakeUp
    lease: str
    began_at: datetime
    over: threading.Event = field(default_factory=threading.Event)

    def still_owned(self, tx: Transaction) -> bool:
        """If so, nobody can take it over before this transaction ends."""
        return duties.renew(tx, self.work, self.lease, tx.now + self.context.config.lease)


@contextmanager
def acquire(
    context: Context, work: WakeUp, *, every: timedelta | None
) -> Iterator[TaskLease | None]:
    """The pass, kept alive while the block runs; or None if it is not due or another has it."""
    lease = secrets.token_hex(8)
    with context.db.write() as tx:
        then = None if every is None else tx.now + every
        taken = duties.take(tx, work, lease, tx.now + context.config.lease, then=then)
    if not taken:
        yield None
        return
    held = TaskLease(context, work, lease, tx.now)
    renewer = threading.Thread(target=_keep_alive, args=(held,), daemon=True)
    renewer.start()
    try:
        yield held
    finally:
        held.over.set()
        renewer.join()
    # After an error the lease is left to run out, which makes the duty due again.
    with context.db.write() as tx:
        duties.release(tx, work, lease)


def _keep_alive(held: TaskLease) -> None:
    while not held.over.wait(held.context.config.lease.total_seconds() / 4):
        with suppress(DatabaseUnavailable), held.context.db.write() as tx:
            if not held.still_owned(tx):
                held.over.set()
