"""The CloudBrain One adapter."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from pcm.domain import cards
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.cloudbrain import inventory, notebooks, tasks
from pcm.platforms.cloudbrain.api import BASE, Api
from pcm.platforms.cloudbrain.jobs import CreateReply, Job
from pcm.platforms.cloudbrain.listing import JobList
from pcm.platforms.cloudbrain.logs import read_log
from pcm.platforms.cloudbrain.settings import CloudBrainSettings
from pcm.platforms.configured_specs import ConfiguredSpec
from pcm.platforms.contract import Adapter, Asset, Launch, Listing, Load, LogPage, Site
from pcm.platforms.errors import (
    CodedError,
    NoCapacity,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    Rejected,
)
from pcm.platforms.job_lists import Census
from pcm.platforms.lenient import Record
from pcm.platforms.messages import Request, path

MISSING_PARAMETER, INVALID_PARAMETER = "S201", "S202"
NOT_FOUND, FORBIDDEN = "S400", "S402"
ALREADY_STOPPED = OVERLOADED = "S410"

_JOB = BASE + "v1/jobs/{}"


class CloudBrainAdapter(Adapter):
    abilities = tasks.ABILITIES

    def __init__(self, settings: CloudBrainSettings, site: Site) -> None:
        self._settings = settings
        self._api = Api(settings, site)
        self._list = JobList(self._api, settings.username, settings.page_size)
        self._census = Census(site.prefix, lambda whole: self._list.pages(), self._look_up)

    def probe(self) -> None:
        self._list.page(0)

    def specs(self) -> Feed:
        # The sizes are the operator's, but a sync should not pass while the platform is down.
        self.probe()
        return Feed(tuple(map(self._offer, self._settings.specs)))

    def create(self, launch: Launch) -> Sighting:
        body = tasks.create_body(launch, self._settings.notebook_command)
        request = Request("POST", f"{BASE}v1/jobs/", json=body, creating=True)
        try:
            reply = self._api.call(request, CreateReply)
        except CodedError as refusal:
            raise self._create_error(refusal) from None
        if reply is None or reply.job_id is None:
            raise OutcomeUnknown("CloudBrain accepted the job without giving its id")
        kind, state = launch.work.kind, AttemptState.PENDING
        return Sighting(id=reply.job_id, name=launch.name, kind=kind, state=state, word=None)

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        return [
            (self._described(job.id, job.kind) or job) if job.over else job
            for job in self._list.named(wanted)
        ]

    def status(self, job: RemoteJob) -> Sighting:
        if sighting := self._described(job.id, job.kind):
            return sighting
        # An empty reply is known to mean "no such job" only on the older server.
        for sighting in self._list.named(job):
            if sighting.id == job.id:
                return sighting
        raise NoSuchJob(f"CloudBrain has no job {job.id}")

    def footprint(self, job: RemoteJob) -> Footprint | None:
        found = self._get(job.id)
        return found.footprint() if found else None

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        # Only a call by id says how long an ended job ran, and why it ended.
        return [sighting for sighting in self._list.among(jobs) if not sighting.over]

    def active(self) -> Sequence[Sighting]:
        return self._census.active()

    def history(self, since: datetime) -> Sequence[Sighting]:
        return self._census.history()

    def stop(self, job: RemoteJob) -> None:
        try:
            self._api.call(Request("DELETE", path(_JOB, job.id)), Record)
        except CodedError as refusal:
            if refusal.code not in (ALREADY_STOPPED, NOT_FOUND):
                raise

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        return read_log(self._api, job.id, cursor, self._settings.log_lines)

    def endpoint(self, job: RemoteJob) -> str | None:
        host = self._settings.notebook_url or self._settings.url
        route = path("/jpylab_{}_{}", job.id, tasks.ROLE)
        return host + route if job.kind is Kind.NOTEBOOK else None

    def notebook_token(self, job: RemoteJob) -> str | None:
        found = self._get(job.id) if job.kind is Kind.NOTEBOOK else None
        token = found and notebooks.token_in(found.command)
        return f"token={token}" if token else None

    def load(self) -> Sequence[Load]:
        return inventory.load(self._api)

    def assets(self, listing: Listing) -> Sequence[Asset]:
        return inventory.images(self._api) if listing == "images" else ()

    def close(self) -> None:
        self._api.close()

    def _offer(self, spec: ConfiguredSpec) -> Offer:
        queues = self._settings.notebook_queues
        has_notebooks = queues is None or spec.queue in queues
        offer = spec.offer(self.abilities.kinds if has_notebooks else BATCH_KINDS)
        return replace(offer, accelerator=offer.accelerator or cards.GPU)

    def _create_error(self, refusal: CodedError) -> PlatformError:
        """The record is written before the cluster is asked, so only a failed check is certain."""
        words = str(refusal)
        at_limit = any(word.casefold() in words.casefold() for word in self._settings.limit_words)
        if refusal.code == OVERLOADED or (refusal.code == INVALID_PARAMETER and at_limit):
            return NoCapacity(words)
        if refusal.code in (MISSING_PARAMETER, INVALID_PARAMETER, FORBIDDEN):
            return Rejected(words)
        return OutcomeUnknown(words)

    def _look_up(self, jobs: Sequence[Sighting]) -> Iterator[Sighting]:
        for job in jobs:
            # One job's trouble must not end the sweep, and the next recount will show it again.
            with suppress(CodedError):
                if sighting := self._described(job.id, job.kind):
                    yield sighting

    def _described(self, job_id: str, kind: Kind) -> Sighting | None:
        job = self._get(job_id)
        sighting = job.sighting(kind) if job else None
        if sighting and sighting.message:
            return replace(sighting, message=self._api.clean(sighting.message))
        return sighting

    def _get(self, job_id: str) -> Job | None:
        try:
            job = self._api.call(Request("GET", path(_JOB, job_id)), Job)
        except CodedError as refusal:
            if refusal.code != NOT_FOUND:
                raise
            return None
        if job and job.id != job_id:
            raise PlatformError(
                f"CloudBrain was asked for job {job_id} but returned a different job"
            )
        return job
