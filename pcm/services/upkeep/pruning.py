"""Deletes old events, deliveries, logs, receipts, sessions, tokens and snapshots, in batches."""

import logging
import threading
from collections import Counter
from datetime import timedelta

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import StorageUnavailable
from pcm.domain.identity.sessions import SESSIONS_KEPT_FOR
from pcm.domain.identity.users import TOKENS_KEPT_FOR
from pcm.services.shared import idempotency
from pcm.services.shared.context import Context
from pcm.services.transfers import collections, snapshots
from pcm.services.worker import task_leases
from pcm.store import receipts, retention, sessions, tokens

log = logging.getLogger(__name__)

ROWS_AT_ONCE = 1000
_LOGS_AT_ONCE = 10
_MAX_INTERVAL = timedelta(hours=1)


def prune_due(context: Context, closing: threading.Event) -> Counter[str]:
    """Prune if that is due and no other worker is doing it, and return how many rows went.

    Once `closing` is set, no further batch is started.
    """
    periods, counts = context.config.retention, Counter[str]()
    interval = min(filter(None, (*vars(periods).values(), _MAX_INTERVAL)))
    with task_leases.acquire(context, WakeUp(Duty.PRUNE), every=interval) as lease:
        if lease is None:
            return counts
        for what, age, prune, limit in (
            ("deliveries", periods.deliveries, retention.prune_deliveries, ROWS_AT_ONCE),
            ("logs", periods.logs, retention.prune_logs, _LOGS_AT_ONCE),
            ("receipts", idempotency.KEPT_FOR, receipts.prune, ROWS_AT_ONCE),
            ("sessions", SESSIONS_KEPT_FOR, sessions.prune, ROWS_AT_ONCE),
            ("tokens", TOKENS_KEPT_FOR, tokens.prune, ROWS_AT_ONCE),
        ):
            count = limit
            while age and count == limit and not closing.is_set():
                with context.db.write() as tx:
                    count = prune(tx, lease.began_at - age, limit)
                counts[f"{what} pruned"] += count
        # Some old events must be kept, so a short batch does not mean that the work is done. The
        # loop advances by id until a batch contains no old event.
        after, last_examined = -1, 0
        while periods.events and after < last_examined and not closing.is_set():
            after, before = last_examined, lease.began_at - periods.events
            with context.db.write() as tx:
                count, last_examined = retention.prune_events(tx, before, after, ROWS_AT_ONCE)
            counts["events pruned"] += count
        try:
            if deleted := snapshots.prune(context, lease.began_at, closing):
                counts["snapshots pruned"] += deleted
            if deleted := collections.prune(context, lease.began_at, closing):
                counts["outputs pruned"] += deleted
        except StorageUnavailable as error:
            log.warning("deleting old snapshots and outputs must wait: %s", error)
    return counts
