"""Puts a platform on hold when it cannot be used, probes it, and resumes its work.

While a platform is on hold, its jobs wait and keep their state. None of them fails for it.
"""

import logging
import random
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from pcm.domain.backoff import backoff
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import Event, EventType
from pcm.domain.platforms.state import Health, hold_reason
from pcm.domain.reasons import Reason
from pcm.platforms import BadCredentials, OutcomeUnknown, PlatformError, Throttled, Unreachable
from pcm.services.worker import task_leases
from pcm.services.worker.lease_check import Withheld
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import duties, events, gates, platforms

log = logging.getLogger(__name__)

# Frequent logins with a wrong password would lock the account. A changed secret is still tried
# at once, by the worker's heartbeat.
_LOGIN_PAUSE = timedelta(minutes=15)
_MAX_RETRY_AFTER = timedelta(hours=1)


def report(handle: PlatformHandle, results: Iterable[object]) -> None:
    """Act on the errors among the results of some calls.

    A rejected login or throttling puts the platform on hold at once. A call with no clear answer
    may have failed for one job alone, so it only makes a probe due, and the probe decides.
    """
    errors = [each for each in results if not isinstance(each, Withheld)]
    if decisive := next((e for e in errors if isinstance(e, BadCredentials | Throttled)), None):
        hold(handle, decisive)
    elif any(isinstance(error, Unreachable | OutcomeUnknown) for error in errors):
        with handle.context.db.write() as tx:
            if not platforms.is_held(tx, handle.name):
                duties.schedule_by(tx, handle.wake_up(Duty.PROBE), tx.now)
        handle.context.wake([handle.wake_up(Duty.PROBE)])


def probe_due(handle: PlatformHandle) -> Counter[str]:
    """Make one cheap call, and hold or resume the platform according to its result."""
    with task_leases.acquire(handle.context, handle.wake_up(Duty.PROBE), every=None) as lease:
        if lease is None:
            return Counter()
        if error := handle.call(handle.adapter.probe):
            hold(handle, error, probed=True)
            return Counter(unanswered=1)
        return Counter(resumed=int(resume(handle, lease)))


def hold(handle: PlatformHandle, error: PlatformError, *, probed: bool = False) -> None:
    """Put the platform on hold and schedule its next probe. `probed` says that a probe failed."""
    health = _health_after(error)
    with handle.context.db.write() as tx:
        platform = platforms.get(tx, handle.name, lock=True)
        if platform.held and not probed and health in (platform.health, Health.UNREACHABLE):
            # Another call has put it on hold already. This one can only delay the next probe.
            if isinstance(error, Throttled):
                duties.postpone(
                    tx, handle.wake_up(Duty.PROBE), tx.now + _delay_before_probe(error, 1)
                )
            return
        failures = platform.failures + 1
        platforms.update(
            tx,
            handle.name,
            health=health,
            health_message=str(error),
            held_since=platform.held_since or tx.now,
            failures=failures,
        )
        duties.schedule(
            tx, handle.wake_up(Duty.PROBE), tx.now + _delay_before_probe(error, failures)
        )
        if platform.health is not health:
            message = reason_for(handle, error).message
            log.warning("work is held because %s", message, extra={"platform": handle.name})
            event = Event(
                at=tx.now, type=EventType.PLATFORM_HELD, platform=handle.name, message=message
            )
            events.add(tx, [event])


def resume(handle: PlatformHandle, lease: task_leases.TaskLease) -> bool:
    """Record that the platform answered under this lease, and return whether that ended a hold.

    A hold that began after the lease was taken stays, since it may be newer than the answer.
    """
    with handle.context.db.write() as tx:
        platform = platforms.get(tx, handle.name, lock=True)
        if platform.held_since and platform.held_since > lease.began_at:
            return False
        if platform.health is not Health.OK:
            healthy = {
                "health": Health.OK,
                "health_message": None,
                "held_since": None,
                "failures": 0,
            }
            platforms.update(tx, handle.name, **healthy)
        if not platform.held:
            return False
        if platform.last_sync and platform.last_sync.error and lease.wake_up.duty is not Duty.SYNC:
            duties.schedule_by(tx, handle.wake_up(Duty.SYNC), tx.now)
        message = f"{handle.name} answers again"
        log.warning("%s; its work resumes", message, extra={"platform": handle.name})
        event = Event(
            at=tx.now, type=EventType.PLATFORM_RESUMED, platform=handle.name, message=message
        )
        events.add(tx, [event])
    with handle.context.db.write() as tx:
        # The hold has already spaced out the calls, so the gates need not stay closed as well.
        gates.reopen(tx, [(handle.name, kind) for kind in handle.adapter.abilities.kinds])
    handle.context.wake([WakeUp(Duty.TICK)])
    return True


def reason_for(handle: PlatformHandle, error: PlatformError) -> Reason:
    return hold_reason(handle.name, _health_after(error), str(error))


def _health_after(error: PlatformError) -> Health:
    if isinstance(error, BadCredentials):
        return Health.CREDENTIALS_REJECTED
    return Health.THROTTLED if isinstance(error, Throttled) else Health.UNREACHABLE


def _delay_before_probe(error: PlatformError, failures: int) -> timedelta:
    if isinstance(error, BadCredentials):
        return _LOGIN_PAUSE
    retry_after = error.retry_after if isinstance(error, Throttled) else None
    at_least = timedelta(seconds=min(retry_after or 0, _MAX_RETRY_AFTER.total_seconds()))
    return max(at_least, backoff(failures, random.random()))
