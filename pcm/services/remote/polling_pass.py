"""One polling pass: it reads many statuses with a few list calls, and writes those that changed.

A job that the lists do not show is left to `checking`, which asks for it by id.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from pcm.domain.duties import Duty
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs import status_updates
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms import BadCredentials, PlatformError, Throttled
from pcm.services.remote import checking
from pcm.services.shared.changes import changing
from pcm.services.shared.error_isolation import write_bisecting
from pcm.services.worker import job_secrets, platform_health
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.services.worker.task_leases import Lease
from pcm.store import attempts, platforms
from pcm.store.attempts import PolledAttempt
from pcm.store.database import Transaction

_JOBS_PER_TRANSACTION = 500
_KINDS_WITH_ENDPOINT = frozenset(kind for kind in Kind if kind.has_endpoint)


def run(
    handle: PlatformHandle,
    lease: Lease,
    live: Sequence[PolledAttempt],
    record_pass: Callable[[Transaction], None],
) -> Counter[str]:
    """Poll these attempts, which were read after the lease was taken.

    `record_pass` stores the time of the pass, once and not on each attempt. That time serves as
    `seen_at` for every listed attempt, so an unchanged attempt costs no write. It is called with
    the platform locked, and only if the platform answered and the lease is still owned.
    """
    listing = _list_statuses(handle, live) if live else ()
    if listing is None:
        return Counter()
    changed, newly_listed, missing = _compare(live, listing)
    batches = iter(changed)
    while batch := list(islice(batches, _JOBS_PER_TRANSACTION)):
        write_bisecting(lambda part: _write_changes(handle, lease, part), batch)
    with handle.context.db.write() as tx:
        platforms.lock_row(tx, handle.name)
        if not lease.still_owned(tx):
            return Counter()
        attempts.mark_missing(tx, missing)
        attempts.mark_listed(tx, newly_listed)
        record_pass(tx)
    handle.context.wake([handle.wake_up(Duty.CHECK)] if missing else [])
    return Counter({"polled": len(live), "changed": len(changed), "to ask by id": len(missing)})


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


def _compare(
    live: Sequence[PolledAttempt], listing: Sequence[Sighting]
) -> tuple[list[tuple[PolledAttempt, Sighting]], list[str], list[str]]:
    """Return the changes, the names of attempts that are newly listed, and those to ask for."""
    seen = {sighting.id: sighting for sighting in listing}
    changed, newly_listed, missing = [], [], []
    for stored in live:
        sighting = seen.get(stored.remote.id)
        incomplete = sighting is None or _lacks_endpoint(stored, sighting)
        if incomplete:
            missing.append(stored.remote.name)
        if sighting and _has_changed(stored, sighting):
            changed.append((stored, sighting))
        elif not (incomplete or stored.listed):
            newly_listed.append(stored.remote.name)
    return changed, newly_listed, missing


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
    lease: Lease,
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
                report = job_secrets.hide_in_report(
                    handle.context, changes.tx, lifecycle.job, sighting
                )
                checking.add_status_events(lifecycle, attempt, report)
                lifecycle.update(status_updates.after_report(attempt, report, lifecycle.now))


def _lacks_endpoint(stored: PolledAttempt, sighting: Sighting) -> bool:
    return (
        stored.remote.kind in _KINDS_WITH_ENDPOINT
        and sighting.state is AttemptState.RUNNING
        and not (stored.endpoint or sighting.endpoint)
    )
