"""Webhooks and their outbox. Whoever changes a webhook's deliveries locks its row first."""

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
    """Add those that have no row yet."""
    values = [vars(WebhookRecord(name=name, cursor=cursor)) for name in sorted(names)]
    tx.run(tx.insert(webhooks).on_conflict_do_nothing(), values)


def lock(tx: Transaction, name: str) -> WebhookRecord | None:
    statement = rows.select_records(webhooks, WebhookRecord).filter_by(name=name)
    return next(iter(rows.fetch(tx, statement.with_for_update(), WebhookRecord)), None)


def save(tx: Transaction, old: WebhookRecord, new: WebhookRecord) -> None:
    rows.update_changed(tx, webhooks, "name", [(old, new)])


def remove(tx: Transaction, name: str) -> None:
    tx.run(deliveries.delete().filter_by(webhook=name))
    tx.run(webhooks.delete().filter_by(name=name))


def behind(tx: Transaction, names: Sequence[str]) -> dict[str, int]:
    """The cursors of those that have events to put in their outbox."""
    newest = sa.select(sa.func.max(events.c.id)).scalar_subquery()
    statement = sa.select(webhooks.c.name, webhooks.c.cursor).where(webhooks.c.cursor < newest)
    return dict(tx.run(statement.where(webhooks.c.name.in_(names))).all())


def ready(tx: Transaction, names: Sequence[str]) -> list[str]:
    """Those that have a delivery due, and are not paused."""
    w, d = webhooks.c, deliveries.c
    due = sa.exists().where(d.webhook == w.name, d.due_at <= tx.now)
    awake = sa.or_(w.paused_until.is_(None), w.paused_until <= tx.now)
    return list(tx.run(sa.select(w.name).where(w.name.in_(names), awake, due)).scalars())


def summaries(tx: Transaction) -> list[Webhook]:
    w, d = webhooks.c, deliveries.c
    own = d.webhook == w.name
    count = sa.select(sa.func.count()).where(own)
    oldest = sa.select(sa.func.min(d.queued_at)).where(own, _PENDING)
    statement = sa.select(
        w.name,
        w.problem,
        count.where(_PENDING).scalar_subquery().label("pending"),
        count.where(d.state == DeliveryState.FAILED).scalar_subquery().label("failed"),
        oldest.scalar_subquery().label("oldest_pending_at"),
    )
    return rows.fetch(tx, statement.order_by(w.name), Webhook)


def enqueue(tx: Transaction, name: str, new: Sequence[Delivery]) -> None:
    rows.append(tx, deliveries, new)
    _promote(tx, name, new)


def claim(tx: Transaction, name: str, *, lease: str, until: datetime, limit: int) -> list[Delivery]:
    d = deliveries.c
    due = _DELIVERIES.where(d.webhook == name, d.due_at <= tx.now).order_by(d.due_at, d.id)
    claimed = rows.fetch(tx, due.limit(limit), Delivery)
    if claimed:
        these = among(d.id, [each.id for each in claimed])
        tx.run(deliveries.update().where(these).values(lease=lease, due_at=until))
    return claimed


def settle(tx: Transaction, name: str, tried: Sequence[tuple[Delivery, str]]) -> None:
    """Store each delivery whose lease is still held, and let the next of its job go."""
    for delivery, lease in tried:
        outcome = ("state", "tries", "problem", "due_at", "ended_at")
        statement = deliveries.update().filter_by(id=delivery.id, lease=lease)
        tx.run(statement.values(lease=None, **{k: getattr(delivery, k) for k in outcome}))
    _promote(tx, name, [delivery for delivery, _ in tried])


def requeue(tx: Transaction, name: str, again: Sequence[Delivery]) -> None:
    """Ended deliveries join the line again, and those that wait to be retried go now."""
    d = deliveries.c
    these = deliveries.update().where(among(d.id, [each.id for each in again]))
    tx.run(these.where(d.due_at > tx.now, d.lease.is_(None)).values(due_at=tx.now))
    anew = {"state": DeliveryState.PENDING, "tries": 0, "queued_at": tx.now, "ended_at": None}
    tx.run(these.where(~_PENDING).values(anew))
    _promote(tx, name, again)


def get(tx: Transaction, ids: Sequence[int]) -> list[Delivery]:
    statement = _DELIVERIES.where(among(deliveries.c.id, ids))
    return rows.fetch(tx, statement.order_by(deliveries.c.id), Delivery)


def search(tx: Transaction, limit: int | None, **equal: object) -> list[Delivery]:
    """The last of those whose columns have these values, oldest first. None matches anything."""
    statement = _DELIVERIES.filter_by(**{k: v for k, v in equal.items() if v is not None})
    return rows.fetch(tx, statement.order_by(deliveries.c.id.desc()).limit(limit), Delivery)[::-1]


def _promote(tx: Transaction, name: str, changed: Sequence[Delivery]) -> None:
    """For each of these jobs that has no delivery under way, make its earliest due."""
    d = deliveries.c
    job_ids = {each.job_id for each in changed}
    lines = [among(d.job_id, list(filter(None, job_ids)))] if any(job_ids) else []
    lines += [d.job_id.is_(None)] if None in job_ids else []
    for line in lines:
        heads = sa.select(sa.func.min(d.id)).where(d.webhook == name, _PENDING, line)
        idle = heads.group_by(d.job_id).having(sa.func.count(d.due_at) == 0)
        tx.run(deliveries.update().where(d.id.in_(idle.correlate(None))).values(due_at=tx.now))
