"""Submitting, following and stopping jobs."""

import builtins
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal

from pcm import arguments
from pcm.client.connection import Connection, actor, current_folder
from pcm.domain.errors import DatabaseUnavailable, InvalidInput, WaitTimeout
from pcm.domain.events import Event
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.log_text import Log
from pcm.domain.jobs.release import Release
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.jobs.views import Job
from pcm.domain.names import SWEEP_PREFIX
from pcm.domain.placement.explanations import Explanation, Plan
from pcm.domain.states import JobState
from pcm.services.jobs import (
    admission,
    control,
    explaining,
    intake,
    log_reading,
    releasing,
    restarting,
)
from pcm.services.notifications import feed
from pcm.services.shared import lookups, queries
from pcm.services.shared.waiting import poll_until

Document = JobSpec | Mapping[str, Any]


class Jobs(Connection):
    def submit(self, document: Document) -> Job:
        """Accept a job. It is durable on return, whether or not the broker is up."""
        return self.submit_many([document])[0]

    def submit_many(self, documents: Iterable[Document]) -> builtins.list[Job]:
        """Accept all of these jobs, or none of them."""
        given, checked, folder = list(documents), [], current_folder()
        for number, each in enumerate(given, 1):
            try:
                checked.append(_checked(each, folder))
            except InvalidInput as error:
                raise intake.numbered(error, number, len(given)) from None
        return intake.accept(self._context, checked)

    def get(self, job_id: str) -> Job:
        return queries.get_jobs(self._context, [arguments.job_id(job_id)])[0]

    def get_many(self, job_ids: Iterable[str]) -> builtins.list[Job]:
        """In the order asked for. A sweep's id stands for its jobs."""
        return queries.get_jobs(self._context, arguments.job_ids(job_ids), of_sweeps=True)

    def list(
        self,
        *,
        state: str | Iterable[str] | None = None,
        user: str | None = None,
        platform: str | None = None,
        limit: int | None = 100,
    ) -> builtins.list[Job]:
        """The newest jobs first. `platform` selects those with an attempt there."""
        states = [state] if isinstance(state, str) else state or ()
        return queries.list_jobs(
            self._context,
            states=[arguments.member("state", each, JobState) for each in states],
            user=arguments.optional_label("user", user),
            platform=platform,
            limit=None if limit is None else arguments.count("limit", limit),
        )

    def wait(
        self, job_id: str, timeout: float | None = None, until: Literal["ended", "ready"] = "ended"
    ) -> Job:
        """Wait for the job to end or, with `until="ready"`, to have its endpoint."""
        one = lookups.not_a_sweep(arguments.job_id(job_id))
        return self.wait_many([one], timeout, until)[0]

    def wait_many(
        self,
        job_ids: Iterable[str],
        timeout: float | None = None,
        until: Literal["ended", "ready"] = "ended",
        *,
        watch: Callable[[builtins.list[Job]], None] | None = None,
    ) -> builtins.list[Job]:
        """Raises `WaitTimeout` after `timeout` seconds. It outlasts a restart of the database.

        `watch` is given the jobs each time that they are read.
        """
        if until not in ("ended", "ready"):
            raise InvalidInput("until: expected ended or ready")
        given = arguments.job_ids(job_ids)
        jobs = {job.id: job for job in self.get_many(given)}

        def awaited() -> builtins.list[Job]:
            active = (job for job in jobs.values() if not job.state.final)
            return [job for job in active if not (until == "ready" and job.ready)]

        for _ in poll_until(arguments.seconds("timeout", timeout)):
            with suppress(DatabaseUnavailable):
                jobs |= {job.id: job for job in self.get_many(job.id for job in awaited())}
                # A retry may have replaced some of a sweep's jobs.
                if not awaited() and any(each.startswith(SWEEP_PREFIX) for each in given):
                    jobs = {job.id: job for job in self.get_many(given)}
            if watch:
                watch(builtins.list(jobs.values()))
            if not awaited():
                return builtins.list(jobs.values())
        job = awaited()[0]
        why = f" ({job.reason.message})" if job.reason else ""
        raise WaitTimeout(f"timed out: the job {job.id} is still {job.state}{why}")

    def release(self, job_id: str, data: Release | Mapping[str, Any] | None = None) -> Job:
        """Run a saved job, with a data service's results. Repeating a release does nothing."""
        release = data if isinstance(data, Release) else Release.read(data)
        releasing.release(self._context, arguments.job_id(job_id), release)
        return self.get(job_id)

    def plan(self, document: Document) -> Plan:
        """Where a job would run now and at what price. Nothing is stored."""
        return explaining.plan(self._context, _checked(document, current_folder()))

    def why(self, job_id: str) -> Explanation:
        return explaining.why(self._context, arguments.job_id(job_id))

    def stop(self, job_id: str, *, by: str | None = None) -> Job:
        """Ask for a stop. The job is `stopping` until its platform confirms."""
        control.stop(self._context, arguments.job_id(job_id), actor(by))
        return self.get(job_id)

    def stop_many(self, job_ids: Iterable[str], *, by: str | None = None) -> builtins.list[Job]:
        return self.get_many(control.stop_all(self._context, arguments.job_ids(job_ids), actor(by)))

    def restart(self, job_id: str, *, key: str | None = None, by: str | None = None) -> Job:
        """Submit a fresh copy of an ended job. While a copy is active, that one is returned.

        With a `key`, the copy made under that key is returned instead, even after it has ended.
        """
        given = arguments.job_id(job_id), arguments.optional_label("key", key)
        return self.get(restarting.restart(self._context, *given, actor(by)))

    def abandon(self, job_id: str, *, reason: str | None = None, by: str | None = None) -> Job:
        """Fail a job without its platform's word. For a platform that is gone for good."""
        why = arguments.optional_label("reason", reason)
        control.abandon(self._context, arguments.job_id(job_id), actor(by), why)
        return self.get(job_id)

    def refresh(self, job_id: str, timeout: float = 10) -> Job:
        """Poll the job now, and return it once that is done or `timeout` has passed."""
        return control.refresh(
            self._context, arguments.job_id(job_id), arguments.seconds("timeout", timeout)
        )

    def logs(self, job_id: str, offset: int = 0, *, replica: int = 0, timeout: float = 10) -> Log:
        """Up to 1 MiB of a replica's log from a byte offset. Go on from the answer's `offset`."""
        return log_reading.read(
            self._context,
            arguments.job_id(job_id),
            arguments.count("replica", replica),
            arguments.count("offset", offset),
            arguments.seconds("timeout", timeout),
        )

    def events(
        self, job_id: str | None = None, *, after: int | None = None, limit: int | None = None
    ) -> builtins.list[Event]:
        """The last `limit` events of a job, a sweep or everything, the oldest first.

        With `after`, the first `limit` past that cursor: 0, and then the last id returned.
        Read that way, no event is ever skipped.
        """
        job_id = None if job_id is None else arguments.job_id(job_id)
        limit = None if limit is None else arguments.count("limit", limit)
        if after is None:
            return queries.list_events(self._context, job_id, limit)
        return feed.read(self._context, arguments.count("after", after), job_id, limit)


def _checked(document: Document, folder: str | None) -> JobSpec:
    fields = document.to_json() if isinstance(document, SweepSpec) else document
    spec = fields if isinstance(fields, JobSpec) else JobSpec.from_mapping(fields)
    admission.owner(spec)
    return spec.with_defaults(folder=folder)
