"""Turning documents into job records, and finding why any of them must be refused."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pcm.domain import names
from pcm.domain.billing.quota import Scope
from pcm.domain.errors import InvalidInput, NotFound, PcmError, Refused, Unplaceable
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.job_state import derive_state
from pcm.domain.jobs.records import JobRecord
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.placement import fit
from pcm.domain.placement.decisions import REFUSING_OBJECTIONS, Candidates, Placement
from pcm.services.shared import lookups
from pcm.store import access
from pcm.store.database import Transaction

MAX_DEPENDENCIES = 100_000


@dataclass(frozen=True)
class Draft:
    job: JobRecord
    document: JobSpec
    candidates: Candidates
    problem: PcmError | None


def owner(document: JobSpec) -> str:
    if document.user is None:
        raise InvalidInput("user: is required; say whose job this is")
    return document.user


def unplaceable(candidates: Candidates, placement: Placement) -> Unplaceable | None:
    known = [
        name for name, capacity in placement.capacities.items() if not capacity.platform.retired
    ]
    document = candidates.request.document
    # A map may name platforms that this installation lacks, so that one file serves several.
    for name in (*(document.platforms or ()), *(document.chosen_platforms() or ())):
        if known and name not in known:
            return Unplaceable(f"there is no platform {quoted(name)}; {suggestion(name, known)}")
    reason = candidates.unschedulable_reason(REFUSING_OBJECTIONS)
    return Unplaceable(reason.message) if reason else None


class Admission:
    """Judges each distinct request once, however many documents make it."""

    def __init__(self, tx: Transaction, placement: Placement, documents: Sequence[JobSpec]) -> None:
        self._tx = tx
        self._placement = placement
        self._memberships = access.memberships(tx, map(owner, documents))
        self._judged: dict[str, tuple[Candidates, PcmError | None]] = {}
        self._existing: set[str] = set()
        self._dependencies = 0

    def draft(
        self, document: JobSpec, sweep_id: str | None = None, point: int | None = None
    ) -> Draft:
        user, now = owner(document), self._tx.now
        memberships = self._memberships[user]
        org = document.org or (min(memberships) if len(memberships) == 1 else None)
        self._check_dependencies(document.after)
        shape = fit.shape_of(document, org, sweep_id)
        candidates, problem = self._judge(shape, document, org)
        wait_until = now + document.max_wait if document.max_wait and not document.hold else None
        job = JobRecord(
            id=names.job_id(secrets.randbits(64)),
            user=user,
            org=org,
            key=document.key,
            name=document.name,
            kind=document.kind,
            shape=shape,
            sweep_id=sweep_id,
            point=point,
            priority=document.priority,
            replicas=document.replica_count,
            unplaced=document.replica_count,
            nodes=document.resources.nodes,
            retries=document.retries,
            max_runtime=document.max_runtime,
            max_wait=document.max_wait,
            move_after=document.move_after,
            saved=document.hold,
            candidates=_candidate_platforms(candidates) if document.hold else None,
            blockers=len(document.after),
            wait_until=wait_until,
            alarm_at=wait_until,
            created_at=now,
        )
        if job.saved or job.blockers:
            derived = derive_state(job, ())
            job = replace(job, state=derived.state, reason=derived.reason, unplaced=0)
        return Draft(job, document, candidates, problem)

    def _judge(
        self, shape: str, document: JobSpec, org: str | None
    ) -> tuple[Candidates, PcmError | None]:
        if shape not in self._judged:
            user = owner(document)
            memberships = self._memberships[user]
            request = fit.Request(document=document, user=user, org=org, memberships=memberships)
            candidates = self._placement.candidates(request)
            problem = self._wrong_payer(user, org) or unplaceable(candidates, self._placement)
            self._judged[shape] = candidates, problem
        return self._judged[shape]

    def _wrong_payer(self, user: str, org: str | None) -> Refused | None:
        memberships = self._memberships[user]
        if org and org not in memberships:
            return Refused(f"org: {quoted(user)} is not a member of {quoted(org)}")
        # Otherwise, naming none would be a way round their limits.
        if not org and any(self._placement.quota_checker.limits(Scope.ORG, x) for x in memberships):
            choice = " or ".join(map(quoted, sorted(memberships)))
            advice = f"submit the job with the one that pays: {choice}"
            return Refused(f"org: is required for {quoted(user)}; {advice}")
        return None

    def _check_dependencies(self, after: tuple[str, ...]) -> None:
        self._dependencies += len(after)
        if self._dependencies > MAX_DEPENDENCIES:
            raise InvalidInput(f"after: more than {MAX_DEPENDENCIES:,} dependencies in one request")
        if unchecked := [each for each in after if each not in self._existing]:
            try:
                lookups.expand(self._tx, unchecked)
            except NotFound as error:
                raise Refused(f"after: {error}") from None
            self._existing.update(unchecked)


def _candidate_platforms(candidates: Candidates) -> tuple[str, ...] | None:
    waiting = [k for k, why in candidates.objections.items() if why.code not in REFUSING_OBJECTIONS]
    return tuple(sorted({*waiting, *(option.platform for option in candidates.options)})) or None
