"""Deleting what is past its retention, in transactions that are each short."""

import threading
from collections import Counter
from datetime import timedelta

from pcm.domain.duties import Duty, WakeUp
from pcm.services.shared.context import Context
from pcm.services.worker import task_leases
from pcm.store import retention

ROWS_AT_ONCE = 1000
_LOGS_AT_ONCE = 10
_RAREST = timedelta(hours=1)


def prune_due(context: Context, leaving: threading.Event) -> Counter[str]:
    keep, counts = context.config.retention, Counter[str]()
    every = min(filter(None, (keep.events, keep.deliveries, keep.logs, _RAREST)))
    with task_leases.acquire(context, WakeUp(Duty.PRUNE), every=every) as lease:
        if lease is None:
            return counts
        for what, age, prune, limit in (
            ("deliveries", keep.deliveries, retention.prune_deliveries, ROWS_AT_ONCE),
            ("logs", keep.logs, retention.prune_logs, _LOGS_AT_ONCE),
        ):
            count = limit
            while age and count == limit and not leaving.is_set():
                with context.db.write() as tx:
                    count = prune(tx, lease.began_at - age, limit)
                counts[f"{what} pruned"] += count
        after, reached = -1, 0
        while keep.events and after < reached and not leaving.is_set():
            after, before = reached, lease.began_at - keep.events
            with context.db.write() as tx:
                count, reached = retention.prune_events(tx, before, after, ROWS_AT_ONCE)
            counts["events pruned"] += count
    return counts
