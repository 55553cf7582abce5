"""What becomes of an attempt whose create may or may not have got through.

Only a look-up ends the doubt. An error on a resend says nothing about the first send.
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
    """What a look-up that finds nothing is worth on one platform."""

    grace: timedelta
    unique_names: bool
    forgets_after: timedelta | None


def after_unclear_answer(attempt: AttemptRecord, why: str, now: datetime) -> AttemptRecord:
    """The attempt after a call that settled nothing. Its next step is a look-up."""
    message = f"{attempt.platform} may or may not have created the job ({why}); looking it up"
    return copy_with(
        attempt,
        reason=attempt.reason or Reason(Code.OUTCOME_UNKNOWN, message),
        tries=attempt.tries + 1,
        due_at=now + backoff(attempt.tries) if attempt.tries else now,
    )


def after_empty_lookup(
    attempt: AttemptRecord, asked_at: datetime, now: datetime, evidence: LookupReliability
) -> AttemptRecord:
    """The attempt after a look-up, begun at `asked_at`, that found nothing."""
    absent_at = (attempt.doubt_until or now) + evidence.grace
    memory = evidence.forgets_after
    if memory is not None and now > attempt.by_name().sent_at + memory:
        message = (
            f"{attempt.platform} has no record of the job, but may have run it:"
            " the platform forgets ended jobs"
        )
        return ended(attempt, AttemptState.LOST, Reason(Code.LOST, message), now)
    if asked_at >= absent_at:
        return copy_with(attempt, doubt_until=None, sent_at=None, reason=None, tries=0, due_at=now)
    if evidence.unique_names and not attempt.stopping:
        return copy_with(attempt, resend=True, due_at=now)
    tries = attempt.tries + 1
    return copy_with(attempt, tries=tries, due_at=min(now + backoff(tries), absent_at))
