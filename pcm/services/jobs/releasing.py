"""Running a saved job."""

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Refused, Unplaceable
from pcm.domain.jobs.records import UNREADABLE
from pcm.domain.jobs.release import Release
from pcm.domain.placement import fit
from pcm.services.changes import changing
from pcm.services.context import Context
from pcm.services.jobs import lookups, vetting
from pcm.services.placement import venues
from pcm.store import jobs


def release(context: Context, job_id: str, data: Release) -> None:
    """The same release again does nothing. A refused one leaves the job saved."""
    with changing(context) as changes:
        tx = changes.tx
        lookups.require_jobs(tx, [job_id])
        life = changes.open([job_id])[job_id]
        job = life.job
        if job.release == data.digest():
            return
        if not job.saved or job.halt or job.state.final:
            raise Refused(f"the job {job_id} is {job.state}, not saved")
        saved = jobs.documents(tx, [job_id]).get(job_id)
        if saved is None:
            raise Refused(f"the job {job_id} stays saved: {UNREADABLE}")

        placement = venues.at_rest(tx, context.config)
        cluster_ids = {
            name: venue.platform.cluster_id
            for name, venue in placement.venues.items()
            if fit.is_candidate(saved, venue.platform)
        }
        document = data.apply(job_id, saved, cluster_ids)
        (request,) = venues.requests(tx, [(job, document)])
        if problem := vetting.unplaceable(placement.prospects(request), placement):
            raise Unplaceable(f"the job {job_id} stays saved: {problem}")
        jobs.rewrite(tx, job_id, document)
        life.release(data.digest(), fit.shape_of(document, job.org, job.sweep_id))
        changes.wake_ups.add(WakeUp(Duty.PLACE))
