"""The polling pass: many statuses from a few list calls, and only the changes written."""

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
from pcm.store.attempts import Watched

_BATCH = 500


def poll_due(handle: PlatformHandle) -> Counter[str]:
    every = handle.settings.poll_interval
    with task_leases.acquire(handle.context, handle.wake_up(Duty.POLL), every=every) as lease:
        if lease is None:
            return Counter()
        with handle.context.db.read() as tx:
            on_hold = platforms.is_held(tx, handle.name) or recovery.underway(tx)
            watched = [] if on_hold else attempts.watched(tx, handle.name)
        listing = _list(handle, watched) if watched else None
        if listing is None:
            return Counter()

        seen = {sighting.id: sighting for sighting in listing}
        changed = [
            (each, seen[each.remote.id])
            for each in watched
            if each.remote.id in seen and _differs(each, seen[each.remote.id])
        ]
        batches = iter(changed)
        while batch := list(islice(batches, _BATCH)):
            write_bisecting(lambda part: _write_changes(handle, lease, part), batch)
        missing = _close_pass(handle, lease, watched, seen)
        return Counter({"polled": len(watched), "changed": len(changed), "to ask by id": missing})


def _list(handle: PlatformHandle, watched: Sequence[Watched]) -> Sequence[Sighting] | None:
    """None if the platform had to be held."""

    def statuses() -> Sequence[Sighting]:
        return handle.adapter.statuses([each.remote for each in watched])

    answer = handle.call(statuses)
    if not isinstance(answer, PlatformError):
        return answer
    certain = isinstance(answer, BadCredentials | Throttled)
    if error := answer if certain else handle.call(handle.adapter.probe):
        platform_health.hold(handle, error)
        return None
    # The platform is up. If only its list is broken, each job can still be asked for by id.
    answer = handle.call(statuses)
    return () if isinstance(answer, PlatformError) else answer


def _differs(known: Watched, sighting: Sighting) -> bool:
    waits_why = sighting.message if sighting.state is AttemptState.PENDING else None
    return (
        known.flagged
        or sighting.word != known.remote_state
        or sighting.state not in (None, known.state)
        or bool(waits_why and not (known.reason and known.reason.message.endswith(waits_why)))
        or bool(sighting.endpoint and not known.endpoint and known.state is AttemptState.RUNNING)
    )


def _write_changes(
    handle: PlatformHandle,
    lease: task_leases.TaskLease,
    changed: Sequence[tuple[Watched, Sighting]],
) -> None:
    with changing(handle.context) as changes:
        lifecycles = changes.open(known.job_id for known, _ in changed)
        if not lease.still_owned(changes.tx):
            return
        for known, sighting in changed:
            lifecycle = lifecycles[known.job_id]
            attempt = lifecycle.attempts[known.remote.name]
            if attempt.active:
                trouble = attempt.trouble if attempt.stopping else None
                attempt = copy_with(attempt, listed=True, trouble=trouble)
                checking.note_news(lifecycle, attempt, sighting)
                lifecycle.update(status_updates.after_report(attempt, sighting, lifecycle.now))


def _close_pass(
    handle: PlatformHandle,
    lease: task_leases.TaskLease,
    watched: Sequence[Watched],
    seen: dict[str, Sighting],
) -> int:
    """Stamp the pass's time once for all that it saw, and hand the rest to `checking`."""
    joined, missing = [], []
    for each in watched:
        sighting = seen.get(each.remote.id)
        if sighting is None or _lacks_endpoint(each, sighting):
            missing.append(each.remote.name)
        elif not each.listed and not _differs(each, sighting):
            joined.append(each.remote.name)
    with handle.context.db.write() as tx:
        platform = platforms.get(tx, handle.name, lock=True)
        if not lease.still_owned(tx):
            return 0
        attempts.mark_missing(tx, missing, platform.polled_at)
        attempts.mark_listed(tx, joined)
        platforms.update(tx, handle.name, polled_at=lease.began_at)
    handle.context.wake([handle.wake_up(Duty.CHECK)] if missing else [])
    return len(missing)


def _lacks_endpoint(known: Watched, sighting: Sighting) -> bool:
    running = sighting.state is AttemptState.RUNNING
    return running and known.remote.kind.has_endpoint and not (known.endpoint or sighting.endpoint)
