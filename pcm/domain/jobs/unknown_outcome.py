"""Decides what happens to an attempt whose create may or may not have reached the platform.

Only a look-up by name can settle that. An error from a second create says nothing about the first.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.backoff import backoff
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.jobs.status_updates import ended
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState

MAX_FRUITLESS_CREATES = 4
"""After this many unclear answers from a working platform, and no job, it has rejected the job."""
# Even where names are unique, later creates wait until the one before is known to have made
# nothing. That spreads the tries over minutes, so that a brief fault cannot use them all.
_QUICK_CREATES = 2


@dataclass(frozen=True)
class LookupReliability:
    """How far a look-up that finds nothing can be trusted on one platform."""

    grace: timedelta
    """How long after a create's deadline the platform may take to show the job."""
    unique_names: bool
    """Whether the platform refuses a second job with the same name, so that a resend is safe."""
    forgets_after: timedelta | None
    """How long the platform is sure to remember an ended job, or None if it does not forget."""


def after_unclear_answer(attempt: AttemptRecord, why: str, now: datetime) -> AttemptRecord:
    """Return the attempt after a call that left the outcome unknown. A look-up comes next."""
    message = f"{attempt.platform} may or may not have created the job ({why}); looking it up"
    return copy_with(
        attempt,
        reason=attempt.reason or Reason(Code.OUTCOME_UNKNOWN, message),
        resend=False,
        tries=attempt.tries + 1,
        due_at=now + backoff(attempt.tries) if attempt.tries else now,
    )


def after_fruitless_create(attempt: AttemptRecord, answer: str, now: datetime) -> AttemptRecord:
    """Return the attempt after a working platform gave this unclear answer to its create.

    This is like `after_unclear_answer`, but it uses up a try, and the reason quotes this answer.
    After the last try, the reason is worded so that `rejection` can repeat it.
    """
    count, reason = attempt.fruitless_creates + 1, None
    if count >= MAX_FRUITLESS_CREATES:
        message = f"it was sent to {attempt.platform} {count} times, and the last answer was"
        reason = Reason(Code.OUTCOME_UNKNOWN, f"{message}: {answer}")
    counted = copy_with(attempt, fruitless_creates=count, reason=reason)
    return after_unclear_answer(counted, answer, now)


def rejection(attempt: AttemptRecord) -> str | None:
    """Return the message with which to give up on the platform, or None if tries are left.

    The caller may give up only once a look-up has established that nothing was created.
    """
    if attempt.fruitless_creates < MAX_FRUITLESS_CREATES or attempt.reason is None:
        return None
    return f"{attempt.reason.message} (no job was created)"


def without_expired_resend(
    attempt: AttemptRecord, now: datetime, grace: timedelta
) -> AttemptRecord:
    """Return the attempt with a look-up in place of a resend that has waited too long.

    During an outage the job may have run and been forgotten, and its name would be free again.
    """
    expired = attempt.resend and now >= (attempt.doubt_until or now) + grace
    return copy_with(attempt, resend=False) if expired else attempt


def after_empty_lookup(
    attempt: AttemptRecord, asked_at: datetime, now: datetime, reliability: LookupReliability
) -> AttemptRecord:
    """Return the attempt after a look-up, begun at `asked_at`, that found nothing.

    The first of these that applies decides:

    1. If the platform may have forgotten the job by now, the attempt is lost.
    2. If the look-up began after the grace period, nothing was created. The attempt is unsent
       again.
    3. If names are unique and no stop is wanted, the create is sent again at once, unless the
       platform keeps answering it unclearly.
    4. Otherwise the look-up is repeated after a pause.
    """
    attempt = copy_with(attempt, resend=False)
    conclusive_at = (attempt.doubt_until or now) + reliability.grace
    forgets_after = reliability.forgets_after
    if forgets_after is not None and now > attempt.by_name().sent_at + forgets_after:
        message = (
            f"{attempt.platform} has no record of the job, but may have run it:"
            " the platform forgets ended jobs"
        )
        return ended(attempt, AttemptState.LOST, Reason(Code.LOST, message), now)
    if asked_at >= conclusive_at:
        return copy_with(attempt, doubt_until=None, sent_at=None, reason=None, tries=0, due_at=now)
    quick = attempt.fruitless_creates < _QUICK_CREATES
    if reliability.unique_names and quick and not attempt.stopping:
        return copy_with(attempt, resend=True, due_at=now)
    tries = attempt.tries + 1
    return copy_with(attempt, tries=tries, due_at=min(now + backoff(tries), conclusive_at))
