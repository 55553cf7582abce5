"""Implements the adapter contract for C2Net."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.c2net import centres, creation, images, jobs
from pcm.platforms.c2net.api import BASE, Api
from pcm.platforms.c2net.listing import JobList
from pcm.platforms.c2net.logs import read_log
from pcm.platforms.c2net.settings import C2NetSettings
from pcm.platforms.c2net.specs import SpecsReply, read_spec_list
from pcm.platforms.c2net.transfers import Transfers
from pcm.platforms.contract import Adapter, Asset, Inbound, Launch, Listing, Load, LogPage, Site
from pcm.platforms.errors import (
    CodedError,
    NoCapacity,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    QueueFull,
    QueueRejected,
    Rejected,
)
from pcm.platforms.messages import Request, path
from pcm.platforms.site_store.store import SiteRules, SiteStore

STILL_BEING_CREATED = 5008

_CREATE_ROUTES = {
    **dict.fromkeys(BATCH_KINDS, "trainjob"),
    Kind.SERVICE: "inference",
    Kind.NOTEBOOK: "notebook",
}
# C2Net creates a service under `inference`, but reports its status under `notebook`.
_STATUS_ROUTES = {**_CREATE_ROUTES, Kind.SERVICE: "notebook"}


class C2NetAdapter(Adapter):
    def __init__(self, settings: C2NetSettings, site: Site) -> None:
        self.abilities = creation.abilities(has_store=bool(settings.storage_url))
        self._settings = settings
        self._api = Api(settings, site)
        self._job_list = JobList(self._api, site.prefix, settings.ids_per_call)
        self._store = SiteStore(settings, site, SiteRules())
        self._transfers = Transfers(self._api, self._store, settings)

    def probe(self) -> None:
        self._api.get("trainjob", jobs.ListReply, {"pageIndex": 1, "pageSize": 1})

    def specs(self) -> Feed:
        reply = self._api.get("resourcespec", SpecsReply, {"processorType": ""})
        return read_spec_list(reply.resource_specs)

    def create(self, launch: Launch) -> Sighting:
        work = launch.work
        if objection := self.abilities.objection(work):
            raise Rejected(objection)
        self._store.check_references(work)
        body = creation.create_body(launch, self._settings)
        if work.image and creation.is_image_id(work.image):
            images.require_at_pool(self._api, work.image, work.kind, launch.offer)
        request = Request("POST", BASE + _CREATE_ROUTES[work.kind], json=body, creating=True)
        try:
            job_id = self._api.call(request, jobs.CreateReply).ot_job.id
        except CodedError as error:
            raise self._create_error(error) from None
        pending = AttemptState.PENDING
        return Sighting(id=job_id, name=launch.name, kind=work.kind, state=pending, word=None)

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        return self._job_list.named(wanted.name, wanted.kind)

    def status(self, job: RemoteJob) -> Sighting:
        try:
            reply = self._get(_STATUS_ROUTES[job.kind], job)
        except CodedError as error:
            return self._status_after_error(error, job)
        sighting = reply.ot_job.sighting(job.kind)
        message = reply.exit_diagnostics if sighting.over else None
        if reply.ot_job.pulling_image:
            message = self._pull_failure(job)
        if not message:
            return sighting
        return replace(sighting, message=self._api.clean(reply.ot_job.task.without_tokens(message)))

    def footprint(self, job: RemoteJob) -> Footprint:
        return self._get(_STATUS_ROUTES[job.kind], job).ot_job.task.footprint()

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        kinds = {job.id: job.kind for job in jobs}
        # The list does not say why a job failed or why its image cannot be pulled. So those jobs
        # are left out, and are then asked for by id.
        return [
            job.sighting(kinds[job.id])
            for job in self._job_list.by_ids(list(kinds))
            if job.state is not AttemptState.FAILED and not job.pulling_image
        ]

    def active(self) -> Sequence[Sighting]:
        return self._job_list.tracker.active()

    def history(self, since: datetime) -> Sequence[Sighting]:
        return self._job_list.tracker.history()

    def stop(self, job: RemoteJob) -> None:
        is_service = job.kind is Kind.SERVICE
        route = self._settings.service_stop_route if is_service else _CREATE_ROUTES[job.kind]
        try:
            self._api.call(
                Request("POST", BASE + path("{}/{}/stop", route, job.id)), jobs.StopReply
            )
        except CodedError as error:
            if error.code == STILL_BEING_CREATED:
                return
            # C2Net's code for stopping a job that has already ended is not known. So the error is
            # ignored if the job turns out to have ended or to be stopping.
            sighting = self.status(job)
            if not sighting.over and (sighting.word or "").lower() != "stopping":
                raise

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        if job.kind.has_endpoint:
            return LogPage(b"", cursor)
        return read_log(self._api, job, cursor)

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
        return images.list_images(self._api) if listing == "images" else ()

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        return self._store.stage(launch, files)

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        if job.kind is Kind.NOTEBOOK:
            raise Rejected("it does not hand over a notebook's files")
        return self._transfers.collect(job, launch)

    def discard(self, launch: Launch) -> None:
        self._store.discard(launch)

    def close(self) -> None:
        self._store.close()
        self._api.close()

    def _create_error(self, error: CodedError) -> PlatformError:
        """Return the error for a refused create.

        C2Net's codes are not known in advance. Only a code that the settings list proves that
        nothing was created, and any other leaves the outcome unknown.
        """
        settings = self._settings
        for codes, refusal in (
            (settings.rejected_codes, Rejected),
            (settings.no_capacity_codes, NoCapacity),
            (settings.queue_rejected_codes, QueueRejected),
            (settings.queue_full_codes, QueueFull),
        ):
            if error.code in codes:
                return refusal(str(error))
        return OutcomeUnknown(str(error))

    def _get(self, route: str, job: RemoteJob) -> jobs.JobReply:
        reply = self._api.call(Request("GET", BASE + path("{}/{}", route, job.id)), jobs.JobReply)
        if reply.ot_job.id != job.id:
            raise PlatformError(f"C2Net was asked for job {job.id} but returned a different job")
        return reply

    def _status_after_error(self, error: CodedError, job: RemoteJob) -> Sighting:
        """Look for a job in the lists, after asking for it by id gave an error.

        A code in `unknown_job_codes` means at once that there is no such job. Any other code proves
        nothing, so the job is sought by id and by name. If neither list has it, it counts as gone,
        unless that setting names other codes.
        """
        codes = self._settings.unknown_job_codes
        if error.code in codes:
            raise NoSuchJob(str(error))
        for listed in self._job_list.by_ids([job.id]):
            return listed.sighting(job.kind)
        for sighting in self.find(job):
            if sighting.id == job.id:
                return sighting
        if codes:
            raise error
        raise NoSuchJob(f"no list shows job {job.id}, and asking for it gives: {error}")

    def _pull_failure(self, job: RemoteJob) -> str | None:
        """Return the event that says why the job's image cannot be pulled, or None."""
        route = path("{}/{}/events", _STATUS_ROUTES[job.kind], job.id)
        try:
            return self._api.call(Request("GET", BASE + route), jobs.EventsReply).pull_failure()
        except CodedError:
            return None
