"""Takes jobs back from a platform's own queue, after `move_after` or when it is drained."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from pcm.domain.billing.accounts import Demand
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.placement.consumption import owners_of
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fairness import Claimant, Payer
from pcm.domain.placement.fit import Request
from pcm.domain.quantities import format_duration
from pcm.domain.states import AttemptState
from pcm.services.placement.snapshot import Snapshot
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.store import jobs, sweeps

_RETRY_MOVE_AFTER = timedelta(seconds=15)


def move(context: Context, job_ids: Sequence[str]) -> None:
    with changing(context) as changes:
        tx = changes.tx
        lifecycles = changes.open(job_ids)
        snapshot = Snapshot.read(tx, context.config)
        jobs_here = [lifecycle.job for lifecycle in lifecycles.values()]
        snapshot.measure({owner for job in jobs_here for owner in owners_of(job.user, job.org)})
        placement = snapshot.placement
        documents = jobs.documents(tx, list(lifecycles))
        pairs = [(lifecycles[job_id].job, document) for job_id, document in documents.items()]
        sweep_ids = list({job.sweep_id for job, _ in pairs if job.sweep_id})
        paused = {each.id for each in sweeps.get(tx, sweep_ids).values() if each.paused}
        for lifecycle in (lifecycles[job_id] for job_id in lifecycles.keys() - documents.keys()):
            # Its document cannot be read, so it could not be sent elsewhere and stays where it is.
            for attempt in lifecycle.live():
                lifecycle.update(replace(attempt, move_at=None))
        for (job, _), request in zip(pairs, snapshot.requests(pairs), strict=True):
            # After a restore, a job can have an attempt and yet be saved, if its release was lost.
            placeable = not job.saved and job.sweep_id not in paused
            for attempt in lifecycles[job.id].live():
                if not attempt.stopping:
                    _move_if_due(
                        lifecycles[job.id], attempt, request, placement, placeable=placeable
                    )


def _move_if_due(
    lifecycle: Lifecycle,
    attempt: AttemptRecord,
    request: Request,
    placement: Placement,
    *,
    placeable: bool,
) -> None:
    name, move_after = attempt.platform, lifecycle.job.move_after
    cordon = placement.capacities[name].platform.cordon_at(lifecycle.now)
    if attempt.state is not AttemptState.PENDING or attempt.started_at:
        lifecycle.update(replace(attempt, move_at=None))
    elif cordon and cordon.drain:
        lifecycle.move(attempt, f"taken back from {name}, which is being drained")
    elif move_after and attempt.move_at and attempt.move_at <= lifecycle.now:
        if placeable and _reserve_elsewhere(attempt, request, placement):
            lifecycle.move(
                attempt, f"moved after {format_duration(move_after)} in the queue of {name}"
            )
        else:
            lifecycle.update(
                replace(attempt, move_at=lifecycle.now + min(move_after, _RETRY_MOVE_AFTER))
            )


def _reserve_elsewhere(attempt: AttemptRecord, request: Request, placement: Placement) -> bool:
    """Return whether another platform could take the job now, and if so count it there.

    A job gives up its place in a platform's queue only when this is true.
    """
    payer, document = Payer(request.org, request.user), request.document
    job = Claimant(attempt.job_id, 0, payer, 0, False, placement.now, document.max_runtime)
    for option in placement.candidates(request).options:
        if option.platform == attempt.platform:
            continue
        if placement.platform_obstacle(option, job):
            continue
        current_use = option.demand.use._replace(
            platform=attempt.platform, accelerator=attempt.spec.accelerator
        )
        current_demand = Demand.for_spec(
            current_use, attempt.spec, attempt.nodes, request.document.max_runtime
        )
        if placement.quota_checker.fits_instead_of(option.demand, current_demand):
            option.capacity.count_active(option.consumption)
            placement.reservations.admit(option.consumption, document.max_runtime)
            return True
    return False
