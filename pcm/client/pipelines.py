"""The client's methods for pipelines.

`get_many`, `wait_many`, `stop_many` and `events` take a pipeline's id too.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from pcm import arguments
from pcm.client.connection import collect, current_folder, services
from pcm.client.operations import operation
from pcm.client.snapshots import Outgoing, Snapshots
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.pipelines import Pipeline, PipelinePlan
from pcm.domain.paging import DEFAULT_PAGE_SIZE, Page


class Pipelines(Snapshots):
    def submit_pipeline(self, document: PipelineSpec | Mapping[str, Any]) -> Pipeline:
        """Accept a job for each of the document's `steps`, or none, and return the `Pipeline`.

        If the user has sent the same document under the same `key` before, the first pipeline is
        returned, with `repeated` set. The pipeline's `warnings` are those of all its steps. A
        `workdir` that several steps share is read and uploaded once.

        Raises `InvalidInput` if the document is malformed, and `KeyConflict` if its key names a
        different pipeline. Raises `Unplaceable` and `Refused` as `submit` does, and names the step.
        """
        spec, steps = self._outgoing_pipeline(document)
        pipeline = self._submit_pipeline(spec, spec.folder)
        return pipeline.with_warnings(
            {each.name: steps[each.name].warnings(each.warnings) for each in pipeline.steps}
        )

    def plan_pipeline(self, document: PipelineSpec | Mapping[str, Any]) -> PipelinePlan:
        """Return a `PipelinePlan`, which has a `Plan` for each step. Nothing is stored.

        Raises `InvalidInput`, `Unplaceable` and `Refused` as `plan` does, and names the step.
        """
        spec, steps = self._outgoing_pipeline(document, upload=False)
        plans = self._plan_pipeline(spec, spec.folder).steps
        return PipelinePlan(steps={k: steps[k].with_warnings(plan) for k, plan in plans.items()})

    def pipelines(
        self, *, user: str | None = None, name: str | None = None, limit: int | None = 100
    ) -> list[Pipeline]:
        """Return a `Pipeline` for each of the newest `limit` that match, the newest first.

        Raises only the errors that every method can.
        """
        return collect(partial(self._pipelines, user, name), limit)

    @operation("GET /v1/pipelines/{id}", Action.READ_JOBS)
    def get_pipeline(self, pipeline_id: str) -> Pipeline:
        """Return a `Pipeline`, with each step's latest job and its state.

        Raises `NotFound` if there is no such pipeline.
        """
        return services.pipelines.get(self._context, arguments.job_id(pipeline_id))

    @operation("POST /v1/pipelines/{id}/retry", Action.RERUN_JOBS, once=True)
    def retry_pipeline(
        self, pipeline_id: str, *, resume: bool = False, by: str | None = None
    ) -> Pipeline:
        """Restart every step that failed or was stopped, or none, and return the `Pipeline`.

        Steps that succeeded are not run again. With `resume`, a step that ran starts from its
        checkpoint.

        Raises `NotFound` if there is no such pipeline, and `Refused` while a step is stopping. The
        new jobs are checked like any others, so `Unplaceable` and `Refused` also arise as in
        `restart`.
        """
        given = arguments.job_id(pipeline_id), self._actor(by)
        return services.pipeline_retries.retry(self._context, *given, resume=resume)

    @operation("POST /v1/pipelines", Action.SUBMIT_JOBS, body="document", creates=True, once=True)
    def _submit_pipeline(self, document: PipelineSpec, folder: str | None = None) -> Pipeline:
        """Accept a job for each of the document's `steps`, or none.

        The status is 200 if the document's `key` returns an earlier pipeline.
        `folder` is as for a job.
        """
        spec = document.with_defaults(folder=arguments.folder(folder))
        return services.pipelines.submit(self._context, spec)

    @operation("POST /v1/pipelines/plans", Action.SUBMIT_JOBS, body="document")
    def _plan_pipeline(self, document: PipelineSpec, folder: str | None = None) -> PipelinePlan:
        """Return where each step would run now, and at what price. Nothing is stored."""
        spec = document.with_defaults(folder=arguments.folder(folder))
        return services.pipelines.plan(self._context, spec)

    @operation("GET /v1/pipelines", Action.READ_JOBS)
    def _pipelines(
        self,
        user: str | None = None,
        name: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
    ) -> Page[Pipeline]:
        """Return the pipelines that the caller may read, the newest first."""
        wanted = arguments.optional_label("user", user), arguments.optional_label("name", name)
        paging = arguments.page_size(limit), arguments.optional_id("cursor", cursor)
        return services.pipelines.list_pipelines(self._context, *wanted, *paging)

    def _outgoing_pipeline(
        self, document: PipelineSpec | Mapping[str, Any], *, upload: bool = True
    ) -> tuple[PipelineSpec, dict[str, Outgoing[JobSpec]]]:
        """Return the pipeline with its snapshots, and what `_with_snapshots` says of each step."""
        if not isinstance(document, PipelineSpec):
            document = PipelineSpec.from_mapping(document)
        spec = document.with_defaults(folder=current_folder())
        outgoing = self._with_snapshots(list(spec.steps.values()), upload=upload)
        steps = dict(zip(spec.steps, outgoing, strict=True))
        return replace(spec, steps={name: each.document for name, each in steps.items()}), steps
