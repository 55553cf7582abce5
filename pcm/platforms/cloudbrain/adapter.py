"""Implements the adapter contract for CloudBrain One."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from pcm.domain import cards
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.cloudbrain import creation, files, inventory, notebooks
from pcm.platforms.cloudbrain.api import BASE, Api
from pcm.platforms.cloudbrain.jobs import CreateReply, Job
from pcm.platforms.cloudbrain.listing import JobList
from pcm.platforms.cloudbrain.logs import read_log
from pcm.platforms.cloudbrain.refusals import ALREADY_STOPPED, NOT_FOUND, error_for_create
from pcm.platforms.cloudbrain.settings import CloudBrainSettings
from pcm.platforms.configured_specs import ConfiguredSpec
from pcm.platforms.contract import Adapter, Asset, Inbound, Launch, Listing, Load, LogPage, Site
from pcm.platforms.errors import (
    CodedError,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    Rejected,
)
from pcm.platforms.job_lists import ActiveJobTracker
from pcm.platforms.lenient import Record
from pcm.platforms.messages import Request, path
from pcm.platforms.shared_folder.folder import SharedFolder
from pcm.platforms.shared_folder.glances import Glances

_JOB = BASE + "v1/jobs/{}"


class CloudBrainAdapter(Adapter):
    def __init__(self, settings: CloudBrainSettings, site: Site) -> None:
        self._settings = settings
        self._shared = files.shared_folder(settings, site)
        self._glance = Glances()
        self.abilities = (
            creation.ABILITIES_WITH_SHARED_FOLDER if self._shared else creation.ABILITIES
        )
        self._api = Api(settings, site)
        self._job_list = JobList(self._api, settings.username, settings.page_size)
        self._tracker = ActiveJobTracker(
            site.prefix, lambda whole: self._job_list.pages(), self._refresh
        )

    def probe(self) -> None:
        self._job_list.page(0)

    def specs(self) -> Feed:
        # The sizes come from the settings. The platform is still probed, so that a sync does not
        # succeed while it is down.
        self.probe()
        return Feed(tuple(map(self._offer, self._settings.specs)))

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        mounts = list(files.mounts(launch, self._shared.names)) if self._shared else []
        body = creation.create_body(launch, self._settings.notebook_command, mounts)
        if self._shared:
            files.prepare(self._shared, launch)
        reply = self._send_create(launch.name, body)
        if reply is None or reply.job_id is None:
            raise OutcomeUnknown("CloudBrain accepted the job without giving its id")
        kind, state = launch.work.kind, AttemptState.PENDING
        return Sighting(id=reply.job_id, name=launch.name, kind=kind, state=state, word=None)

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        return [
            self._after_end((self._status_by_id(job.id, job.kind) or job) if job.over else job)
            for job in self._job_list.named(wanted)
        ]

    def status(self, job: RemoteJob) -> Sighting:
        if sighting := self._status_by_id(job.id, job.kind):
            return self._after_end(sighting)
        # An empty reply is known to mean "no such job" only on the older server, so the list is
        # checked too.
        for sighting in self._job_list.named(job):
            if sighting.id == job.id:
                return self._after_end(sighting)
        raise NoSuchJob(f"CloudBrain has no job {job.id}")

    def footprint(self, job: RemoteJob) -> Footprint | None:
        found = self._get(job.id)
        return found.footprint() if found else None

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        # The list does not say how long an ended job ran or why it ended. So ended jobs are left
        # out, and are then asked for by id.
        return [sighting for sighting in self._job_list.find_listed(jobs) if not sighting.over]

    def active(self) -> Sequence[Sighting]:
        return self._tracker.active()

    def history(self, since: datetime) -> Sequence[Sighting]:
        return self._tracker.history()

    def stop(self, job: RemoteJob) -> None:
        try:
            self._api.call(Request("DELETE", path(_JOB, job.id)), Record)
        except CodedError as error:
            if error.code not in (ALREADY_STOPPED, NOT_FOUND):
                raise

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        return read_log(self._api, job.id, cursor, self._settings.log_lines)

    def endpoint(self, job: RemoteJob) -> str | None:
        host = self._settings.notebook_url or self._settings.url
        route = path("/jpylab_{}_{}", job.id, creation.ROLE)
        return host + route if job.kind is Kind.NOTEBOOK else None

    def notebook_token(self, job: RemoteJob) -> str | None:
        found = self._get(job.id) if job.kind is Kind.NOTEBOOK else None
        token = found and notebooks.token_in(found.command)
        return f"token={token}" if token else None

    def load(self) -> Sequence[Load]:
        return inventory.load(self._api)

    def assets(self, listing: Listing) -> Sequence[Asset]:
        return inventory.images(self._api) if listing == "images" else ()

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        return self._require_shared().stage(launch, files)

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        if folder is Folder.OUTPUT and launch.work.output:
            raise Rejected(
                f"output {launch.work.output} is not collected: it is a path on the cluster's "
                "hosts, where PCM cannot tell whose a file is; leave output out"
            )
        return self._require_shared().collect(job.name, launch, folder)

    def discard(self, launch: Launch) -> None:
        if self._shared:
            self._shared.discard(launch)

    def close(self) -> None:
        self._api.close()

    def _send_create(self, name: str, body: dict[str, object]) -> CreateReply | None:
        request = Request("POST", f"{BASE}v1/jobs/", json=body, creating=True)
        try:
            return self._api.call(request, CreateReply)
        except CodedError as error:
            meaning = error_for_create(error, self._settings.limit_words)
        if self._shared and not isinstance(meaning, OutcomeUnknown):
            files.remove_secrets(self._shared, name)
        raise meaning

    def _require_shared(self) -> SharedFolder:
        if self._shared is None:
            raise Rejected(f"it shares no folder with the worker ({files.REMEDY})")
        return self._shared

    def _after_end(self, sighting: Sighting) -> Sighting:
        """If the job has ended, remove its secrets and say whether it left outputs."""
        if not (sighting.over and (shared := self._shared)):
            return sighting

        def look() -> bool:
            files.remove_secrets(shared, sighting.name)
            return shared.has_outputs(sighting.name)

        return replace(sighting, has_outputs=self._glance(look))

    def _offer(self, spec: ConfiguredSpec) -> Offer:
        queues = self._settings.notebook_queues
        has_notebooks = queues is None or spec.queue in queues
        offer = spec.offer(self.abilities.kinds if has_notebooks else BATCH_KINDS)
        return replace(offer, accelerator=offer.accelerator or cards.GPU)

    def _refresh(self, jobs: Sequence[Sighting]) -> Iterator[Sighting]:
        """Yield the current status of those of these jobs that can still be read."""
        for job in jobs:
            # An error about one job must not end the stray check. The next full read of the list
            # shows that job again.
            with suppress(CodedError):
                if sighting := self._status_by_id(job.id, job.kind):
                    yield sighting

    def _status_by_id(self, job_id: str, kind: Kind) -> Sighting | None:
        job = self._get(job_id)
        sighting = job.sighting(kind) if job else None
        if sighting and sighting.message:
            return replace(sighting, message=self._api.clean(sighting.message))
        return sighting

    def _get(self, job_id: str) -> Job | None:
        """Return the job's record, or None if the reply is empty or says that it was not found."""
        try:
            job = self._api.call(Request("GET", path(_JOB, job_id)), Job)
        except CodedError as error:
            if error.code != NOT_FOUND:
                raise
            return None
        if job and job.id != job_id:
            raise PlatformError(
                f"CloudBrain was asked for job {job_id} but returned a different job"
            )
        return job
