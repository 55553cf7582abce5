"""Deleting old rows, a bounded batch at a time."""

from datetime import datetime

import sqlalchemy as sa

from pcm.domain.webhooks import DeliveryState
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import attempts, jobs, log_chunks, logs
from pcm.store.tables.notifications import deliveries, events, webhooks
from pcm.store.tables.upkeep import installation


def prune_events(tx: Transaction, before: datetime, after: int, limit: int) -> tuple[int, int]:
    """Look at the events that follow an id. Returns how many went, and the last id looked at."""
    e = events.c
    page = sa.select(e.id, e.at).where(e.id > after).order_by(e.id).limit(limit)
    if (slowest := tx.run(sa.select(sa.func.min(webhooks.c.cursor))).scalar()) is not None:
        page = page.where(e.id <= slowest)
    old = [event_id for event_id, at in tx.run(page) if at < before]
    if not old:
        return 0, after
    recent = sa.or_(jobs.c.ended_at.is_(None), jobs.c.ended_at >= before)
    undelivered = deliveries.c.state != DeliveryState.DELIVERED
    statement = events.delete().where(
        among(e.id, old),
        ~sa.exists().where(jobs.c.id == e.job_id, recent),
        ~sa.exists().where(deliveries.c.event_id == e.id, undelivered),
    )
    gone = tx.run(statement.returning(e.id)).scalars().all()
    if gone:
        mark = installation.update().where(
            sa.func.coalesce(installation.c.pruned_to, 0) < max(gone)
        )
        tx.run(mark.values(pruned_to=max(gone)))
    return len(gone), old[-1]


def prune_deliveries(tx: Transaction, before: datetime, limit: int) -> int:
    d = deliveries.c
    old = (d.state == DeliveryState.DELIVERED, d.ended_at < before)
    batch = sa.select(d.id).where(*old).limit(limit).with_for_update(skip_locked=True)
    ids = tx.run(batch).scalars().all()
    tx.run(deliveries.delete().where(among(d.id, ids)))
    return len(ids)


def prune_logs(tx: Transaction, before: datetime, limit: int) -> int:
    """The copies of ended jobs' logs that nobody is fetching."""
    idle = (logs.c.due_at.is_(None), logs.c.fetched_at < before)
    statement = sa.select(logs.c.attempt).select_from(logs.join(attempts).join(jobs))
    statement = statement.where(*idle, jobs.c.ended_at < before).limit(limit)
    names = tx.run(statement.with_for_update(skip_locked=True, of=logs)).scalars().all()
    tx.run(log_chunks.delete().where(among(log_chunks.c.attempt, names)))
    tx.run(logs.delete().where(among(logs.c.attempt, names)))
    return len(names)
