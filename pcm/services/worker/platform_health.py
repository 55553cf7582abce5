"""Holding a platform that cannot be used, probing it, and resuming. No job fails for this."""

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
from pcm.services.worker.call_metrics import Withheld
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import duties, events, platforms

log = logging.getLogger(__name__)

# Frequent logins with a wrong password lock the account. A changed secret is tried at once.
_LOGIN_PAUSE = timedelta(minutes=15)
_LONGEST_RETRY_AFTER = timedelta(hours=1)


def report(handle: PlatformHandle, answers: Iterable[object]) -> None:
    """Act on the errors among a batch's answers.

    A call that merely failed may have failed for one job alone, so a probe decides.
    """
    errors = [each for each in answers if not isinstance(each, Withheld)]
    if certain := next((e for e in errors if isinstance(e, BadCredentials | Throttled)), None):
        hold(handle, certain)
    elif any(isinstance(error, Unreachable | OutcomeUnknown) for error in errors):
        with handle.context.db.write() as tx:
            if not platforms.is_held(tx, handle.name):
                duties.schedule_by(tx, handle.wake_up(Duty.PROBE), tx.now)
        handle.context.wake([handle.wake_up(Duty.PROBE)])


def probe_due(handle: PlatformHandle) -> Counter[str]:
    with task_leases.acquire(handle.context, handle.wake_up(Duty.PROBE), every=None) as held:
        if held is None:
            return Counter()
        if error := handle.call(handle.adapter.probe):
            hold(handle, error, probed=True)
            return Counter(unanswered=1)
        return Counter(resumed=int(resume(handle, held)))


def hold(handle: PlatformHandle, error: PlatformError, *, probed: bool = False) -> None:
    health = _health_after(error)
    with handle.context.db.write() as tx:
        platform = platforms.get(tx, handle.name, lock=True)
        if platform.held and not probed and health in (platform.health, Health.UNREACHABLE):
            # Another call in flight has held it already. This one can only lengthen the pause.
            if isinstance(error, Throttled):
                duties.postpone(tx, handle.wake_up(Duty.PROBE), tx.now + _pause(error, 1))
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
        duties.schedule(tx, handle.wake_up(Duty.PROBE), tx.now + _pause(error, failures))
        if platform.health is not health:
            message = reason_for(handle, error).message
            log.warning("%s; its work is held", message, extra={"platform": handle.name})
            held = Event(
                at=tx.now, type=EventType.PLATFORM_HELD, platform=handle.name, message=message
            )
            events.add(tx, [held])


def resume(handle: PlatformHandle, proof: task_leases.TaskLease) -> bool:
    """Record that the platform answered during this pass. Returns whether that ended a hold."""
    with handle.context.db.write() as tx:
        platform = platforms.get(tx, handle.name, lock=True)
        if platform.held_since and platform.held_since > proof.began_at:
            return False
        if platform.health is not Health.OK:
            well = {"health": Health.OK, "health_message": None, "held_since": None, "failures": 0}
            platforms.update(tx, handle.name, **well)
        if not platform.held:
            return False
        if platform.last_sync and platform.last_sync.error and proof.work.duty is not Duty.SYNC:
            duties.schedule_by(tx, handle.wake_up(Duty.SYNC), tx.now)
        message = f"{handle.name} answers again"
        log.warning("%s; its work resumes", message, extra={"platform": handle.name})
        event = Event(
            at=tx.now, type=EventType.PLATFORM_RESUMED, platform=handle.name, message=message
        )
        events.add(tx, [event])
    with handle.context.db.write() as tx:
        # The hold has paced the calls, so the gates' own pause would only add to it.
        platforms.reopen_gates(tx, [(handle.name, kind) for kind in handle.adapter.abilities.kinds])
    handle.context.wake([WakeUp(Duty.TICK)])
    return True


def reason_for(handle: PlatformHandle, error: PlatformError) -> Reason:
    return hold_reason(handle.name, _health_after(error), str(error))


def _health_after(error: PlatformError) -> Health:
    if isinstance(error, BadCredentials):
        return Health.CREDENTIALS_REJECTED
    return Health.THROTTLED if isinstance(error, Throttled) else Health.UNREACHABLE


def _pause(error: PlatformError, failures: int) -> timedelta:
    if isinstance(error, BadCredentials):
        return _LOGIN_PAUSE
    asked = error.retry_after if isinstance(error, Throttled) else None
    at_least = timedelta(seconds=min(asked or 0, _LONGEST_RETRY_AFTER.total_seconds()))
    return max(at_least, backoff(failures, random.random()))
