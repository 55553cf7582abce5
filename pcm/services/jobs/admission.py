"""Turns job documents into job records, and finds any reason to refuse them."""

import secrets
import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from pcm.config import Config
from pcm.domain import names
from pcm.domain.billing.quota import Scope
from pcm.domain.errors import InvalidInput, NotFound, PcmError, Refused, Unplaceable
from pcm.domain.jobs.document import JobSpec, owner
from pcm.domain.jobs.job_state import derive_state
from pcm.domain.jobs.pipelines import StepOf
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.references import unknown_in
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.placement import explanations, fit, review, shapes
from pcm.domain.placement.candidates import REFUSING_OBJECTIONS, Candidates
from pcm.domain.placement.decisions import Decision, Placement
from pcm.domain.platforms.abilities import Abilities
from pcm.services.jobs.sources import SourceCheck
from pcm.services.placement.snapshot import Snapshot
from pcm.services.shared import lookups
from pcm.store import access
from pcm.store import secrets as stored_secrets
from pcm.store.database import Transaction

MAX_DEPENDENCIES = 100_000
_MAX_IDLE_SECONDS = 2


@dataclass(frozen=True)
class Draft:
    """A job that is not stored yet. If it must be refused, `problem` is the error to raise."""

    job: JobRecord
    document: JobSpec
    candidates: Candidates
    problem: PcmError | None
    warnings: tuple[JobWarning, ...]
    platforms: Mapping[str, Abilities | None]
    """The platforms that could run the job, now or after a wait."""


def unplaceable(candidates: Candidates, placement: Placement) -> Unplaceable | None:
    """Return the error for a job that no platform can run, or None if the job may be queued."""
    known = [
        name for name, capacity in placement.capacities.items() if not capacity.platform.retired
    ]
    document = candidates.request.document
    # Only the platforms that the job chooses are checked. A per-platform map, such as one of
    # commands, may name platforms that this installation lacks, so that one job file can serve
    # several installations.
    for name in (*(document.platforms or ()), *(document.chosen_platforms() or ())):
        if known and name not in known:
            return Unplaceable(f"there is no platform {quoted(name)}; {suggestion(name, known)}")
    reason = candidates.unschedulable_reason(REFUSING_OBJECTIONS)
    if reason is None:
        return None
    return Unplaceable(reason.message, objections=explanations.objections(candidates, Decision()))


def requires_org(tx: Transaction, config: Config) -> bool:
    """Return whether every job must have an organisation that pays for it."""
    return config.require_org or access.org_required(tx)


class _Evaluation(NamedTuple):
    """What is the same for all jobs of one shape."""

    candidates: Candidates
    lane: str
    problem: PcmError | None
    platforms: Mapping[str, Abilities | None]
    """The platforms that could run such a job, now or after a wait."""


class Admission:
    """Drafts the jobs of one request. Documents of the same shape are evaluated only once.

    In `after` and `inputs`, the names in `steps` stand for a pipeline's jobs that have no ids yet.
    """

    def __init__(
        self,
        tx: Transaction,
        config: Config,
        documents: Sequence[JobSpec],
        steps: Collection[str] = (),
    ) -> None:
        self._tx = tx
        self._config = config
        self._memberships = access.memberships(tx, map(owner, documents))
        snapshot = Snapshot.read(tx, config)
        orgs = {document.org for document in documents if document.org}
        snapshot.load_quotas(orgs.union(map(owner, documents), *self._memberships.values()))
        self.placement = snapshot.placement
        """The installation as if nothing were running, which tells whether a job could ever run."""
        self._results_by_shape: dict[str, _Evaluation] = {}
        self._secret_names: dict[str, list[str]] = {}
        self._known_dependencies = set(steps)
        self._dependency_count = 0
        self._sources = SourceCheck(tx, steps)
        self._last_statement = time.monotonic()

    def draft(
        self,
        document: JobSpec,
        sweep_id: str | None = None,
        point: int | None = None,
        step: StepOf | None = None,
    ) -> Draft:
        """Build the record for a document, without storing it.

        An id that names no job raises at once. Other reasons to refuse the job are returned in the
        draft, because they do not apply if its key turns out to name an existing job.
        """
        self._keep_transaction_open()
        user, now = owner(document), self._tx.now
        org = self._payer(document)
        source_problem = self._sources.problem(document)
        self._check_dependencies(document.dependencies)
        shape = shapes.shape_of(document, org, sweep_id)
        candidates, lane, problem, platforms = self._evaluate(shape, document, org, sweep_id)
        problem = problem or self._missing_secret(document)
        wait_until = now + document.max_wait if document.max_wait and not document.hold else None
        job = JobRecord(
            id=names.job_id(secrets.randbits(64)),
            user=user,
            org=org,
            key=document.key,
            name=document.name,
            kind=document.kind,
            shape=shape,
            lane=lane,
            sweep_id=sweep_id,
            point=point,
            pipeline_id=step.pipeline_id if step else None,
            step=step.name if step else None,
            priority=document.priority,
            replicas=document.replica_count,
            unplaced=document.replica_count,
            nodes=document.resources.nodes,
            retries=document.retries,
            max_runtime=document.max_runtime,
            max_wait=document.max_wait,
            move_after=document.move_after,
            saved=document.hold,
            candidates=(tuple(platforms) or None) if document.hold else None,
            has_secrets=bool(document.secrets),
            blockers=len(document.dependencies),
            wait_until=wait_until,
            alarm_at=wait_until,
            created_at=now,
        )
        if job.saved or job.blockers:
            derived = derive_state(job, ())
            job = replace(job, state=derived.state, reason=derived.reason, unplaced=0)
        warnings = review.warnings_for(document, candidates, platforms, in_sweep=bool(sweep_id))
        return Draft(job, document, candidates, source_problem or problem, warnings, platforms)

    def sweep_warnings(self, point: JobSpec, sweep_id: str) -> tuple[JobWarning, ...]:
        """Return the warnings that a draft of the sweep's point would have, and refuse nothing."""
        org = self._payer(point)
        shape = shapes.shape_of(point, org, sweep_id)
        candidates, _, _, platforms = self._evaluate(shape, point, org, sweep_id)
        return review.warnings_for(point, candidates, platforms, in_sweep=True)

    def _keep_transaction_open(self) -> None:
        """Run a statement now and then, because PostgreSQL ends a transaction that stays idle."""
        if time.monotonic() - self._last_statement >= _MAX_IDLE_SECONDS:
            self._tx.keep_open()
            self._last_statement = time.monotonic()

    def _payer(self, document: JobSpec) -> str | None:
        """Return the organisation that the document names, or else the user's only one."""
        memberships = self._memberships[owner(document)]
        return document.org or (min(memberships) if len(memberships) == 1 else None)

    def _evaluate(
        self, shape: str, document: JobSpec, org: str | None, sweep_id: str | None
    ) -> _Evaluation:
        if shape not in self._results_by_shape:
            user = owner(document)
            memberships = self._memberships[user] if self.placement.access.has_scenes else set()
            request = fit.Request(document=document, user=user, org=org, memberships=memberships)
            candidates = self.placement.candidates(request)
            problem = self._org_problem(user, org) or unplaceable(candidates, self.placement)
            platforms = {
                name: self.placement.capacities[name].platform.abilities
                for name in _candidate_platforms(candidates)
            }
            lane = shapes.lane_of(document, org, sweep_id, candidates.objections)
            self._results_by_shape[shape] = _Evaluation(candidates, lane, problem, platforms)
        return self._results_by_shape[shape]

    def _org_problem(self, user: str, org: str | None) -> Refused | None:
        """Return the error if the user may not charge `org`, or must name one and has not."""
        memberships = self._memberships[user]
        if org and org not in memberships:
            return Refused(f"org: {quoted(user)} is not a member of {quoted(org)}")
        if org:
            return None
        # Without this check, a user could avoid their organisations' quotas by naming none.
        limited = any(self.placement.quota_checker.limits(Scope.ORG, x) for x in memberships)
        if memberships and (limited or self._org_required):
            choice = " or ".join(map(quoted, sorted(memberships)))
            advice = f"submit the job with the one that pays: {choice}"
            return Refused(f"org: is required for {quoted(user)}; {advice}")
        if self._org_required:
            return Refused(
                f"org: {quoted(user)} belongs to no organisation, and require_org is set; check"
                " the user's name, or ask an operator to run `pcm orgs members ORG --add USER`"
            )
        return None

    def _missing_secret(self, document: JobSpec) -> Refused | None:
        user = owner(document)
        if document.secrets and user not in self._secret_names:
            self._secret_names[user] = stored_secrets.names_of(self._tx, user)
        for name in document.secrets:
            if name not in self._secret_names[user]:
                advice = f"store it with `pcm secrets set {name}`"
                return Refused(f"secrets: {quoted(user)} has no secret {name}; {advice}")
        return None

    @cached_property
    def _org_required(self) -> bool:
        return requires_org(self._tx, self._config)

    def _check_dependencies(self, after: tuple[str, ...]) -> None:
        self._dependency_count += len(after)
        if self._dependency_count > MAX_DEPENDENCIES:
            raise InvalidInput(f"after: more than {MAX_DEPENDENCIES:,} dependencies in one request")
        if unchecked := [each for each in after if each not in self._known_dependencies]:
            try:
                lookups.expand(self._tx, unchecked)
            except NotFound as error:
                raise unknown_in("after", unchecked, error) from None
            self._known_dependencies.update(unchecked)


def _candidate_platforms(candidates: Candidates) -> list[str]:
    """Return the platforms that could run the job, now or after a wait."""
    waiting = [
        platform
        for platform, objection in candidates.objections.items()
        if objection.code not in REFUSING_OBJECTIONS
    ]
    return sorted({*waiting, *(option.platform for option in candidates.options)})
