"""Polls a platform: reads many statuses with a few list calls, and writes only those that changed.

A job that the lists do not show is left to `checking`, which asks for it by id.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from pcm.domain.duties import Duty
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs import status_updates
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms import BadCredentials, PlatformError, Throttled
from pcm.services.remote import checking
from pcm.services.shared.changes import changing
from pcm.services.shared.error_isolation import write_bisecting
from pcm.services.worker import platform_health, task_leases
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, platforms, recovery
from pcm.store.attempts import PolledAttempt

_JOBS_PER_TRANSACTION = 500


def poll_due(handle: PlatformHandle) -> Counter[str]:
    every = handle.settings.poll_interval
    with task_leases.acquire(handle.context, handle.wake_up(Duty.POLL), every=every) as lease:
        if lease is None:
            return Counter()
        with handle.context.db.read() as tx:
            must_wait = platforms.is_held(tx, handle.name) or recovery.underway(tx)
            live = [] if must_wait else attempts.live_on_platform(tx, handle.name)
        listing = _list_statuses(handle, live) if live else None
        if listing is None:
            return Counter()

        seen = {sighting.id: sighting for sighting in listing}
        changed = [
            (each, seen[each.remote.id])
            for each in live
            if each.remote.id in seen and _has_changed(each, seen[each.remote.id])
        ]
        batches = iter(changed)
        while batch := list(islice(batches, _JOBS_PER_TRANSACTION)):
            write_bisecting(lambda part: _write_changes(handle, lease, part), batch)
        missing = _finish_pass(handle, lease, live, seen)
        return Counter({"polled": len(live), "changed": len(changed), "to ask by id": missing})


def _list_statuses(
    handle: PlatformHandle, live: Sequence[PolledAttempt]
) -> Sequence[Sighting] | None:
    """Return the statuses that the platform lists, or None if it had to be put on hold."""

    def statuses() -> Sequence[Sighting]:
        return handle.adapter.statuses([each.remote for each in live])

    result = handle.call(statuses)
    if not isinstance(result, PlatformError):
        return result
    needs_no_probe = isinstance(result, BadCredentials | Throttled)
    if error := result if needs_no_probe else handle.call(handle.adapter.probe):
        platform_health.hold(handle, error)
        return None
    # The platform is up, so try once more. If only its list is broken, an empty result has
    # every job asked for by id.
    result = handle.call(statuses)
    return () if isinstance(result, PlatformError) else result


def _has_changed(stored: PolledAttempt, sighting: Sighting) -> bool:
    """Whether the report differs from what is stored, or clears an earlier failed check."""
    wait_reason = sighting.message if sighting.state is AttemptState.PENDING else None
    return (
        stored.flagged
        or sighting.word != stored.remote_state
        or sighting.state not in (None, stored.state)
        or bool(wait_reason and not (stored.reason and stored.reason.message.endswith(wait_reason)))
        or bool(sighting.endpoint and not stored.endpoint and stored.state is AttemptState.RUNNING)
    )


def _write_changes(
    handle: PlatformHandle,
    lease: task_leases.TaskLease,
    changed: Sequence[tuple[PolledAttempt, Sighting]],
) -> None:
    with changing(handle.context) as changes:
        lifecycles = changes.open(stored.job_id for stored, _ in changed)
        if not lease.still_owned(changes.tx):
            return
        for stored, sighting in changed:
            lifecycle = lifecycles[stored.job_id]
            attempt = lifecycle.attempts[stored.remote.name]
            if attempt.active:
                trouble = attempt.trouble if attempt.stopping else None
                attempt = copy_with(attempt, listed=True, trouble=trouble)
                checking.add_status_events(lifecycle, attempt, sighting)
                lifecycle.update(status_updates.after_report(attempt, sighting, lifecycle.now))


def _finish_pass(
    handle: PlatformHandle,
    lease: task_leases.TaskLease,
    live: Sequence[PolledAttempt],
    seen: dict[str, Sighting],
) -> int:
    """Record which attempts were listed, make the others due for a check, and count those.

    The time of the pass is stored once, on the platform. It serves as `seen_at` for every listed
    attempt, so an unchanged attempt costs no write.
    """
    newly_listed, missing = [], []
    for each in live:
        sighting = seen.get(each.remote.id)
        if sighting is None or _lacks_endpoint(each, sighting):
            missing.append(each.remote.name)
        elif not each.listed and not _has_changed(each, sighting):
            newly_listed.append(each.remote.name)
    with handle.context.db.write() as tx:
        platform = platforms.get(tx, handle.name, lock=True)
        if not lease.still_owned(tx):
            return 0
        attempts.mark_missing(tx, missing, platform.polled_at)
        attempts.mark_listed(tx, newly_listed)
        platforms.update(tx, handle.name, polled_at=lease.began_at)
    handle.context.wake([handle.wake_up(Duty.CHECK)] if missing else [])
    return len(missing)


def _lacks_endpoint(stored: PolledAttempt, sighting: Sighting) -> bool:
    running = sighting.state is AttemptState.RUNNING
    return (
        running and stored.remote.kind.has_endpoint and not (stored.endpoint or sighting.endpoint)
    )
