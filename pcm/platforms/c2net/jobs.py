"""Defines C2Net's replies about jobs, and reads a job's status from them."""

import re
from typing import Any
from urllib.parse import urlencode

from pydantic import Field

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.lenient import Identifier, Many, Maybe, Record, Seconds, to_datetime

STATES = {
    "pending": AttemptState.PENDING,
    "running": AttemptState.RUNNING,
    "succeeded": AttemptState.SUCCEEDED,
    "failed": AttemptState.FAILED,
    "stopped": AttemptState.STOPPED,
}
_PULL_FAILURES = ("Failed to pull image", "ErrImagePull", "InvalidImageName")


class Task(Record):
    url: Maybe[str] = Field(None, repr=False)
    self_domains: Maybe[list[str]] = None
    token: Maybe[str] = Field(None, repr=False)
    ptoken: Maybe[str] = Field(None, repr=False)
    auto_stop_duration: Maybe[int] = None
    command: Maybe[str] = Field(None, repr=False)
    boot_file: Maybe[str] = None
    resource_spec_id: Maybe[str] = None
    centres: Maybe[list[str]] = Field(None, alias="centerID")
    pool_id: Maybe[str] = None

    @property
    def kind(self) -> Kind:
        """The kind of job.

        C2Net does not report it, so it is inferred from the fields that PCM sent.
        """
        if not self.auto_stop_duration:
            return Kind.TRAIN
        return Kind.SERVICE if self.command or self.boot_file else Kind.NOTEBOOK

    def footprint(self) -> Footprint:
        """Return the job's spec, centre and pool.

        If the record lists several centres, they are where the job was allowed to run and not where
        it ran, so the centre is left unknown.
        """
        only_centre = self.centres[0] if self.centres and len(self.centres) == 1 else ""
        centre, _, pool = only_centre.partition("+")
        return Footprint(
            source_id=self.resource_spec_id or None,
            centre=centre or None,
            queue=self.pool_id or pool or None,
        )

    def service_address(self) -> str | None:
        return _without_credentials(next(iter(self.self_domains or ()), None) or self.url)

    def without_tokens(self, text: str) -> str:
        for token in sorted(filter(None, (self.token, self.ptoken)), key=len, reverse=True):
            text = text.replace(token, "***")
        return text

    def notebook_query(self) -> str | None:
        """Return the query string that opens the notebook, or None if it has no token."""
        tokens = {"token": self.token, "ptoken": self.ptoken}
        return urlencode({key: token for key, token in tokens.items() if token}) or None


class Job(Record):
    id: Identifier
    name: str
    status: Maybe[str] = None
    detailed_status: Maybe[str] = None
    created_at: Seconds = None
    started_at: Seconds = None
    completed_at: Seconds = None
    run_sec: Seconds = None
    tasks: Maybe[list[Task]] = None

    @property
    def task(self) -> Task:
        return self.tasks[0] if self.tasks else Task()

    @property
    def state(self) -> AttemptState | None:
        return STATES.get((self.status or "").lower())

    @property
    def pulling_image(self) -> bool:
        pending = self.state is AttemptState.PENDING
        return pending and (self.detailed_status or "").lower() == "imagepulling"

    def sighting(self, kind: Kind | None = None) -> Sighting:
        state, kind = self.state, kind or self.task.kind
        detail = self.detailed_status or ""
        is_informative = state is AttemptState.PENDING and detail.lower() not in ("", "pending")
        return Sighting(
            id=self.id,
            name=self.name,
            kind=kind,
            state=state,
            word=self.status or None,
            message=detail[:100] if is_informative and detail.isprintable() else None,
            started_at=to_datetime(self.started_at),
            ended_at=to_datetime(self.completed_at) if state and state.final else None,
            run_seconds=self.run_sec,
            endpoint=_without_credentials(self.task.url) if kind is Kind.NOTEBOOK else None,
        )


class JobReply(Record):
    ot_job: Job
    exit_diagnostics: Maybe[str] = None


class Created(Record):
    id: Identifier


class CreateReply(Record):
    ot_job: Created


class ListReply(Record):
    ot_jobs: Many[Any]
    total_size: Maybe[int] = None


class StopReply(Record):
    status: str


class Event(Record):
    reason: Maybe[str] = None
    message: Maybe[str] = None


class EventsReply(Record):
    job_events: Maybe[list[Event]] = None
    notebook_events: Maybe[list[Event]] = None

    def pull_failure(self) -> str | None:
        events = self.job_events or self.notebook_events or ()
        lines = (": ".join(filter(None, (event.reason, event.message))) for event in events)
        return next((line for line in lines if any(text in line for text in _PULL_FAILURES)), None)


def _without_credentials(address: str | None) -> str | None:
    """Return the address without its user, query and fragment, which could contain a token."""
    bare = re.split(r"[?#]", address or "", maxsplit=1)[0]
    bare = re.sub(r"^([^/]*//)?[^/]*@", r"\1", bare[:2000])
    return bare if bare and bare.isprintable() else None
