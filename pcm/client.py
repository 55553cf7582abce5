"""The producer: writes requests to the database, and sends a wake-up where it can."""

import builtins
import getpass
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, Self

from pcm import arguments
from pcm.config import Config, load_config
from pcm.domain.cards import identify_accelerator, identify_card
from pcm.domain.document import JobSpec
from pcm.domain.errors import DatabaseUnavailable, InvalidInput, WaitTimeout
from pcm.domain.events import Event
from pcm.domain.logtext import Log
from pcm.domain.specs import Shelf, Spec
from pcm.domain.standing import SyncReport
from pcm.domain.states import JobState
from pcm.domain.views import Job, Platform
from pcm.services import catalogue, intake, log_reading, reports, steering
from pcm.services.context import Context
from pcm.services.waiting import patiently

Document = JobSpec | Mapping[str, Any]


class Client:
    """Submits and follows jobs. It is safe to share between threads, and connects on first use.

    With no arguments it finds its settings as the `pcm` command does.
    """

    def __init__(
        self,
        *,
        database_url: str | None = None,
        broker_url: str | None = None,
        config: str | Path | Config | None = None,
    ) -> None:
        if not isinstance(config, Config):
            config = load_config(config, database_url=database_url, broker_url=broker_url)
        self._config = config
        self._opening = threading.Lock()
        self._opened: Context | None = None

    def submit(self, document: Document) -> Job:
        """Accept a job. It is durable on return, whether or not the broker is up."""
        return self.submit_many([document])[0]

    def submit_many(self, documents: Iterable[Document]) -> builtins.list[Job]:
        """Accept all of these jobs, or none of them."""
        given, checked, folder = list(documents), [], _current_folder()
        for number, each in enumerate(given, 1):
            try:
                spec = each if isinstance(each, JobSpec) else JobSpec.from_mapping(each)
                intake.owner(spec)
                checked.append(spec.with_defaults(folder=folder))
            except InvalidInput as error:
                raise intake.numbered(error, number, len(given)) from None
        return intake.accept(self._context, checked)

    def get(self, job_id: str) -> Job:
        return self.get_many([job_id])[0]

    def get_many(self, job_ids: Iterable[str]) -> builtins.list[Job]:
        return reports.get_jobs(self._context, arguments.job_ids(job_ids))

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
        return reports.list_jobs(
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
        return self.wait_many([job_id], timeout, until)[0]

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
        ids = arguments.job_ids(job_ids)
        jobs = {job.id: job for job in self.get_many(ids)}

        def awaited() -> builtins.list[Job]:
            active = (job for job in jobs.values() if not job.state.final)
            return [job for job in active if not (until == "ready" and job.ready)]

        for _ in patiently(arguments.seconds("timeout", timeout)):
            with suppress(DatabaseUnavailable):
                jobs |= {job.id: job for job in self.get_many(job.id for job in awaited())}
            if watch:
                watch(builtins.list(jobs.values()))
            if not awaited():
                return [jobs[job_id] for job_id in ids]
        job = awaited()[0]
        why = f" ({job.reason.message})" if job.reason else ""
        raise WaitTimeout(f"timed out: the job {job.id} is still {job.state}{why}")

    def stop(self, job_id: str, *, by: str | None = None) -> Job:
        """Ask for a stop. The job is `stopping` until its platform confirms."""
        return self.stop_many([job_id], by=by)[0]

    def stop_many(self, job_ids: Iterable[str], *, by: str | None = None) -> builtins.list[Job]:
        ids = arguments.job_ids(job_ids)
        steering.stop(self._context, ids, _actor(by))
        return self.get_many(ids)

    def abandon(self, job_id: str, *, reason: str | None = None, by: str | None = None) -> Job:
        """Fail a job without its platform's word. For a platform that is gone for good."""
        why = arguments.optional_label("reason", reason)
        steering.abandon(self._context, arguments.job_id(job_id), _actor(by), why)
        return self.get(job_id)

    def refresh(self, job_id: str, timeout: float = 10) -> Job:
        """Poll the job now, and return it once that is done or `timeout` has passed."""
        return steering.refresh(
            self._context, arguments.job_id(job_id), arguments.seconds("timeout", timeout)
        )

    def logs(self, job_id: str, offset: int = 0, *, timeout: float = 10) -> Log:
        """Up to 1 MiB of the log from a byte offset. Pass the answer's `offset` to go on."""
        return log_reading.read(
            self._context,
            arguments.job_id(job_id),
            arguments.count("offset", offset),
            arguments.seconds("timeout", timeout),
        )

    def events(
        self, job_id: str | None = None, *, limit: int | None = None
    ) -> builtins.list[Event]:
        """The last `limit` events of one job or of everything, the oldest first."""
        return reports.list_events(
            self._context,
            None if job_id is None else arguments.job_id(job_id),
            None if limit is None else arguments.count("limit", limit),
        )

    def platforms(self) -> builtins.list[Platform]:
        return reports.list_platforms(self._context)

    def specs(
        self,
        *,
        platform: str | None = None,
        status: str | None = None,
        accelerator: str | None = None,
        card: str | None = None,
    ) -> builtins.list[Spec]:
        return catalogue.list_specs(
            self._context,
            platform=platform,
            status=None if status is None else arguments.member("status", status, Shelf),
            accelerator=accelerator and identify_accelerator(accelerator),
            card=card and identify_card(card).name,
        )

    def sync_specs(
        self, platform: str | None = None, *, timeout: float | None = 60
    ) -> builtins.list[SyncReport]:
        """Sync one platform's specs or everyone's, and wait for the reports."""
        return catalogue.sync(self._context, platform, arguments.seconds("timeout", timeout))

    def shelve(self, spec_id: int, *, price: Decimal | str | int | None = None) -> Spec:
        """Offer a spec to jobs, at this price or else at the one that it has."""
        amount = None if price is None else arguments.amount("price", price)
        return catalogue.shelve(self._context, arguments.count("spec", spec_id), amount)

    def close(self) -> None:
        with self._opening:
            context, self._opened = self._opened, None
        if context:
            context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def _context(self) -> Context:
        with self._opening:
            if self._opened is None:
                self._opened = Context.open(self._config, self._config.broker_url)
            return self._opened


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        # Containers often run under an id that has no name.
        return f"uid{os.getuid()}"


def _actor(by: str | None) -> str:
    return arguments.optional_label("by", by) or login_name()


def _current_folder() -> str | None:
    try:
        return str(Path.cwd())
    except OSError:
        return None
