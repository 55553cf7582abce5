"""Leases on the parts of a platform's polling, so that each part has one worker at a time."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pcm.services.shared.context import Context
from pcm.services.worker.task_leases import Lease
from pcm.store import platforms, poll_parts, recovery
from pcm.store.database import Transaction


@dataclass(frozen=True, kw_only=True)
class PartLease(Lease):
    platform: str
    part: str

    def still_owned(self, tx: Transaction) -> bool:
        until = tx.now + self.context.config.lease
        return poll_parts.renew(tx, self.platform, self.part, self.token, until)


@contextmanager
def acquire(context: Context, platform: str) -> Iterator[PartLease | None]:
    """Lease the part that has been due longest, and keep renewing the lease while the block runs.

    The block gets None if no part is due, or if the platform must not be polled now.
    """
    token = secrets.token_hex(8)
    with context.db.write() as tx:
        must_wait = platforms.is_held(tx, platform) or recovery.underway(tx)
        until = tx.now + context.config.lease
        part = None if must_wait else poll_parts.take(tx, platform, token, until)
    if part is None:
        yield None
        return
    lease = PartLease(context=context, token=token, began_at=tx.now, platform=platform, part=part)
    with lease.renewing():
        yield lease
    # This is skipped if the block raised. The lease then runs out, which makes the part due again.
    with context.db.write() as tx:
        poll_parts.release(tx, platform, part, token)
