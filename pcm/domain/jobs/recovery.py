"""After a restore from a backup, rebuilds the attempts that a job made since that backup."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from pcm.domain import names
from pcm.domain.catalogue.specs import Spec
from pcm.domain.events import EventType
from pcm.domain.jobs import status_updates
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.json_types import JsonRecord
from pcm.domain.platforms.remote import Sighting
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState

SUSPENDED_FOR_RECOVERY = Reason(
    Code.RESTORING,
    "the database was restored, and jobs wait until every platform has been listed;"
    " see `pcm db recovery`",
)
_SUPERSEDED = "a later attempt was made after the backup"


class SurveyState(StrEnum):
    WAITING = "waiting"
    LISTED = "listed"
    SKIPPED = "skipped"


@dataclass(frozen=True, kw_only=True)
class Survey(JsonRecord):
    """The task of listing one platform's jobs after a restore, and how far it has got."""

    platform: str
    began_at: datetime
    since: datetime
    """Jobs created after this time are listed, because the backup may be out of date on them."""
    state: SurveyState = SurveyState.WAITING
    problem: str | None = None
    """Why the platform has not been listed yet."""


@dataclass(frozen=True, kw_only=True)
class RecoveredJob:
    """A remote job that a survey found, and whose name belongs to a job in the backup."""

    job_id: str
    platform: str
    sighting: Sighting
    """The platform's status report on the remote job."""
    scope: Mapping[str, str]
    """Where on the platform it was found. See `Adapter.scope`."""


def rebuild_attempts(
    lifecycle: Lifecycle, found_jobs: Sequence[RecoveredJob], spec_on: Callable[[str], Spec]
) -> list[RecoveredJob]:
    """Update or create the job's attempts from the remote jobs that were found.

    `spec_on` gives the spec to record for a new attempt on a platform. Return the remote jobs that
    are still active and belong to no active attempt: they are strays.
    """
    by_name: defaultdict[str, list[RecoveredJob]] = defaultdict(list)
    for recovered in found_jobs:
        by_name[recovered.sighting.name].append(recovered)
    # Names sort by replica and then by attempt number, so each replica's are taken in order.
    for name in sorted(by_name) if not lifecycle.job.state.final else ():
        _adopt(lifecycle, name, by_name[name], spec_on)
    remote_ids = {each.remote_name: each.remote_id for each in lifecycle.live()}
    active = (each for each in found_jobs if not each.sighting.over)
    # The default of "" matches no id, so a remote job with no active attempt is a stray.
    return [
        each
        for each in active
        if remote_ids.get(each.sighting.name, "") not in (None, each.sighting.id)
    ]


def _adopt(
    lifecycle: Lifecycle, name: str, found: Sequence[RecoveredJob], spec_on: Callable[[str], Spec]
) -> None:
    """Attach the best of the remote jobs with this name to its attempt, creating that if needed."""
    attempt = lifecycle.attempts.get(name)
    if attempt:
        own = [x for x in found if x.platform == attempt.platform]
        found = [x for x in own if attempt.active and attempt.remote_id in (None, x.sighting.id)]
    if not found:
        return
    best = min(found, key=lambda each: status_updates.duplicate_rank(each.sighting))
    attempt = attempt or _new_attempt(lifecycle, best, spec_on)
    if attempt is None:
        return
    if attempt.remote_id is None:
        lifecycle.note(
            EventType.ADOPTED, f"found after a restore as {best.sighting.id}", best.platform
        )
        sent_at = attempt.sent_at or lifecycle.job.created_at
        attempt = replace(attempt, sent_at=sent_at, scope=attempt.scope or best.scope)
    elif not best.sighting.over:
        return
    attempt = replace(attempt, lease=None, tries=0, trouble=None, due_at=lifecycle.now)
    # The listing may be old by now. Treating it as a create's reply leaves a pending job marked as
    # not yet seen, so the platform is asked about it again.
    lifecycle.update(status_updates.after_create(attempt, best.sighting, lifecycle.now))


def _new_attempt(
    lifecycle: Lifecycle, recovered: RecoveredJob, spec_on: Callable[[str], Spec]
) -> AttemptRecord | None:
    """Add an attempt for a remote job that the backup does not know, and return it.

    Return None if the name is not that of one of the job's replicas, or if that replica has already
    succeeded or has a later attempt.
    """
    job, parts = lifecycle.job, names.parse(recovered.sighting.name)
    if parts is None or parts.replica >= job.replicas:
        return None
    earlier = [each for each in lifecycle.attempts.values() if each.replica == parts.replica]
    if earlier:
        last = earlier[-1]
        if last.number > parts.attempt or last.state is AttemptState.SUCCEEDED:
            return None
        _supersede(lifecycle, last)
    lifecycle.job = replace(lifecycle.job, blockers=0)
    attempt = lifecycle.attempts[recovered.sighting.name] = AttemptRecord(
        remote_name=recovered.sighting.name,
        job_id=job.id,
        replica=parts.replica,
        number=parts.attempt,
        platform=recovered.platform,
        kind=job.kind,
        nodes=job.nodes,
        spec=spec_on(recovered.platform),
        run=sum(each.has_run for each in earlier),
        collect=any(each.collect for each in earlier),
        # When it was made is unknown. The earliest possible time rules out no true start.
        created_at=job.created_at,
    )
    return attempt


def _supersede(lifecycle: Lifecycle, attempt: AttemptRecord) -> None:
    """Record the end of an attempt that has a successor.

    PCM made the later attempt, so it must have seen this one end before the database was lost.
    """
    if attempt.active and attempt.remote_id is None:
        lifecycle.refuse(attempt, Reason(Code.RESTORING, _SUPERSEDED))
    elif attempt.active:
        reason = Reason(Code.LOST, _SUPERSEDED)
        lifecycle.update(status_updates.ended(attempt, AttemptState.LOST, reason, lifecycle.now))
    elif attempt.state is AttemptState.STOPPED and not attempt.moving:
        moved = replace(attempt, moving=_SUPERSEDED, reason=Reason(Code.MOVED, _SUPERSEDED))
        lifecycle.attempts[attempt.remote_name] = moved
