"""Plans and prices a job, a sweep or a pipeline. Nothing is stored."""

from collections.abc import Collection, Mapping

from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.placement.explanations import Plan
from pcm.domain.placement.preview import Preview, PricedPlan
from pcm.domain.schedules.documents import Runnable
from pcm.services.jobs import explaining, intake, pipelines
from pcm.services.jobs.admission import Admission
from pcm.services.shared import permissions
from pcm.services.shared.context import Context

# Stands for the id of a sweep that is only planned.
_NO_SWEEP_YET = "unsubmitted"


def preview(context: Context, document: Runnable) -> Preview:
    """Return the plan of each different job in the document. Raise as `explaining.plan` does."""
    context.require(Action.SUBMIT_JOBS)
    if isinstance(document, PipelineSpec):
        planned = pipelines.plan(context, document)
        steps = pipelines.as_submitted(context, document).steps
        parts = _priced(context, steps, planned.steps, steps)
        return Preview(parts=parts, warnings=planned.warnings)
    (document,) = permissions.as_submitted(context, [document])
    points = document.points() if isinstance(document, SweepSpec) else []
    job = points[0] if points else document
    plan = explaining.plan(context, job)
    warnings = plan.warnings
    if points:
        with context.db.read() as tx:
            warnings = intake.warnings_of(tx, context.config, points, _NO_SWEEP_YET)
    parts = _priced(context, {"": job}, {"": plan})
    return Preview(parts=parts, points=len(points) or None, warnings=warnings)


def _priced(
    context: Context,
    jobs: Mapping[str, JobSpec],
    plans: Mapping[str, Plan],
    steps: Collection[str] = (),
) -> dict[str, PricedPlan]:
    with context.db.read() as tx:
        admission = Admission(tx, context.config, list(jobs.values()), steps)
        return {
            name: PricedPlan.of(job, plans[name], admission.draft(job).candidates.options)
            for name, job in jobs.items()
        }
