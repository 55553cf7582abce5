"""Queries for webhooks and their deliveries.

A caller must lock a webhook's row, with `lock`, before it changes the webhook or its deliveries.
Only pruning does not, as it deletes nothing but completed deliveries.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

import sqlalchemy as sa

from pcm.domain.webhooks import Delivery, DeliveryState, Webhook, WebhookRecord
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.notifications import deliveries, events, webhooks

_DELIVERIES = rows.select_records(deliveries, Delivery)
_PENDING = deliveries.c.ended_at.is_(None)


def register(tx: Transaction, names: Iterable[str], cursor: int) -> None:
    """Insert the webhooks that have no row yet. They receive the events after `cursor`."""
    values = [vars(WebhookRecord(name=name, cursor=cursor)) for name in sorted(names)]
    tx.run(tx.insert(webhooks).on_conflict_do_nothing(), values)


def lock(tx: Transaction, name: str) -> WebhookRecord | None:
    """Lock and return a webhook, or return None if it has no row."""
    statement = rows.select_records(webhooks, WebhookRecord).filter_by(name=name)
    return next(iter(rows.fetch(tx, statement.with_for_update(), WebhookRecord)), None)


def save(tx: Transaction, old: WebhookRecord, new: WebhookRecord) -> None:
    """Write the fields in which `new` differs from `old`."""
    rows.update_changed(tx, webhooks, "name", [(old, new)])


def remove(tx: Transaction, name: str) -> None:
    """Delete a webhook and all of its deliveries."""
    tx.run(deliveries.delete().filter_by(webhook=name))
    tx.run(webhooks.delete().filter_by(name=name))


def with_unread_events(tx: Transaction, names: Sequence[str]) -> dict[str, int]:
    """Return the cursor of each of these webhooks that has yet to read the newest event."""
    newest = sa.select(sa.func.max(events.c.id)).scalar_subquery()
    statement = sa.select(webhooks.c.name, webhooks.c.cursor).where(webhooks.c.cursor < newest)
    return dict(tx.run(statement.where(webhooks.c.name.in_(names))).all())


def with_due_deliveries(tx: Transaction, names: Sequence[str]) -> list[str]:
    """Return the names of those webhooks that have a delivery due and are not paused."""
    webhook, delivery = webhooks.c, deliveries.c
    due = sa.exists().where(delivery.webhook == webhook.name, delivery.due_at <= tx.now)
    not_paused = sa.or_(webhook.paused_until.is_(None), webhook.paused_until <= tx.now)
    return list(
        tx.run(sa.select(webhook.name).where(webhook.name.in_(names), not_paused, due)).scalars()
    )


def summaries(tx: Transaction) -> list[Webhook]:
    """Return every webhook with its numbers of pending and failed deliveries, sorted by name."""
    webhook, delivery = webhooks.c, deliveries.c
    of_webhook = delivery.webhook == webhook.name
    count = sa.select(sa.func.count()).where(of_webhook)
    oldest = sa.select(sa.func.min(delivery.queued_at)).where(of_webhook, _PENDING)
    statement = sa.select(
        webhook.name,
        webhook.problem,
        count.where(_PENDING).scalar_subquery().label("pending"),
        count.where(delivery.state == DeliveryState.FAILED).scalar_subquery().label("failed"),
        oldest.scalar_subquery().label("oldest_pending_at"),
    )
    return rows.fetch(tx, statement.order_by(webhook.name), Webhook)


def enqueue(tx: Transaction, name: str, new: Sequence[Delivery]) -> None:
    """Add deliveries. Each becomes due once its job has no earlier delivery pending."""
    rows.append(tx, deliveries, new)
    _schedule_next_deliveries(tx, name, new)


def claim(tx: Transaction, name: str, *, lease: str, until: datetime, limit: int) -> list[Delivery]:
    """Lease and return up to `limit` of the webhook's deliveries that have been due longest."""
    delivery = deliveries.c
    due = _DELIVERIES.where(delivery.webhook == name, delivery.due_at <= tx.now).order_by(
        delivery.due_at, delivery.id
    )
    claimed = rows.fetch(tx, due.limit(limit), Delivery)
    if claimed:
        these = among(delivery.id, [each.id for each in claimed])
        tx.run(deliveries.update().where(these).values(lease=lease, due_at=until))
    return claimed


def save_results(tx: Transaction, name: str, tried: Sequence[tuple[Delivery, str]]) -> None:
    """Store the results of (delivery, lease) pairs, and make each job's next delivery due.

    A result whose lease has been lost is ignored. A delivery that is to be retried stays ahead of
    its job's later ones.
    """
    for delivery, lease in tried:
        outcome = ("state", "tries", "problem", "due_at", "ended_at")
        statement = deliveries.update().filter_by(id=delivery.id, lease=lease)
        tx.run(
            statement.values(
                lease=None, **{column: getattr(delivery, column) for column in outcome}
            )
        )
    _schedule_next_deliveries(tx, name, [delivery for delivery, _ in tried])


def requeue(tx: Transaction, name: str, resent: Sequence[Delivery]) -> None:
    """Make ended deliveries pending again, and make those that wait for a retry due now."""
    delivery = deliveries.c
    these = deliveries.update().where(among(delivery.id, [each.id for each in resent]))
    tx.run(these.where(delivery.due_at > tx.now, delivery.lease.is_(None)).values(due_at=tx.now))
    reset = {"state": DeliveryState.PENDING, "tries": 0, "queued_at": tx.now, "ended_at": None}
    tx.run(these.where(~_PENDING).values(reset))
    _schedule_next_deliveries(tx, name, resent)


def get(tx: Transaction, ids: Sequence[int]) -> list[Delivery]:
    """Return the deliveries that exist among these ids, in id order."""
    statement = _DELIVERIES.where(among(deliveries.c.id, ids))
    return rows.fetch(tx, statement.order_by(deliveries.c.id), Delivery)


def search(tx: Transaction, limit: int, before: int | None, **equal: object) -> list[Delivery]:
    """Return `limit` deliveries whose columns have the given values, the newest first.

    Only those with ids below `before` count. A value of None matches anything.
    """
    statement = _DELIVERIES.filter_by(**{k: v for k, v in equal.items() if v is not None})
    if before is not None:
        statement = statement.where(deliveries.c.id < before)
    return rows.fetch(tx, statement.order_by(deliveries.c.id.desc()).limit(limit), Delivery)


def _schedule_next_deliveries(tx: Transaction, name: str, changed: Sequence[Delivery]) -> None:
    """Make each job's earliest pending delivery due, unless the job has one scheduled.

    Only the jobs of the `changed` deliveries are considered. Scheduling one delivery at a time
    keeps a job's events in order. Events with no job are ordered among themselves in the same way.
    """
    delivery = deliveries.c
    job_ids = {each.job_id for each in changed}
    job_filters = [among(delivery.job_id, list(filter(None, job_ids)))] if any(job_ids) else []
    job_filters += [delivery.job_id.is_(None)] if None in job_ids else []
    for job_filter in job_filters:
        earliest = sa.select(sa.func.min(delivery.id)).where(
            delivery.webhook == name, _PENDING, job_filter
        )
        unscheduled = earliest.group_by(delivery.job_id).having(sa.func.count(delivery.due_at) == 0)
        tx.run(
            deliveries.update()
            .where(delivery.id.in_(unscheduled.correlate(None)))
            .values(due_at=tx.now)
        )
