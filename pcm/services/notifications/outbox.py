"""Copies events from the feed to each webhook's outbox, and lets operators manage outboxes."""

from collections.abc import Sequence
from dataclasses import replace

from pcm.domain.audit import AuditEntry
from pcm.domain.duties import CONTROL, Duty, WakeUp
from pcm.domain.errors import NotFound, Refused
from pcm.domain.events import Event, format_time
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Job
from pcm.domain.paging import Page, page_of
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.webhooks import Delivery, DeliveryState, Webhook, WebhookRecord
from pcm.services.notifications import feed
from pcm.services.shared import lookups, queries
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import block_on
from pcm.store import audit, duties, events, jobs, webhooks
from pcm.store.database import Transaction

_BATCH_SIZE = 200


def register(tx: Transaction, names: Sequence[str]) -> None:
    """Add a row for each webhook that has none.

    A new webhook receives the events since the control queue last did any work, and no older ones.
    """
    if names:
        worked_at = duties.last_done(tx).get(CONTROL)
        cursor = events.last_before(tx, worked_at) if worked_at else 0
        webhooks.register(tx, names, max(cursor, events.pruned_to(tx)))


def fill(context: Context, name: str, cursor: int) -> bool:
    """Queue deliveries for the next events after `cursor`, and return whether there were any."""
    wanted = context.config.webhooks[name].events
    page = block_on(feed.read(context, cursor, None, _BATCH_SIZE))
    if not page:
        return False
    chosen = [event for event in page if wanted is None or event.type in wanted]
    with context.db.read() as tx:
        records = jobs.get(tx, list({event.job_id for event in chosen if event.job_id}))
        views = {job.id: job for job in queries.view(context.config, tx, records)}
    with context.db.write() as tx:
        webhook = webhooks.lock(tx, name)
        # Another worker may have queued the same events meanwhile.
        if webhook and webhook.cursor == cursor:
            new = [_new_delivery(tx, name, each, views.get(each.job_id or "")) for each in chosen]
            webhooks.enqueue(tx, name, new)
            webhooks.save(tx, webhook, replace(webhook, cursor=page[-1].id))
    return True


def list_webhooks(context: Context) -> list[Webhook]:
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        return webhooks.summaries(tx)


def list_deliveries(
    context: Context,
    name: str | None,
    job_id: str | None,
    state: DeliveryState | None,
    limit: int,
    before: int | None,
) -> Page[Delivery]:
    """Return a page of the deliveries that match, the newest first."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        if name is not None and all(each.name != name for each in webhooks.summaries(tx)):
            raise _unknown_webhook_error(name)
        lookups.require_jobs(tx, [job_id] if job_id else [])
        found = webhooks.search(tx, limit + 1, before, webhook=name, job_id=job_id, state=state)
    return page_of(found, limit, lambda delivery: delivery.id)


def resend(context: Context, ids: Sequence[int]) -> list[Delivery]:
    """Queue these deliveries again, end any pause of their webhooks, and return the deliveries."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        found = webhooks.get(tx, ids)
        if missing := set(ids) - {each.id for each in found}:
            raise NotFound(f"there is no delivery {min(missing)}")
        for name in sorted({each.webhook for each in found}):
            webhook = _lock_webhook(tx, name)
            webhooks.requeue(tx, name, [each for each in found if each.webhook == name])
            webhooks.save(tx, webhook, replace(webhook, paused_until=None))
        queued = webhooks.get(tx, ids)
    context.wake([WakeUp(Duty.WEBHOOKS)] if queued else [])
    return queued


def forget(context: Context, name: str, by: str) -> None:
    """Delete a webhook that is no longer configured, together with its deliveries."""
    context.require(Action.ADMINISTER)
    if name in context.config.webhooks:
        raise Refused(f"take the webhook {name} out of {context.config.path} first")
    with context.db.write() as tx:
        _lock_webhook(tx, name)
        webhooks.remove(tx, name)
        audit.add(
            tx, [AuditEntry(at=tx.now, actor=by, topic="webhook", subject=name, action="forget")]
        )


def _new_delivery(tx: Transaction, name: str, event: Event, job: Job | None) -> Delivery:
    payload = {
        "type": event.type.value,
        "timestamp": format_time(event.at),
        "data": {"event": event.to_json(), "job": job.to_json() if job else None},
    }
    return Delivery(
        webhook=name, event_id=event.id, job_id=event.job_id, payload=payload, queued_at=tx.now
    )


def _lock_webhook(tx: Transaction, name: str) -> WebhookRecord:
    if (webhook := webhooks.lock(tx, name)) is None:
        raise _unknown_webhook_error(name)
    return webhook


def _unknown_webhook_error(name: str) -> NotFound:
    return NotFound(f"no control worker has registered a webhook {quoted(name)}")
