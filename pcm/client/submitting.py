"""The client's methods for planning, submitting and releasing jobs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

from pcm import arguments
from pcm.client.connection import current_folder, services
from pcm.client.operations import operation
from pcm.client.snapshots import Snapshots
from pcm.domain.errors import (
    InvalidInput,
    TooLarge,
    with_job_number,
)
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec, owner
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.release import Release
from pcm.domain.jobs.sweeps import MAX_JOBS, SweepSpec
from pcm.domain.jobs.views import Job
from pcm.domain.json_types import JsonRecord
from pcm.domain.placement.explanations import Plan

Document = JobSpec | Mapping[str, Any]

_NO_DATA = Release()


@dataclass(frozen=True)
class JobBatch(JsonRecord):
    """The jobs that were submitted together, in the order of their documents."""

    items: list[Job]
    repeated: list[int]
    """The positions, from 0, of the documents whose keys returned earlier jobs."""


class Submitting(Snapshots):
    def submit(self, document: Document) -> Job:
        """Accept a job, and return its `Job`.

        The job is stored when this returns, whether or not the broker is up. If the user has sent
        the same document under the same `key` before, the first job is returned, with `repeated`
        set, and nothing new is stored. The document must name its `user`, except that on a server
        it defaults to the caller. The job's `warnings` say what is valid but probably not meant.

        Raises `InvalidInput` if the document is malformed or is a sweep or a pipeline,
        `KeyConflict` if its key names a different job, and `Unplaceable` if no platform could ever
        run it for this user.
        Raises `Refused` if `after`, `inputs` or `resume` names an unknown job, if the files that it
        asks of those jobs cannot be had, if the user is not a member of `org`, or if the job must
        have an `org` and has none.

        A `workdir` is uploaded first, unless the document has its `snapshot`. That raises
        `TooLarge` past the `snapshot_limits`, and `StorageUnavailable` if it cannot be stored.
        """
        (job,) = self._with_snapshots([self._job_spec(document)])
        return job.with_warnings(self._submit(job.document, job.document.folder))

    def submit_many(self, documents: Iterable[Document]) -> list[Job]:
        """Accept all of these jobs or none of them, and return each `Job` in the order given.

        Raises what `submit` raises: `InvalidInput`, `KeyConflict`, `Unplaceable` or `Refused`.
        Except for errors in `after`, the message says which of several documents is at fault.
        A server raises `TooLarge` for more than 10,000 documents.
        """
        outgoing = self._with_snapshots(_each_of(list(documents), self._job_spec))
        specs = [each.document for each in outgoing]
        batch = self._submit_many(specs, [spec.folder for spec in specs])
        repeated = set(batch.repeated)
        return [
            outgoing[index].with_warnings(replace(job, repeated=True) if index in repeated else job)
            for index, job in enumerate(batch.items)
        ]

    def release(self, job_id: str, data: Release | Mapping[str, Any] | None = None) -> Job:
        """Let a saved job run, and return its `Job`.

        `data` is a data service's report of where it has put the job's inputs. Repeating the same
        release changes nothing.

        Raises `NotFound` if there is no such job, `InvalidInput` if `data` is malformed, `Refused`
        if the job is not saved or its stored document cannot be read, and `Unplaceable` if no
        platform could run the job with this data. A saved job stays saved after any of these.
        """
        release = data if isinstance(data, Release) else Release.read(data)
        return self._release(job_id, release)

    def plan(self, document: Document) -> Plan:
        """Return a `Plan`: where a job would run now, and at what price. Nothing is stored.

        A job that none of its platforms could run is not an error: its plan has `refused` set, and
        gives the `reason`.

        Raises `InvalidInput` if the document is malformed, and `Unplaceable` if it chooses a
        platform that does not exist. Raises `Refused` as `submit` does for `after` and `org`.
        """
        (job,) = self._with_snapshots([self._job_spec(document)], upload=False)
        return job.with_warnings(self._plan(job.document, job.document.folder))

    @operation("POST /v1/jobs", Action.SUBMIT_JOBS, body="document", creates=True, once=True)
    def _submit(self, document: JobSpec, folder: str | None = None) -> Job:
        """Accept a job. The body is the job document, whose `user` defaults to the caller.

        The status is 200 if the document's `key` returns an earlier job. `folder` is the absolute
        path on a cluster's shared file system from which the job's relative paths start.
        """
        return services.intake.accept(self._context, [_in_folder(document, folder)])[0]

    @operation("POST /v1/job-batches", Action.SUBMIT_JOBS, once=True)
    def _submit_many(
        self, documents: Sequence[Document], folders: Sequence[str | None] = ()
    ) -> JobBatch:
        """Accept all of these jobs or none of them. `folders` gives each one's `folder`."""
        # The server stores a batch in one transaction, for which other callers may have to wait.
        if len(documents) > MAX_JOBS and not self._context.principal.direct:
            raise TooLarge(
                f"documents: a server takes at most {MAX_JOBS:,} at once; send several batches",
                field="documents",
            )
        if len(folders) not in (0, len(documents)):
            raise InvalidInput("folders: expected one for each document", field="folders")
        specs = _each_of(documents, _parsed)
        jobs = services.intake.accept(
            self._context, [_in_folder(*each) for each in zip_longest(specs, folders)]
        )
        return JobBatch(jobs, [index for index, job in enumerate(jobs) if job.repeated])

    @operation("POST /v1/jobs/{id}/release", Action.RERUN_JOBS, body="data")
    def _release(self, job_id: str, data: Release = _NO_DATA) -> Job:
        """Let a saved job run. The body, if any, is a data service's report on the job's inputs."""
        job_id = arguments.job_id(job_id)
        services.releasing.release(self._context, job_id, data)
        return services.queries.get_jobs(self._context, [job_id])[0]

    @operation("POST /v1/plans", Action.SUBMIT_JOBS, body="document")
    def _plan(self, document: JobSpec, folder: str | None = None) -> Plan:
        """Return where a job would run now, and at what price. Nothing is stored."""
        return services.explaining.plan(self._context, _in_folder(document, folder))

    def _job_spec(self, document: Document) -> JobSpec:
        """Check a document. Its relative paths start from its file's folder, or the current one."""
        spec = _parsed(document)
        if self._remote is None:
            owner(spec)
        return spec.with_defaults(folder=current_folder())


def _parsed(document: Document) -> JobSpec:
    # A sweep or a pipeline is read again as a plain job, which refuses it with advice.
    fields = document.to_json() if isinstance(document, SweepSpec | PipelineSpec) else document
    return fields if isinstance(fields, JobSpec) else JobSpec.from_mapping(fields)


def _in_folder(spec: JobSpec, folder: str | None) -> JobSpec:
    return spec if spec.folder == folder else spec.with_defaults(folder=arguments.folder(folder))


def _each_of(documents: Sequence[Document], check: Callable[[Document], JobSpec]) -> list[JobSpec]:
    """Check each document. An error says which of several is at fault."""
    specs = []
    for number, document in enumerate(documents, 1):
        try:
            specs.append(check(document))
        except InvalidInput as error:
            raise with_job_number(error, number, len(documents)) from None
    return specs
