"""Deleting what is past its retention, in transactions that are each short."""

import threading
from collections import Counter
from datetime import timedelta

from pcm.domain.duties import Duty, WakeUp
from pcm.services.context import Context
from pcm.services.worker import passes
from pcm.store import retention

ROWS_AT_ONCE = 1000
_LOGS_AT_ONCE = 10
_RAREST = timedelta(hours=1)


def prune_due(context: Context, leaving: threading.Event) -> Counter[str]:
    keep, tally = context.config.retention, Counter[str]()
    every = min(filter(None, (keep.events, keep.deliveries, keep.logs, _RAREST)))
    with passes.leased(context, WakeUp(Duty.PRUNE), every=every) as held:
        if held is None:
            return tally
        for what, age, prune, limit in (
            ("deliveries", keep.deliveries, retention.prune_deliveries, ROWS_AT_ONCE),
            ("logs", keep.logs, retention.prune_logs, _LOGS_AT_ONCE),
        ):
            count = limit
            while age and count == limit and not leaving.is_set():
                with context.db.write() as tx:
                    count = prune(tx, held.began_at - age, limit)
                tally[f"{what} pruned"] += count
        after, reached = -1, 0
        while keep.events and after < reached and not leaving.is_set():
            after, before = reached, held.began_at - keep.events
            with context.db.write() as tx:
                count, reached = retention.prune_events(tx, before, after, ROWS_AT_ONCE)
            tally["events pruned"] += count
    return tally
