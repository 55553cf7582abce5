"""Bringing one platform's specs and balance up to date."""

import logging
from collections import Counter
from dataclasses import replace

from pcm.domain import backoff, money
from pcm.domain.catalogue.offers import Feed
from pcm.domain.catalogue.revision import revise
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import Event, EventType
from pcm.domain.platforms.standing import Health, SyncReport, hold_reason
from pcm.platforms import PlatformError, Unavailable
from pcm.services.catalogue import shelving
from pcm.services.worker import health, passes
from pcm.services.worker.link import Link
from pcm.store import duties, events, platforms, specs
from pcm.store.database import Transaction

log = logging.getLogger(__name__)

_ACTOR = "sync"


def sync_due(link: Link) -> Counter[str]:
    every = link.settings.sync_interval
    with passes.leased(link.context, link.work(Duty.SYNC), every=every) as held:
        if held is None:
            return Counter()
        feed = _fetch(link)
        balance = None
        if isinstance(feed, Feed):
            health.resume(link, held)
            balance = link.call(link.adapter.balance)
        health.report(link, [feed, balance])

        with link.context.db.write() as tx:
            before = platforms.get(tx, link.name, lock=True)
            if not held.still_held(tx):
                return Counter()
            report = SyncReport(platform=link.name, at=held.began_at)
            if isinstance(feed, Feed):
                report = _apply(tx, link, feed, report)
            else:
                report = replace(report, error=str(feed))
            platforms.update(tx, link.name, last_sync=report)
            if balance is not None and not isinstance(balance, PlatformError):
                ours = money.rounded(balance * link.settings.price_factor)
                platforms.update(tx, link.name, balance=ours)
            if report.error:
                duties.hasten(tx, held.work, tx.now + backoff.LONGEST)
                # An outage has an alert of its own.
                repeated = before.last_sync is not None and before.last_sync.error == report.error
                if not repeated and not isinstance(feed, Unavailable):
                    _alert(tx, report)
                return Counter(failed=1)
    link.context.wake([WakeUp(Duty.PLACE)])
    counts = ("offered", "added", "changed", "withdrawn")
    return Counter({name: getattr(report, name) for name in counts})


def _fetch(link: Link) -> Feed | PlatformError:
    with link.context.db.read() as tx:
        platform = platforms.get(tx, link.name)
    if platform.health in (Health.THROTTLED, Health.CREDENTIALS_REJECTED):
        return Unavailable(hold_reason(link.name, platform.health, platform.health_message).message)
    return link.call(link.adapter.specs)


def _apply(tx: Transaction, link: Link, feed: Feed, report: SyncReport) -> SyncReport:
    known, settings = specs.search(tx, platform=link.name, lock=True), link.settings
    revision = revise(
        link.name, known, feed, auto_shelve=settings.auto_shelve, price_factor=settings.price_factor
    )
    report = replace(report, set_aside=tuple(map(link.scrub, revision.set_aside)))
    if revision.error:
        return replace(report, error=revision.error)
    by_id = {spec.id: spec for spec in known}
    shelving.add(tx, revision.added, _ACTOR)
    for action, revised in (("update", revision.changed), ("withdraw", revision.withdrawn)):
        shelving.change(tx, action, [(by_id[spec.id], spec) for spec in revised], _ACTOR)
    platforms.update(tx, link.name, synced_at=report.at)
    return replace(
        report,
        offered=revision.offered,
        added=len(revision.added),
        changed=len(revision.changed),
        withdrawn=len(revision.withdrawn),
    )


def _alert(tx: Transaction, report: SyncReport) -> None:
    message = f"the specs of {report.platform} could not be synced: {report.error}"
    log.warning("%s", message, extra={"platform": report.platform})
    event = Event(at=tx.now, type=EventType.SYNC_FAILED, platform=report.platform, message=message)
    events.add(tx, [event])
