"""Taking jobs out of a platform's own queue: after `move_after`, or when it is drained."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from pcm.domain.billing.accounts import Demand
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fit import Request
from pcm.domain.quantities import format_duration
from pcm.domain.states import AttemptState
from pcm.services.placement import snapshot
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.store import jobs, sweeps, usage

_LOOK_AGAIN = timedelta(seconds=15)


def move(context: Context, job_ids: Sequence[str]) -> None:
    with changing(context) as changes:
        tx = changes.tx
        lifecycles = changes.open(job_ids)
        placement = snapshot.with_usage(tx, context.config, usage.active_usage(tx))
        documents = jobs.documents(tx, list(lifecycles))
        pairs = [(lifecycles[job_id].job, document) for job_id, document in documents.items()]
        sweep_ids = list({job.sweep_id for job, _ in pairs if job.sweep_id})
        paused = {each.id for each in sweeps.get(tx, sweep_ids).values() if each.paused}
        for lifecycle in (lifecycles[job_id] for job_id in lifecycles.keys() - documents.keys()):
            # No other platform could be sent it, so it keeps its place.
            for attempt in lifecycle.live():
                lifecycle.update(replace(attempt, move_at=None))
        for (job, _), request in zip(pairs, snapshot.requests(tx, pairs), strict=True):
            # After a restore, a job with an attempt may be saved, for want of its release's data.
            placeable = not job.saved and job.sweep_id not in paused
            for attempt in lifecycles[job.id].live():
                if not attempt.stopping:
                    _consider(lifecycles[job.id], attempt, request, placement, placeable=placeable)


def _consider(
    lifecycle: Lifecycle,
    attempt: AttemptRecord,
    request: Request,
    placement: Placement,
    *,
    placeable: bool,
) -> None:
    name, wait = attempt.platform, lifecycle.job.move_after
    cordon = placement.capacities[name].platform.cordon_at(lifecycle.now)
    if attempt.state is not AttemptState.PENDING or attempt.started_at:
        lifecycle.update(replace(attempt, move_at=None))
    elif cordon and cordon.drain:
        lifecycle.move(attempt, f"taken back from {name}, which is being drained")
    elif wait and attempt.move_at and attempt.move_at <= lifecycle.now:
        if placeable and _claim_room_elsewhere(attempt, request, placement):
            lifecycle.move(attempt, f"moved after {format_duration(wait)} in the queue of {name}")
        else:
            lifecycle.update(replace(attempt, move_at=lifecycle.now + min(wait, _LOOK_AGAIN)))


def _claim_room_elsewhere(attempt: AttemptRecord, request: Request, placement: Placement) -> bool:
    """A job gives up its place only if another platform could take it now."""
    for option in placement.candidates(request).options:
        if option.platform == attempt.platform or option.capacity.obstacle(
            attempt.kind, placement.now
        ):
            continue
        here = option.demand.use._replace(
            platform=attempt.platform, accelerator=attempt.spec.accelerator
        )
        held = Demand.on(here, attempt.spec, attempt.nodes, request.document.max_runtime)
        if placement.quota_checker.fits_instead_of(option.demand, held):
            option.capacity.admit(attempt.kind)
            return True
    return False
