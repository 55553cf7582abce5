"""The C2Net adapter."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.c2net import centres, images, jobs, tasks
from pcm.platforms.c2net.api import BASE, Api
from pcm.platforms.c2net.listing import JobList
from pcm.platforms.c2net.settings import C2NetSettings
from pcm.platforms.c2net.specs import SpecsReply, read_feed
from pcm.platforms.contract import Adapter, Asset, Launch, Listing, Load, LogPage, Site
from pcm.platforms.errors import (
    CodedError,
    NoCapacity,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    Rejected,
)
from pcm.platforms.messages import Request, path

STILL_BEING_CREATED = 5008

_CREATED_AT = {
    **dict.fromkeys(BATCH_KINDS, "trainjob"),
    Kind.SERVICE: "inference",
    Kind.NOTEBOOK: "notebook",
}
_FOLLOWED_AT = {**_CREATED_AT, Kind.SERVICE: "notebook"}


class C2NetAdapter(Adapter):
    abilities = tasks.ABILITIES

    def __init__(self, settings: C2NetSettings, site: Site) -> None:
        self._settings = settings
        self._api = Api(settings, site)
        self._list = JobList(self._api, site.prefix, settings.ids_per_call)

    def probe(self) -> None:
        self._api.get("trainjob", jobs.ListReply, {"pageIndex": 1, "pageSize": 1})

    def specs(self) -> Feed:
        reply = self._api.get("resourcespec", SpecsReply, {"processorType": ""})
        return read_feed(reply.resource_specs)

    def create(self, launch: Launch) -> Sighting:
        work = launch.work
        body = tasks.create_body(launch, self._settings)
        if work.image and tasks.is_image_id(work.image):
            images.require(self._api, work.image, work.kind, launch.offer)
        request = Request("POST", BASE + _CREATED_AT[work.kind], json=body, creating=True)
        try:
            job_id = self._api.call(request, jobs.CreateReply).ot_job.id
        except CodedError as refusal:
            raise self._create_error(refusal) from None
        pending = AttemptState.PENDING
        return Sighting(id=job_id, name=launch.name, kind=work.kind, state=pending, word=None)

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        return self._list.named(wanted.name, wanted.kind)

    def status(self, job: RemoteJob) -> Sighting:
        try:
            reply = self._get(_FOLLOWED_AT[job.kind], job)
        except CodedError as refusal:
            return self._despite(refusal, job)
        sighting = reply.ot_job.sighting(job.kind)
        words = reply.exit_diagnostics if sighting.over else None
        if reply.ot_job.pulling_image:
            words = self._pull_failure(job)
        if not words:
            return sighting
        return replace(sighting, message=self._api.clean(reply.ot_job.task.without_tokens(words)))

    def footprint(self, job: RemoteJob) -> Footprint:
        return self._get(_FOLLOWED_AT[job.kind], job).ot_job.task.footprint()

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        kinds = {job.id: job.kind for job in jobs}
        # Only a call by id says why a job failed, or why its image does not come.
        return [
            job.sighting(kinds[job.id])
            for job in self._list.by_ids(list(kinds))
            if job.state is not AttemptState.FAILED and not job.pulling_image
        ]

    def active(self) -> Sequence[Sighting]:
        return self._list.census.active()

    def history(self, since: datetime) -> Sequence[Sighting]:
        return self._list.census.history()

    def stop(self, job: RemoteJob) -> None:
        is_service = job.kind is Kind.SERVICE
        route = self._settings.service_stop_route if is_service else _CREATED_AT[job.kind]
        try:
            self._api.call(
                Request("POST", BASE + path("{}/{}/stop", route, job.id)), jobs.StopReply
            )
        except CodedError as refusal:
            if refusal.code == STILL_BEING_CREATED:
                return
            # The code for a stop that came too late is not known.
            sighting = self.status(job)
            if not sighting.over and (sighting.word or "").lower() != "stopping":
                raise

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        if job.kind.has_endpoint:
            return LogPage(b"", cursor)
        offset = int(cursor or 0)
        route = path("trainjob/{}/task/0/replica/0/log", job.id)
        try:
            data = self._api.log(f"{route}/node/0" if job.nodes > 1 else route, offset)
        except CodedError:
            # A log that does not exist yet is an error too, and its code is not known.
            if offset:
                raise
            data = b""
        return LogPage(data, str(offset + len(data)))

    def endpoint(self, job: RemoteJob) -> str | None:
        if job.kind is Kind.SERVICE:
            return self._get("inference", job).ot_job.task.service_address()
        return self.status(job).endpoint

    def notebook_token(self, job: RemoteJob) -> str | None:
        if job.kind is not Kind.NOTEBOOK:
            return None
        return self._get("notebook", job).ot_job.task.notebook_query()

    def load(self) -> Sequence[Load]:
        return centres.load(self._api)

    def assets(self, listing: Listing) -> Sequence[Asset]:
        return images.listed(self._api) if listing == "images" else ()

    def close(self) -> None:
        self._api.close()

    def _create_error(self, refusal: CodedError) -> PlatformError:
        if refusal.code in self._settings.rejected_codes:
            return Rejected(str(refusal))
        if refusal.code in self._settings.no_capacity_codes:
            return NoCapacity(str(refusal))
        return OutcomeUnknown(str(refusal))

    def _get(self, route: str, job: RemoteJob) -> jobs.JobReply:
        reply = self._api.call(Request("GET", BASE + path("{}/{}", route, job.id)), jobs.JobReply)
        if reply.ot_job.id != job.id:
            raise PlatformError(f"C2Net was asked for job {job.id} but returned a different job")
        return reply

    def _despite(self, refusal: CodedError, job: RemoteJob) -> Sighting:
        """A code of unknown meaning proves nothing, so the job must be in neither list too."""
        codes = self._settings.unknown_job_codes
        if refusal.code in codes:
            raise NoSuchJob(str(refusal))
        for listed in self._list.by_ids([job.id]):
            return listed.sighting(job.kind)
        for sighting in self.find(job):
            if sighting.id == job.id:
                return sighting
        if codes:
            raise refusal
        raise NoSuchJob(f"no list shows job {job.id}, and asking for it gives: {refusal}")

    def _pull_failure(self, job: RemoteJob) -> str | None:
        route = path("{}/{}/events", _FOLLOWED_AT[job.kind], job.id)
        try:
            return self._api.call(Request("GET", BASE + route), jobs.EventsReply).pull_failure()
        except CodedError:
            return None
