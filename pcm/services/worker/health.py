"""Holding a platform that cannot be used, probing it, and resuming. No job fails for this."""

import logging
import random
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from pcm.domain.backoff import backoff
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import Event, EventType
from pcm.domain.platforms.standing import Health, hold_reason
from pcm.domain.reasons import Reason
from pcm.platforms import BadCredentials, OutcomeUnknown, PlatformError, Throttled, Unreachable
from pcm.services.worker import passes
from pcm.services.worker.link import Link
from pcm.services.worker.timing import Withheld
from pcm.store import duties, events, platforms

log = logging.getLogger(__name__)

# Frequent logins with a wrong password lock the account. A changed secret is tried at once.
_LOGIN_PAUSE = timedelta(minutes=15)
_LONGEST_RETRY_AFTER = timedelta(hours=1)


def report(link: Link, answers: Iterable[object]) -> None:
    """Act on the errors among a batch's answers.

    A call that merely failed may have failed for one job alone, so a probe decides.
    """
    errors = [each for each in answers if not isinstance(each, Withheld)]
    if certain := next((e for e in errors if isinstance(e, BadCredentials | Throttled)), None):
        hold(link, certain)
    elif any(isinstance(error, Unreachable | OutcomeUnknown) for error in errors):
        with link.context.db.write() as tx:
            if not platforms.is_held(tx, link.name):
                duties.hasten(tx, link.work(Duty.PROBE), tx.now)
        link.context.wake([link.work(Duty.PROBE)])


def probe_due(link: Link) -> Counter[str]:
    with passes.leased(link.context, link.work(Duty.PROBE), every=None) as held:
        if held is None:
            return Counter()
        if error := link.call(link.adapter.probe):
            hold(link, error, probed=True)
            return Counter(unanswered=1)
        return Counter(resumed=int(resume(link, held)))


def hold(link: Link, error: PlatformError, *, probed: bool = False) -> None:
    health = _health_after(error)
    with link.context.db.write() as tx:
        platform = platforms.get(tx, link.name, lock=True)
        if platform.held and not probed and health in (platform.health, Health.UNREACHABLE):
            # Another call in flight has held it already. This one can only lengthen the pause.
            if isinstance(error, Throttled):
                duties.postpone(tx, link.work(Duty.PROBE), tx.now + _pause(error, 1))
            return
        failures = platform.failures + 1
        platforms.update(
            tx,
            link.name,
            health=health,
            health_message=str(error),
            held_since=platform.held_since or tx.now,
            failures=failures,
        )
        duties.schedule(tx, link.work(Duty.PROBE), tx.now + _pause(error, failures))
        if platform.health is not health:
            message = reason_for(link, error).message
            log.warning("%s; its work is held", message, extra={"platform": link.name})
            held = Event(
                at=tx.now, type=EventType.PLATFORM_HELD, platform=link.name, message=message
            )
            events.add(tx, [held])


def resume(link: Link, proof: passes.Pass) -> bool:
    """Record that the platform answered during this pass. Returns whether that ended a hold."""
    with link.context.db.write() as tx:
        platform = platforms.get(tx, link.name, lock=True)
        if platform.held_since and platform.held_since > proof.began_at:
            return False
        if platform.health is not Health.OK:
            well = {"health": Health.OK, "health_message": None, "held_since": None, "failures": 0}
            platforms.update(tx, link.name, **well)
        if not platform.held:
            return False
        if platform.last_sync and platform.last_sync.error and proof.work.duty is not Duty.SYNC:
            duties.hasten(tx, link.work(Duty.SYNC), tx.now)
        message = f"{link.name} answers again"
        log.warning("%s; its work resumes", message, extra={"platform": link.name})
        event = Event(
            at=tx.now, type=EventType.PLATFORM_RESUMED, platform=link.name, message=message
        )
        events.add(tx, [event])
    with link.context.db.write() as tx:
        # The hold has paced the calls, so the gates' own pause would only add to it.
        platforms.reopen_gates(tx, [(link.name, kind) for kind in link.adapter.abilities.kinds])
    link.context.wake([WakeUp(Duty.TICK)])
    return True


def reason_for(link: Link, error: PlatformError) -> Reason:
    return hold_reason(link.name, _health_after(error), str(error))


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
