"""The client's methods for submitting, following and stopping jobs."""

import builtins
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from pcm import arguments
from pcm.client.connection import Connection, actor, current_folder
from pcm.domain.errors import DatabaseUnavailable, InvalidInput, SchemaMismatch, WaitTimeout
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
    prioritizing,
    releasing,
    restarting,
)
from pcm.services.notifications import feed
from pcm.services.shared import lookups, queries
from pcm.services.shared.waiting import poll_until

Document = JobSpec | Mapping[str, Any]


class Jobs(Connection):
    def submit(self, document: Document) -> Job:
        """Accept a job, and return its `Job`.

        The job is stored when this returns, whether or not the broker is up. If the user has sent
        the same document under the same `key` before, the first job is returned, with `repeated`
        set, and nothing new is stored. The document must name its `user`. The job's `warnings` say
        what is valid but probably not meant.

        Raises `InvalidInput` if the document is malformed or is a sweep, `KeyConflict` if its key
        names a different job, and `Unplaceable` if no platform could ever run it for this user.
        Raises `Refused` if `after` names an unknown job, if the user is not a member of `org`, or
        if the job must have an `org` and has none.
        """
        return self.submit_many([document])[0]

    def submit_many(self, documents: Iterable[Document]) -> builtins.list[Job]:
        """Accept all of these jobs or none of them, and return each `Job` in the order given.

        Raises what `submit` raises: `InvalidInput`, `KeyConflict`, `Unplaceable` or `Refused`.
        Except for errors in `after`, the message says which of several documents is at fault.
        """
        given, checked, folder = list(documents), [], current_folder()
        for number, each in enumerate(given, 1):
            try:
                checked.append(_job_spec(each, folder))
            except InvalidInput as error:
                raise intake.with_job_number(error, number, len(given)) from None
        return intake.accept(self._context, checked)

    def get(self, job_id: str) -> Job:
        """Return a `Job` as it was last recorded. No platform is called.

        Raises `NotFound` if there is no such job. A sweep's id names no job.
        """
        return queries.get_jobs(self._context, [arguments.job_id(job_id)])[0]

    def get_many(self, job_ids: Iterable[str]) -> builtins.list[Job]:
        """Return each `Job` in the order asked for. A sweep's id stands for its jobs.

        If any id is a sweep's, no job is returned twice.

        Raises `NotFound` if an id names no job or sweep.
        """
        return queries.get_jobs(self._context, arguments.job_ids(job_ids), of_sweeps=True)

    def list(
        self,
        *,
        state: str | Iterable[str] | None = None,
        user: str | None = None,
        platform: str | None = None,
        limit: int | None = 100,
    ) -> builtins.list[Job]:
        """Return a `Job` for each of the newest `limit` jobs that match, newest first.

        `state` is one state or several. `platform` selects the jobs that have an attempt there.
        With `limit=None`, all matching jobs are returned.

        Raises `NotFound` if there is no such platform.
        """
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
        """Wait for a job to end, and return its `Job` whether or not it succeeded.

        With `until="ready"`, the wait also ends once the job runs and, if it is a service or a
        notebook, has its endpoint. Once begun, the wait outlasts a restart of the database.

        Raises `NotFound` if there is no such job, and `WaitTimeout` after `timeout` seconds. The
        job goes on after a time-out.
        """
        job_id = lookups.not_a_sweep(arguments.job_id(job_id))
        return self.wait_many([job_id], timeout, until)[0]

    def wait_many(
        self,
        job_ids: Iterable[str],
        timeout: float | None = None,
        until: Literal["ended", "ready"] = "ended",
        *,
        watch: Callable[[builtins.list[Job]], None] | None = None,
    ) -> builtins.list[Job]:
        """Wait for all of these jobs as `wait` does, and return each `Job` once, in order.

        A sweep's id stands for its jobs, including any that a retry adds during the wait. `watch`
        is called with all the jobs each time that they are read.

        Raises `NotFound` if an id names no job or sweep, and `WaitTimeout` after `timeout` seconds.
        """
        if until not in ("ended", "ready"):
            raise InvalidInput("until: expected ended or ready")
        given = arguments.job_ids(job_ids)
        jobs = {job.id: job for job in self.get_many(given)}

        def still_waiting() -> builtins.list[Job]:
            active = (job for job in jobs.values() if not job.state.final)
            return [job for job in active if not (until == "ready" and job.ready)]

        for _ in poll_until(arguments.seconds("timeout", timeout)):
            try:
                jobs |= {job.id: job for job in self.get_many(job.id for job in still_waiting())}
                # A retry may have replaced some of a sweep's jobs.
                if not still_waiting() and any(each.startswith(SWEEP_PREFIX) for each in given):
                    jobs = {job.id: job for job in self.get_many(given)}
            except DatabaseUnavailable as error:
                # The wait outlasts an outage, but an upgrade under this program will never pass.
                if isinstance(error, SchemaMismatch):
                    raise
            if watch:
                watch(builtins.list(jobs.values()))
            if not still_waiting():
                return builtins.list(jobs.values())
        job = still_waiting()[0]
        why = f" ({job.reason.message})" if job.reason else ""
        raise WaitTimeout(f"timed out: the job {job.id} is still {job.state}{why}")

    def release(self, job_id: str, data: Release | Mapping[str, Any] | None = None) -> Job:
        """Let a saved job run, and return its `Job`.

        `data` is a data service's report of where it has put the job's inputs. Repeating the same
        release changes nothing.

        Raises `NotFound` if there is no such job, `InvalidInput` if `data` is malformed, `Refused`
        if the job is not saved or its stored document cannot be read, and `Unplaceable` if no
        platform could run the job with this data. A saved job stays saved after any of these.
        """
        release = data if isinstance(data, Release) else Release.read(data)
        releasing.release(self._context, arguments.job_id(job_id), release)
        return self.get(job_id)

    def plan(self, document: Document) -> Plan:
        """Return a `Plan`: where a job would run now, and at what price. Nothing is stored.

        A job that none of its platforms could run is not an error: its plan has `refused` set, and
        gives the `reason`.

        Raises `InvalidInput` if the document is malformed, and `Unplaceable` if it chooses a
        platform that does not exist. Raises `Refused` as `submit` does for `after` and `org`.
        """
        return explaining.plan(self._context, _job_spec(document, current_folder()))

    def why(self, job_id: str) -> Explanation:
        """Return an `Explanation` of why a job waits or has ended, and what would change that.

        Raises `NotFound` if there is no such job.
        """
        return explaining.why(self._context, arguments.job_id(job_id))

    def stop(self, job_id: str, *, by: str | None = None) -> Job:
        """Record a request to stop a job, and return its `Job` without waiting.

        A job that is with a platform is `stopping` until the platform confirms the end. A job that
        has ended stays as it is.

        Raises `NotFound` if there is no such job, and `Unexpected` if a fault in PCM kept the
        request from being stored.
        """
        control.stop(self._context, arguments.job_id(job_id), actor(by))
        return self.get(job_id)

    def stop_many(self, job_ids: Iterable[str], *, by: str | None = None) -> builtins.list[Job]:
        """Record a request to stop these jobs as `stop` does, and return each `Job` once.

        A sweep's id stands for its jobs.

        Raises `NotFound` if an id names no job or sweep, and then stops none. Raises `Unexpected`
        if the request could not be stored for some jobs; it names those, and the others are
        stopping.
        """
        return self.get_many(control.stop_all(self._context, arguments.job_ids(job_ids), actor(by)))

    def restart(self, job_id: str, *, key: str | None = None, by: str | None = None) -> Job:
        """Submit a fresh copy of an ended job, and return the copy's `Job`.

        Without a `key`, an earlier copy that is still active is returned instead. With a `key`, the
        copy that was made under that key is returned instead, even after it has ended.

        Raises `NotFound` if there is no such job, and `KeyConflict` if the key names a job that is
        not a copy of this one. Raises `Refused` if the job has not ended, was imported, or has a
        stored document that cannot be read; if one of its dependencies can no longer succeed; or if
        a new `key` would give one point of a sweep two active jobs. The copy is checked like any
        new job, so `Unplaceable` and `Refused` also arise as in `submit`.
        """
        given = arguments.job_id(job_id), arguments.optional_label("key", key)
        return self.get(restarting.restart(self._context, *given, actor(by)))

    def prioritize(
        self,
        job_ids: Iterable[str],
        *,
        reason: str | None = None,
        undo: bool = False,
        by: str | None = None,
    ) -> builtins.list[Job]:
        """Put waiting jobs ahead of everyone's, and return each `Job` once.

        Quotas and platforms' limits still hold, and no running job is stopped. A sweep's id stands
        for its waiting jobs. `reason` goes to the audit trail, and is required unless `undo` gives
        the jobs their usual turn again.

        Raises `NotFound` if an id names no job or sweep, and `Refused` if one of the jobs is not
        waiting. No job is changed then.
        """
        if reason is None and not undo:
            raise InvalidInput("reason: is required; say why these jobs go ahead of everyone's")
        ids, why = arguments.job_ids(job_ids), arguments.optional_label("reason", reason)
        return self.get_many(prioritizing.prioritize(self._context, ids, actor(by), why, undo=undo))

    def abandon(self, job_id: str, *, reason: str | None = None, by: str | None = None) -> Job:
        """Fail a job without waiting for its platform, and return its `Job`.

        This is for a platform that is gone for good. An attempt that was sent is recorded as
        `lost`, because nobody saw it end.

        Raises `NotFound` if there is no such job, and `Refused` if it has ended already.
        """
        why = arguments.optional_label("reason", reason)
        control.abandon(self._context, arguments.job_id(job_id), actor(by), why)
        return self.get(job_id)

    def refresh(self, job_id: str, timeout: float = 10) -> Job:
        """Have a worker ask the platform for a job's status now, and return the `Job`.

        If the answer does not come within `timeout` seconds, the job is returned as it was last
        recorded.

        Raises `NotFound` if there is no such job.
        """
        return control.refresh(
            self._context, arguments.job_id(job_id), arguments.seconds("timeout", timeout)
        )

    def logs(self, job_id: str, offset: int = 0, *, replica: int = 0, timeout: float = 10) -> Log:
        """Return a `Log` with up to 1 MiB of one replica's output, starting at a byte offset.

        To read on, call again with the result's `offset` until it is `complete`. The call waits up
        to `timeout` seconds for a worker to fetch new output, and then returns what is stored. If
        the output cannot be fetched, the result's `problem` says why.

        Raises `NotFound` if there is no such job or replica.
        """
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
        """Return the last `limit` events of a job, a sweep or everything, oldest first.

        Each is an `Event`. With `after`, this reads the feed instead: it returns the first `limit`
        events past that cursor. Pass 0 at first, and then the last id that was returned. Read that
        way, no event is ever skipped.

        Raises `NotFound` if `job_id` names no job or sweep. Without a `job_id`, raises `Refused` if
        events past a cursor other than 0 have been pruned.
        """
        job_id = None if job_id is None else arguments.job_id(job_id)
        limit = None if limit is None else arguments.count("limit", limit)
        if after is None:
            return queries.list_events(self._context, job_id, limit)
        return feed.read(self._context, arguments.count("after", after), job_id, limit)


def _job_spec(document: Document, folder: str | None) -> JobSpec:
    """Check a document, and return it as a `JobSpec` whose relative paths start from `folder`."""
    # A sweep is read again as a plain job, which refuses it with advice.
    fields = document.to_json() if isinstance(document, SweepSpec) else document
    spec = fields if isinstance(fields, JobSpec) else JobSpec.from_mapping(fields)
    admission.owner(spec)
    return spec.with_defaults(folder=folder)
