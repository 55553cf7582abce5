"""The client's methods for reading, waiting for and controlling jobs."""

from collections.abc import Callable, Iterable
from typing import Literal

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.errors import DatabaseUnavailable, InvalidInput, SchemaMismatch, WaitTimeout
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Job
from pcm.domain.names import is_group, not_a_group
from pcm.domain.placement.explanations import Explanation
from pcm.services.shared.waiting import poll_until


class Jobs(Connection):
    @operation("GET /v1/jobs/{id}", Action.READ_JOBS, only_reads=True)
    def get(self, job_id: str) -> Job:
        """Return a `Job` as it was last recorded. No platform is called.

        Raises `NotFound` if there is no such job. The id of a sweep or a pipeline names no job.
        """
        return services.queries.get_jobs(self._context, [arguments.job_id(job_id)])[0]

    def get_many(self, job_ids: Iterable[str]) -> list[Job]:
        """Return each `Job` in the order asked for.

        The id of a sweep or a pipeline stands for its jobs, and no job is then returned twice.

        Raises `NotFound` if an id names no job or sweep.
        """
        ids = arguments.job_ids(job_ids)
        jobs = {job.id: job for job in self._get_many(ids)}
        has_groups = any(map(is_group, ids))
        return [jobs[job_id] for job_id in (jobs if has_groups else ids)]

    @operation("POST /v1/job-lookups", Action.READ_JOBS)
    def _get_many(self, job_ids: Iterable[str]) -> list[Job]:
        """Return each of these jobs once, in order. A sweep or a pipeline stands for its jobs."""
        # With repeats, a small request could ask for a reply of any size.
        ids = list(dict.fromkeys(arguments.job_ids(job_ids)))
        return services.queries.get_jobs(self._context, ids, of_groups=True)

    def wait(
        self, job_id: str, timeout: float | None = None, until: Literal["ended", "ready"] = "ended"
    ) -> Job:
        """Wait for a job to end, and return its `Job` whether or not it succeeded.

        With `until="ready"`, the wait also ends once the job runs and, if it is a service or a
        notebook, has its endpoint. Once begun, the wait outlasts a restart of the database.

        Raises `NotFound` if there is no such job, and `WaitTimeout` after `timeout` seconds. The
        job goes on after a time-out.
        """
        job_id = not_a_group(arguments.job_id(job_id))
        return self.wait_many([job_id], timeout, until)[0]

    def wait_many(
        self,
        job_ids: Iterable[str],
        timeout: float | None = None,
        until: Literal["ended", "ready"] = "ended",
        *,
        watch: Callable[[list[Job]], None] | None = None,
    ) -> list[Job]:
        """Wait for all of these jobs as `wait` does, and return each `Job` once, in order.

        The id of a sweep or a pipeline stands for its jobs, including any that a retry adds during
        the wait. `watch` is called with all the jobs each time that they are read.

        Raises `NotFound` if an id names no job or sweep, and `WaitTimeout` after `timeout` seconds.
        """
        if until not in ("ended", "ready"):
            raise InvalidInput("until: expected ended or ready")
        given = arguments.job_ids(job_ids)
        jobs = {job.id: job for job in self.get_many(given)}

        def still_waiting() -> list[Job]:
            active = (job for job in jobs.values() if not job.state.final)
            return [job for job in active if not (until == "ready" and job.ready)]

        for _ in poll_until(arguments.seconds("timeout", timeout)):
            try:
                jobs |= {job.id: job for job in self.get_many(job.id for job in still_waiting())}
                # A retry may have replaced some of a group's jobs.
                if not still_waiting() and any(map(is_group, given)):
                    jobs = {job.id: job for job in self.get_many(given)}
            except DatabaseUnavailable as error:
                # The wait outlasts an outage, but an upgrade under this program will never pass.
                if isinstance(error, SchemaMismatch):
                    raise
            if watch:
                watch(list(jobs.values()))
            if not still_waiting():
                return list(jobs.values())
        job = still_waiting()[0]
        why = f" ({job.reason.message})" if job.reason else ""
        raise WaitTimeout(f"timed out: the job {job.id} is still {job.state}{why}")

    @operation("GET /v1/jobs/{id}/why", Action.READ_JOBS)
    def why(self, job_id: str) -> Explanation:
        """Return an `Explanation` of why a job waits or has ended, and what would change that.

        Raises `NotFound` if there is no such job.
        """
        return services.explaining.why(self._context, arguments.job_id(job_id))

    @operation("POST /v1/jobs/{id}/stop", Action.STOP_JOBS)
    def stop(self, job_id: str, *, by: str | None = None) -> Job:
        """Record a request to stop a job, and return its `Job` without waiting.

        A job that is with a platform is `stopping` until the platform confirms the end. A job that
        has ended stays as it is.

        Raises `NotFound` if there is no such job, and `Unexpected` if a fault in PCM kept the
        request from being stored.
        """
        services.control.stop(self._context, arguments.job_id(job_id), self._actor(by))
        return self.get(job_id)

    @operation("POST /v1/stops", Action.STOP_JOBS)
    def stop_many(self, job_ids: Iterable[str], *, by: str | None = None) -> list[Job]:
        """Record a request to stop these jobs as `stop` does, and return each `Job` once.

        The id of a sweep or a pipeline stands for its jobs.

        Raises `NotFound` if an id names no job or sweep, and then stops none. Raises `Unexpected`
        if the request could not be stored for some jobs; it names those, and the others are
        stopping.
        """
        return self.get_many(
            services.control.stop_all(self._context, arguments.job_ids(job_ids), self._actor(by))
        )

    @operation("POST /v1/jobs/{id}/restart", Action.RERUN_JOBS, once=True)
    def restart(
        self, job_id: str, *, key: str | None = None, resume: bool = False, by: str | None = None
    ) -> Job:
        """Submit a fresh copy of an ended job, and return the copy's `Job`.

        With `resume`, the copy starts from the job's checkpoint. Without it, the copy starts where
        the first job in the chain of restarts did.

        Without a `key`, an earlier copy that is still active is returned instead. With a `key`, the
        copy that was made under that key is returned instead, even after it has ended.

        Raises `NotFound` if there is no such job, and `KeyConflict` if the key names a job that is
        not a copy of this one. Raises `Refused` if the job has not ended, was imported, or has a
        stored document that cannot be read; if one of its dependencies can no longer succeed; or if
        a new `key` would give a sweep's point or a pipeline's step two active jobs. The copy is
        checked like any new job, so `Unplaceable` and `Refused` also arise as in `submit`.
        """
        given = arguments.job_id(job_id), arguments.optional_label("key", key)
        copy_id = services.restarting.restart(self._context, *given, self._actor(by), resume=resume)
        return self.get(copy_id)

    @operation("POST /v1/priorities", once=True)
    def prioritize(
        self,
        job_ids: Iterable[str],
        *,
        reason: str | None = None,
        undo: bool = False,
        by: str | None = None,
    ) -> list[Job]:
        """Put waiting jobs ahead of everyone's, and return each `Job` once.

        Quotas and platforms' limits still hold, and no running job is stopped. A sweep's id stands
        for its waiting jobs. `reason` goes to the audit trail, and is required unless `undo` gives
        the jobs their usual turn again.

        Raises `NotFound` if an id names no job or sweep, and `Refused` if one of the jobs is not
        waiting. No job is changed then.
        """
        if reason is None and not undo:
            raise InvalidInput(
                "reason: is required; say why these jobs go ahead of everyone's", field="reason"
            )
        ids, why = arguments.job_ids(job_ids), arguments.optional_label("reason", reason)
        return self.get_many(
            services.prioritizing.prioritize(self._context, ids, self._actor(by), why, undo=undo)
        )

    @operation("POST /v1/jobs/{id}/abandon", once=True)
    def abandon(self, job_id: str, *, reason: str | None = None, by: str | None = None) -> Job:
        """Fail a job without waiting for its platform, and return its `Job`.

        This is for a platform that is gone for good. An attempt that was sent is recorded as
        `lost`, because nobody saw it end.

        Raises `NotFound` if there is no such job, and `Refused` if it has ended already.
        """
        why = arguments.optional_label("reason", reason)
        services.control.abandon(self._context, arguments.job_id(job_id), self._actor(by), why)
        return self.get(job_id)

    @operation("POST /v1/jobs/{id}/refresh", Action.REFRESH_JOBS)
    def refresh(self, job_id: str, timeout: float = 10) -> Job:
        """Have a worker ask the platform for a job's status now, and return the `Job`.

        If the answer does not come within `timeout` seconds, the job is returned as it was last
        recorded.

        Raises `NotFound` if there is no such job.
        """
        given = arguments.job_id(job_id), arguments.seconds("timeout", timeout)
        return self._wait_for(services.control.refresh(self._context, *given))
