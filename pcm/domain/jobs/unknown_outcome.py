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
        tries=attempt.tries + 1,
        due_at=now + backoff(attempt.tries) if attempt.tries else now,
    )


def after_empty_lookup(
    attempt: AttemptRecord, asked_at: datetime, now: datetime, reliability: LookupReliability
) -> AttemptRecord:
    """Return the attempt after a look-up, begun at `asked_at`, that found nothing.

    The first of these that applies decides:

    1. If the platform may have forgotten the job by now, the attempt is lost.
    2. If the look-up began after the grace period, nothing was created. The attempt is unsent
       again.
    3. If names are unique and no stop is wanted, the create is sent again at once.
    4. Otherwise the look-up is repeated after a pause.
    """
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
    if reliability.unique_names and not attempt.stopping:
        return copy_with(attempt, resend=True, due_at=now)
    tries = attempt.tries + 1
    return copy_with(attempt, tries=tries, due_at=min(now + backoff(tries), conclusive_at))
