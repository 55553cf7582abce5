"""Checks, submits and follows the runs of a schedule, whichever type of document it has."""

from pcm.domain.fast_records import copy_with
from pcm.domain.identity.principal import DIRECT, Credential, Principal, Role
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.pipelines import Pipeline
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.jobs.views import Job, Sweep
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.names import is_group
from pcm.domain.schedules.documents import Runnable, jobs_of
from pcm.domain.schedules.records import Rights
from pcm.domain.states import JobState
from pcm.services.identity import authentication
from pcm.services.jobs import intake, pipelines, sweeps
from pcm.services.jobs.admission import Admission
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.store import groups, jobs, restarts, users
from pcm.store.database import JoinedDatabase, Transaction

# Stands for the id of a sweep that is only checked.
_NO_SWEEP_YET = "unsubmitted"


def is_disabled(tx: Transaction, user: str) -> bool:
    registered = users.named_like(tx, user)
    return registered is not None and registered.disabled


def as_owner(context: Context, tx: Transaction, user: str, rights: Rights) -> Context:
    """Return a context with a schedule's rights, which uses this transaction and wakes nobody."""
    joined = copy_with(context, db=JoinedDatabase(context.db, tx), broker=None)
    match rights:
        case Rights.DIRECT:
            principal = DIRECT
        case Rights.PLAIN_USER:
            principal = Principal(name=user, role=Role.USER)
        case Rights.OWNER:
            # PCM vouches for the name as a trusted proxy would, so no token has to stay valid.
            principal = authentication.authenticate(joined, Credential(proxy_user=user))
    return copy_with(joined, principal=principal)


def as_submitted(context: Context, document: Runnable) -> Runnable:
    """Do what `permissions.as_submitted` does for a job."""
    if isinstance(document, PipelineSpec):
        return pipelines.as_submitted(context, document)
    return permissions.as_submitted(context, [document])[0]


def check(context: Context, tx: Transaction, document: Runnable) -> tuple[JobWarning, ...]:
    """Raise what submitting the document now would raise, or else return its warnings."""
    document = as_submitted(context, document)
    if isinstance(document, PipelineSpec):
        return pipelines.check(tx, context.config, document)
    its_jobs = jobs_of(document)
    admission = Admission(tx, context.config, its_jobs)
    sweep_id = _NO_SWEEP_YET if isinstance(document, SweepSpec) else None
    drafts = [admission.draft(each, sweep_id) for each in its_jobs]
    if problem := next((each.problem for each in drafts if each.problem), None):
        raise problem
    return tuple(dict.fromkeys(warning for each in drafts for warning in each.warnings))


def submit(context: Context, document: Runnable) -> Job | Sweep | Pipeline:
    if isinstance(document, PipelineSpec):
        return pipelines.submit(context, document)
    if isinstance(document, SweepSpec):
        return sweeps.submit(context, document)
    return intake.accept(context, [document])[0]


def latest_jobs(tx: Transaction, run: str | None) -> dict[str, JobState]:
    """Return the state of each job of a run, with restarted copies in place of ended jobs."""
    if run is None:
        return {}
    if is_group(run):
        return groups.latest_jobs(tx, run)
    ids = [run, *restarts.copies(tx, run)]
    return {x.id: x.state for x in jobs.get(tx, ids) if x.id == ids[-1] or not x.state.final}
