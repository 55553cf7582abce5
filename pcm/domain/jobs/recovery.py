"""Catching a job's restored rows up with the attempts that it made after the backup."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import Any

from pcm.domain import names
from pcm.domain.catalogue.specs import Spec
from pcm.domain.events import EventType
from pcm.domain.jobs import status_updates
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.jobs.views import fields_as_json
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
class Survey:
    """The listing of one platform that a restore calls for."""

    platform: str
    began_at: datetime
    since: datetime
    """Every attempt that the backup may know too little of was made after this."""
    state: SurveyState = SurveyState.WAITING
    problem: str | None = None

    def to_json(self) -> dict[str, Any]:
        return fields_as_json(self)


@dataclass(frozen=True, kw_only=True)
class RecoveredJob:
    """A remote job, of a job that the backup has."""

    job_id: str
    platform: str
    sighting: Sighting
    scope: Mapping[str, str]


def catch_up(
    lifecycle: Lifecycle, findings: Sequence[RecoveredJob], spec_on: Callable[[str], Spec]
) -> list[RecoveredJob]:
    """Adopt what was found. Returns the live remote jobs that belong to no attempt."""
    by_name: defaultdict[str, list[RecoveredJob]] = defaultdict(list)
    for finding in findings:
        by_name[finding.sighting.name].append(finding)
    # Names sort by replica and then by number, which is the order in which they were made.
    for name in sorted(by_name) if not lifecycle.job.state.final else ():
        _adopt(lifecycle, name, by_name[name], spec_on)
    kept = {each.remote_name: each.remote_id for each in lifecycle.live()}
    live = (each for each in findings if not each.sighting.over)
    return [x for x in live if kept.get(x.sighting.name, "") not in (None, x.sighting.id)]


def _adopt(
    lifecycle: Lifecycle, name: str, found: Sequence[RecoveredJob], spec_on: Callable[[str], Spec]
) -> None:
    attempt = lifecycle.attempts.get(name)
    if attempt:
        own = [x for x in found if x.platform == attempt.platform]
        found = [x for x in own if attempt.active and attempt.remote_id in (None, x.sighting.id)]
    if not found:
        return
    best = min(found, key=lambda each: status_updates.keep_first(each.sighting))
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
    # The listing may be old by now, so a job that it shows waiting is asked about afresh.
    lifecycle.update(status_updates.after_create(attempt, best.sighting, lifecycle.now))


def _new_attempt(
    lifecycle: Lifecycle, finding: RecoveredJob, spec_on: Callable[[str], Spec]
) -> AttemptRecord | None:
    job, parts = lifecycle.job, names.parse(finding.sighting.name)
    if parts is None or parts.replica >= job.replicas:
        return None
    earlier = [each for each in lifecycle.attempts.values() if each.replica == parts.replica]
    if earlier:
        last = earlier[-1]
        if last.number > parts.attempt or last.state is AttemptState.SUCCEEDED:
            return None
        _supersede(lifecycle, last)
    lifecycle.job = replace(lifecycle.job, blockers=0)
    # Budgets and the ledger disbelieve a start that comes before its attempt was made.
    made_at = min(max(finding.sighting.started_at or lifecycle.now, job.created_at), lifecycle.now)
    attempt = lifecycle.attempts[finding.sighting.name] = AttemptRecord(
        remote_name=finding.sighting.name,
        job_id=job.id,
        replica=parts.replica,
        number=parts.attempt,
        platform=finding.platform,
        kind=job.kind,
        nodes=job.nodes,
        spec=spec_on(finding.platform),
        created_at=made_at,
    )
    return attempt


def _supersede(lifecycle: Lifecycle, attempt: AttemptRecord) -> None:
    """PCM made a later attempt, so it had seen this one end."""
    if attempt.active and attempt.remote_id is None:
        lifecycle.refuse(attempt, Reason(Code.RESTORING, _SUPERSEDED))
    elif attempt.active:
        reason = Reason(Code.LOST, _SUPERSEDED)
        lifecycle.update(status_updates.ended(attempt, AttemptState.LOST, reason, lifecycle.now))
    elif attempt.state is AttemptState.STOPPED and not attempt.moving:
        moved = replace(attempt, moving=_SUPERSEDED, reason=Reason(Code.MOVED, _SUPERSEDED))
        lifecycle.attempts[attempt.remote_name] = moved
