"""Answers `plan` and `why`. Both run the scheduler and store none of its decisions."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from pcm.domain.duties import CONTROL, CONTROL_QUEUE
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import QUARANTINED, UNREADABLE_DOCUMENT, JobRecord
from pcm.domain.jobs.recovery import SUSPENDED_FOR_RECOVERY
from pcm.domain.placement import explanations
from pcm.domain.placement.candidates import REFUSING_OBJECTIONS
from pcm.domain.placement.decisions import Decision, Placement
from pcm.domain.placement.explanations import Assignment, Explanation, Plan
from pcm.domain.placement.queue_source import WaitingJob
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import JobState
from pcm.services.jobs import queue_standing
from pcm.services.jobs.admission import Admission
from pcm.services.placement import passes
from pcm.services.placement.stored_queue import DryRunJob
from pcm.services.shared import lookups, permissions, queries
from pcm.services.shared.context import Context
from pcm.services.transfers import snapshots
from pcm.store import dependencies, duties, queue, recovery
from pcm.store.database import Transaction

_TICK_OVERDUE = timedelta(seconds=15)
_MAX_IDS_SHOWN = 5


def plan(context: Context, document: JobSpec, steps: Collection[str] = ()) -> Plan:
    """Return where a job would run and what it could cost, if it were submitted now.

    For a step of a pipeline, `steps` has the names by which it may refer to the others.
    """
    (document,) = permissions.as_submitted(context, [document], steps)
    with context.db.read() as tx:
        admission = Admission(tx, context.config, [document], steps)
        placement, draft = admission.placement, admission.draft(document)
        job, candidates, decision = draft.job, draft.candidates, Decision()
        refusal = candidates.unschedulable_reason(REFUSING_OBJECTIONS)
        if draft.problem and not refusal:
            raise draft.problem
        # A plan needs no upload, but a snapshot that the document names must exist.
        needed = snapshots.Needed(tx, [document], lock=False)
        if document.snapshot and (problem := needed.problem(document)):
            raise problem
        if not refusal and recovery.underway(tx):
            decision = Decision(waiting=SUSPENDED_FOR_RECOVERY)
        elif not refusal:
            planned = DryRunJob(_as_last_in_queue(job), candidates.request)
            result = passes.dry_run(context, tx, planned.job, planned)
            found, decision = result.scheduler.outcome(planned.job)
            candidates = found or candidates
    platform_names = [
        name for name, capacity in placement.capacities.items() if not capacity.platform.retired
    ]

    placed = list(decision.placed.values())
    specs = {option.spec.id: option.spec for option in placed}
    wanted = document.resources
    worst_cases = [option.demand.worst_case for option in placed]
    cost_is_known = len(placed) == job.replicas and None not in worst_cases
    answer = Plan(
        platform=placed[0].platform if placed else None,
        spec=placed[0].spec if placed else None,
        unit_price=placed[0].spec.unit_price if placed else None,
        worst_case_cost=sum(filter(None, worst_cases), Decimal(0)) * (job.retries + 1)
        if cost_is_known
        else None,
        assignments=tuple(
            Assignment(
                platform=specs[spec_id].platform,
                spec=specs[spec_id],
                replicas=count,
                allocation=specs[spec_id].allocation(wanted.cpu, wanted.memory),
            )
            for spec_id, count in Counter(option.spec.id for option in placed).items()
        ),
        refused=refusal is not None,
        reason=refusal or decision.waiting or job.reason,
        objections=explanations.objections(candidates, decision, platform_names),
        warnings=draft.warnings,
    )
    return permissions.conceal_answer(context, answer)


def why(context: Context, job_id: str) -> Explanation:
    """Return why a job is in its state and, if it is queued, what each platform objects to."""
    permissions.require_jobs(context, Action.READ_JOBS, [job_id])
    return permissions.conceal_answer(context, _explain(context, job_id))


def _explain(context: Context, job_id: str) -> Explanation:
    with context.db.read() as tx:
        (record,) = lookups.require_jobs(tx, [job_id])
        (job,) = queries.view(context.config, tx, [record])
        answer = Explanation(
            job_id=job.id, state=job.state, reason=job.reason, prioritized=job.prioritized
        )
        if not job.state.final and recovery.underway(tx):
            return replace(answer, reason=SUSPENDED_FOR_RECOVERY)
        if waiting := queue.get(tx, job.id):
            answer = _why_unplaced(context, tx, waiting, answer)
        elif job.reason and job.reason.code is Code.DEPENDENCY:
            answer = replace(answer, reason=_dependency_reason(dependencies.of_job(tx, job.id)))
        stalled = _control_stalled(tx)

    code = answer.reason.code if answer.reason else None
    if stalled and not job.state.final and code in (None, Code.IN_LINE, Code.PLATFORM_QUEUE):
        return replace(answer, reason=stalled, expected_start=None)
    if code is None and job.state in (JobState.SUBMITTING, JobState.PENDING):
        attempt = next(each for each in job.attempts if each.state.value == job.state.value)
        if job.state is JobState.SUBMITTING:
            reason = Reason(Code.IN_LINE, f"it is about to be sent to {attempt.platform}")
        else:
            word = f", as {attempt.remote_state}" if attempt.remote_state else ""
            reason = Reason(Code.PLATFORM_QUEUE, f"it is in {attempt.platform}'s own queue{word}")
        return replace(answer, reason=reason)
    return answer


def _as_last_in_queue(job: JobRecord) -> WaitingJob:
    fields = {name: getattr(job, name) for name in WaitingJob._fields[1:-1]}
    return WaitingJob(seq=sys.maxsize, queued_at=job.created_at, **fields)


def _why_unplaced(
    context: Context, tx: Transaction, job: WaitingJob, answer: Explanation
) -> Explanation:
    if job.lane == queue.NO_LANE:
        return replace(answer, reason=Reason(Code.IN_LINE, "the next placing pass will look at it"))
    result = passes.dry_run(context, tx, job)
    schedule = result.schedule
    answer = replace(answer, position=queue.position(tx, job))
    if job.id in schedule.errors:
        return replace(answer, reason=QUARANTINED)
    candidates, decision = result.scheduler.outcome(job)
    if candidates is None:
        return replace(answer, reason=Reason(Code.UNPLACEABLE, UNREADABLE_DOCUMENT))
    if reason := candidates.unschedulable_reason():
        return replace(answer, reason=reason)
    if job.id in schedule.admitted and not decision.waiting:
        reason = Reason(Code.IN_LINE, "the next placing pass will admit it")
        turn = list(schedule.admitted).index(job.id) + 1
        return replace(answer, reason=reason, queue_position=turn, expected_start=tx.now)
    standing = queue_standing.of_job(tx, result, job, decision)
    return replace(
        answer,
        reason=decision.waiting or Reason(Code.IN_LINE, "other jobs are being placed first"),
        objections=explanations.objections(candidates, decision) if decision.waiting else (),
        queue_position=standing.queue_position,
        expected_start=standing.expected_start,
        reserved_in=_reserved_in(result.snapshot.placement, job.id),
    )


def _reserved_in(placement: Placement, job_id: str) -> str | None:
    if (reservation := placement.reservations.of_job(job_id)) is None:
        return None
    pools = placement.pools(*reservation.bottleneck.owner)
    return next((pool.describe() for pool in pools if pool.key == reservation.bottleneck), None)


def _dependency_reason(ids: Sequence[str]) -> Reason:
    more = f" and {len(ids) - _MAX_IDS_SHOWN} more" if len(ids) > _MAX_IDS_SHOWN else ""
    return Reason(Code.DEPENDENCY, f"it comes after {', '.join(ids[:_MAX_IDS_SHOWN])}{more}")


def _control_stalled(tx: Transaction) -> Reason | None:
    """Return a reason if the control queue has done nothing lately, not even a tick."""
    ticked_at = duties.last_done(tx).get(CONTROL)
    if ticked_at and tx.now - ticked_at < _TICK_OVERDUE:
        return None
    return Reason(
        Code.NO_WORKER, f"no worker serves the queue {CONTROL_QUEUE}, or beat is not running"
    )
