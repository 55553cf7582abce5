"""Deletes old events, deliveries and logs, one bounded batch at a time."""

from datetime import datetime

import sqlalchemy as sa

from pcm.domain.webhooks import DeliveryState
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import attempts, jobs, log_chunks, logs
from pcm.store.tables.notifications import deliveries, events, webhooks
from pcm.store.tables.upkeep import installation


def prune_events(tx: Transaction, before: datetime, after: int, limit: int) -> tuple[int, int]:
    """Delete the events older than `before` among the next `limit` with ids above `after`.

    An event is kept if its job is active or ended after `before`, if a webhook has yet to read it,
    or if it has a delivery that has not succeeded. Return how many were deleted, and the id to pass
    as `after` next time. That id is unchanged if the batch had no old event.
    """
    event = events.c
    page = sa.select(event.id, event.at).where(event.id > after).order_by(event.id).limit(limit)
    if (lowest_cursor := tx.run(sa.select(sa.func.min(webhooks.c.cursor))).scalar()) is not None:
        page = page.where(event.id <= lowest_cursor)
    old = [event_id for event_id, at in tx.run(page) if at < before]
    if not old:
        return 0, after
    recent = sa.or_(jobs.c.ended_at.is_(None), jobs.c.ended_at >= before)
    undelivered = deliveries.c.state != DeliveryState.DELIVERED
    statement = events.delete().where(
        among(event.id, old),
        ~sa.exists().where(jobs.c.id == event.job_id, recent),
        ~sa.exists().where(deliveries.c.event_id == event.id, undelivered),
    )
    deleted = tx.run(statement.returning(event.id)).scalars().all()
    if deleted:
        update_pruned_to = installation.update().where(
            sa.func.coalesce(installation.c.pruned_to, 0) < max(deleted)
        )
        tx.run(update_pruned_to.values(pruned_to=max(deleted)))
    return len(deleted), old[-1]


def prune_deliveries(tx: Transaction, before: datetime, limit: int) -> int:
    """Delete up to `limit` deliveries that succeeded before `before`, and return how many.

    Rows that another transaction has locked are skipped.
    """
    delivery = deliveries.c
    old = (delivery.state == DeliveryState.DELIVERED, delivery.ended_at < before)
    batch = sa.select(delivery.id).where(*old).limit(limit).with_for_update(skip_locked=True)
    ids = tx.run(batch).scalars().all()
    tx.run(deliveries.delete().where(among(delivery.id, ids)))
    return len(ids)


def prune_logs(tx: Transaction, before: datetime, limit: int) -> int:
    """Delete up to `limit` stored logs, and return how many.

    A log is deleted if its job ended, and it was last fetched, before `before`. Logs that are
    locked, or that have a fetch due or under way, are skipped.
    """
    fetched_at = sa.func.coalesce(logs.c.fetched_at, logs.c.tail_at)
    idle = (logs.c.due_at.is_(None), fetched_at < before)
    statement = sa.select(logs.c.attempt).select_from(logs.join(attempts).join(jobs))
    statement = statement.where(*idle, jobs.c.ended_at < before).limit(limit)
    names = tx.run(statement.with_for_update(skip_locked=True, of=logs)).scalars().all()
    tx.run(log_chunks.delete().where(among(log_chunks.c.attempt, names)))
    tx.run(logs.delete().where(among(logs.c.attempt, names)))
    return len(names)
