"""Updates one platform's specs and balance from what the platform reports."""

import logging
from collections import Counter
from dataclasses import replace

from pcm.domain import backoff, money
from pcm.domain.catalogue.offers import Feed
from pcm.domain.catalogue.spec_changes import compare_specs
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import Event, EventType
from pcm.domain.platforms.state import Health, SyncReport, hold_reason
from pcm.platforms import PlatformError, Unavailable
from pcm.services.catalogue import spec_edits
from pcm.services.worker import platform_health, task_leases
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import duties, events, platforms, specs
from pcm.store.database import Transaction

log = logging.getLogger(__name__)

_ACTOR = "sync"


def sync_due(handle: PlatformHandle) -> Counter[str]:
    """Sync the platform if a sync is due and no other worker owns it, and return the counts."""
    every = handle.settings.sync_interval
    with task_leases.acquire(handle.context, handle.wake_up(Duty.SYNC), every=every) as lease:
        if lease is None:
            return Counter()
        spec_list = _fetch_spec_list(handle)
        balance = None
        if isinstance(spec_list, Feed):
            platform_health.resume(handle, lease)
            balance = handle.call(handle.adapter.balance)
        platform_health.report(handle, [spec_list, balance])

        with handle.context.db.write() as tx:
            before = platforms.get(tx, handle.name, lock=True)
            if not lease.still_owned(tx):
                return Counter()
            report = SyncReport(platform=handle.name, at=lease.began_at)
            if isinstance(spec_list, Feed):
                report = _apply_spec_list(tx, handle, spec_list, report)
            else:
                report = replace(report, error=str(spec_list))
            platforms.update(tx, handle.name, last_sync=report)
            if balance is not None and not isinstance(balance, PlatformError):
                converted = money.rounded(balance * handle.settings.price_factor)
                platforms.update(tx, handle.name, balance=converted)
            if report.error:
                duties.schedule_by(tx, lease.wake_up, tx.now + backoff.MAX_BACKOFF)
                # Report each new error once. An outage is reported by its own event.
                repeated = before.last_sync is not None and before.last_sync.error == report.error
                if not repeated and not isinstance(spec_list, Unavailable):
                    _report_failure(tx, report)
                return Counter(failed=1)
    handle.context.wake([WakeUp(Duty.PLACE)])
    counts = ("offered", "added", "changed", "withdrawn")
    return Counter({name: getattr(report, name) for name in counts})


def _fetch_spec_list(handle: PlatformHandle) -> Feed | PlatformError:
    """Return the platform's spec list, or the error that prevented fetching it.

    A platform that is throttling PCM, or has rejected its login, is not called.
    """
    with handle.context.db.read() as tx:
        platform = platforms.get(tx, handle.name)
    if platform.health in (Health.THROTTLED, Health.CREDENTIALS_REJECTED):
        return Unavailable(
            hold_reason(handle.name, platform.health, platform.health_message).message
        )
    return handle.call(handle.adapter.specs)


def _apply_spec_list(
    tx: Transaction, handle: PlatformHandle, spec_list: Feed, report: SyncReport
) -> SyncReport:
    """Store the differences between the spec list and the catalogue, and return the report."""
    known, settings = specs.search(tx, platform=handle.name, lock=True), handle.settings
    changes = compare_specs(
        handle.name,
        known,
        spec_list,
        auto_shelve=settings.auto_shelve,
        price_factor=settings.price_factor,
    )
    report = replace(report, set_aside=tuple(map(handle.scrub, changes.set_aside)))
    if changes.error:
        return replace(report, error=handle.scrub(changes.error))
    by_id = {spec.id: spec for spec in known}
    spec_edits.add(tx, changes.added, _ACTOR)
    for action, revised in (("update", changes.changed), ("withdraw", changes.withdrawn)):
        spec_edits.change(tx, action, [(by_id[spec.id], spec) for spec in revised], _ACTOR)
    platforms.update(tx, handle.name, synced_at=report.at, capacity=spec_list.capacity)
    return replace(
        report,
        offered=changes.offered,
        added=len(changes.added),
        changed=len(changes.changed),
        withdrawn=len(changes.withdrawn),
    )


def _report_failure(tx: Transaction, report: SyncReport) -> None:
    message = f"the specs of {report.platform} could not be synced: {report.error}"
    log.warning("%s", message, extra={"platform": report.platform})
    event = Event(at=tx.now, type=EventType.SYNC_FAILED, platform=report.platform, message=message)
    events.add(tx, [event])
