"""Releases a saved job (one submitted with `hold: true`) so that it can run."""

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Refused
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT
from pcm.domain.jobs.release import Release
from pcm.domain.placement import fit, shapes
from pcm.services.jobs import admission
from pcm.services.placement.snapshot import Snapshot
from pcm.services.shared import lookups, permissions
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.store import jobs


def release(context: Context, job_id: str, data: Release) -> None:
    """Write the release's data into the job's document, and let the job run.

    Repeating the same release does nothing. If the release is refused, the job stays saved.
    """
    permissions.require_jobs(context, Action.RERUN_JOBS, [job_id])
    with changing(context) as changes:
        tx = changes.tx
        lookups.require_jobs(tx, [job_id])
        lifecycle = changes.open([job_id])[job_id]
        job = lifecycle.job
        if job.release == data.digest():
            return
        if not job.saved or job.halt or job.state.final:
            raise Refused(f"the job {job_id} is {job.state}, not saved")
        if job.org is None and admission.requires_org(tx, context.config):
            cause = "no organisation pays for it, and require_org is set"
            raise Refused(f"the job {job_id} stays saved: {cause}; submit it again with an org")
        saved = jobs.documents(tx, [job_id]).get(job_id)
        if saved is None:
            raise Refused(f"the job {job_id} stays saved: {UNREADABLE_DOCUMENT}")
        if data.data_types:
            permissions.require_secrets(context, saved, "give the data of a job")

        snapshot = Snapshot.read(tx, context.config)
        placement = snapshot.placement
        cluster_ids = {
            name: capacity.platform.cluster_id
            for name, capacity in placement.capacities.items()
            if fit.is_candidate(saved, capacity.platform)
        }
        document = data.apply(job_id, permissions.as_rerun(context, saved), cluster_ids)
        (request,) = snapshot.requests([(job, document)])
        candidates = placement.candidates(request)
        if problem := admission.unplaceable(candidates, placement):
            raise problem.prefixed(f"the job {job_id} stays saved")
        jobs.rewrite(tx, job_id, document)
        permissions.audit_jobs(context, tx, "release", [job])
        shape = shapes.shape_of(document, job.org, job.sweep_id)
        lane = shapes.lane_of(document, job.org, job.sweep_id, candidates.objections)
        lifecycle.release(data.digest(), shape, shapes.with_precedence(lane, job.prioritized))
        changes.wake_ups.add(WakeUp(Duty.PLACE))
