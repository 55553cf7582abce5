"""Implements the adapter contract for ModelArts.

Each call about a job goes to the API and the workspace that the job was sent to, even if the
settings have changed since.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import Adapter, Inbound, Launch, LogPage, LogTail, Site
from pcm.platforms.errors import NotReady, Rejected, Unavailable
from pcm.platforms.modelarts import creation, notebook_specs, staged_files
from pcm.platforms.modelarts.api import Api
from pcm.platforms.modelarts.job_api import JobApi, TrainingApi
from pcm.platforms.modelarts.notebooks import Notebooks
from pcm.platforms.modelarts.settings import ModelArtsSettings
from pcm.platforms.modelarts.training_v1 import V1Training
from pcm.platforms.modelarts.training_v2 import V2Training
from pcm.platforms.patience import Patience
from pcm.platforms.site_store.layout import Layout
from pcm.platforms.site_store.store import SiteStore


class ModelArtsAdapter(Adapter):
    def __init__(self, settings: ModelArtsSettings, site: Site) -> None:
        self.abilities = creation.abilities(settings)
        self._settings = settings
        self._prefix = site.prefix
        self._api = Api(settings, site)
        self._store = SiteStore(settings, site, staged_files.site_rules(settings))
        self._for_uploads = Patience(settings.output_lag)
        # There is one object for each API and workspace, because some of them remember what they
        # have listed.
        self._v2 = cache(partial(V2Training, self._api, settings, site.prefix))
        self._v1 = cache(partial(V1Training, self._api, settings, site.prefix))
        self._notebooks = cache(partial(Notebooks, self._api, settings, site.prefix))

    def scope(self) -> Mapping[str, str]:
        return {"api": self._settings.api, "workspace": self._settings.workspace}

    def probe(self) -> None:
        self._training({}).specs()

    def specs(self) -> Feed:
        return notebook_specs.add_to(self._training({}).specs(), self._api, self._settings)

    def create(self, launch: Launch) -> Sighting:
        kind = launch.work.kind
        if launch.scope.get("api", self._settings.api) != self._settings.api:
            # The worker decides whether to resend from the current API's `unique_names`. v2 refuses
            # a duplicate name and v1 does not, so a resend to the other API could create a
            # duplicate.
            raise Unavailable("the setting api has changed since this job was first sent")
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        self._store.check_references(launch.work)
        job_id = self._job_api(kind, launch.scope).create(launch)
        return Sighting(
            id=job_id, name=launch.name, kind=kind, state=AttemptState.PENDING, word=None
        )

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        found = self._job_api(wanted.kind, wanted.scope).named(wanted.name)
        return [replace(each, kind=wanted.kind) for each in found]

    def status(self, job: RemoteJob) -> Sighting:
        return replace(self._job_api(job.kind, job.scope).status(job.id), kind=job.kind)

    def footprint(self, job: RemoteJob) -> Footprint:
        return self._job_api(job.kind, job.scope).footprint(job.id)

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        by_job_api: dict[JobApi, dict[str, RemoteJob]] = defaultdict(dict)
        for job in jobs:
            by_job_api[self._job_api(job.kind, job.scope)][job.id] = job
        seen = {
            each.id: replace(each, kind=wanted[each.id].kind)
            for job_api, wanted in by_job_api.items()
            for each in job_api.find_listed(list(wanted.values()))
            if each.id in wanted
        }
        return list(seen.values())

    def active(self) -> Sequence[Sighting]:
        seen = {
            each.id: each
            for kind in (Kind.TRAIN, Kind.NOTEBOOK)
            for each in self._job_api(kind, {}).active()
            if each.name.startswith(self._prefix) and not each.over
        }
        return list(seen.values())

    def history(self, since: datetime) -> Sequence[Sighting]:
        job_apis = (self._job_api(kind, {}) for kind in (Kind.TRAIN, Kind.NOTEBOOK))
        return [each for job_api in job_apis for each in job_api.history()]

    def stop(self, job: RemoteJob) -> None:
        self._job_api(job.kind, job.scope).stop(job.id)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        return self._job_api(job.kind, job.scope).logs(job.id, cursor)

    def log_tail(self, job: RemoteJob, size: int) -> LogTail | None:
        api = self._job_api(job.kind, job.scope)
        # Only v2 is documented to give the end of a log.
        return api.log_tail(job.id, size) if isinstance(api, V2Training) else None

    def endpoint(self, job: RemoteJob) -> str | None:
        return self.status(job).endpoint

    def notebook_token(self, job: RemoteJob) -> str | None:
        if job.kind is not Kind.NOTEBOOK:
            return None
        return self._notebooks(self._workspace(job.scope)).token(job.id)

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        return self._store.stage(launch, files)

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        layout = Layout.of(launch)
        if folder is Folder.OUTPUT and launch.work.output:
            # The job's author chose that folder, and it may hold anything that the keys can read.
            raise Rejected("the files are at the job's own output; leave that out to download them")
        if folder is Folder.OUTPUT and layout is None:
            raise Rejected("only a job with workdir, inputs or resume has outputs to collect there")
        if layout is None:
            return iter(())
        key = layout.output if folder is Folder.OUTPUT else layout.checkpoint
        # ModelArts does not say when a job's folders have been uploaded, so they must stay the same
        # for a while. The runs of a replica share a checkpoint, so each job has its own wait.
        if self._for_uploads.lasts(f"{job.id} {key} {self._store.fingerprint(layout.bucket, key)}"):
            raise NotReady("the files may still be arriving in OBS")
        return self._store.files(layout.bucket, key)

    def discard(self, launch: Launch) -> None:
        self._store.discard(launch)

    def close(self) -> None:
        self._store.close()
        self._api.close()

    def _job_api(self, kind: Kind, scope: Mapping[str, str]) -> JobApi:
        if kind is Kind.NOTEBOOK:
            return self._notebooks(self._workspace(scope))
        return self._training(scope)

    def _training(self, scope: Mapping[str, str]) -> TrainingApi:
        if scope.get("api", self._settings.api) == "v1":
            return self._v1(self._workspace(scope))
        return self._v2(self._workspace(scope))

    def _workspace(self, scope: Mapping[str, str]) -> str:
        return scope.get("workspace", self._settings.workspace)
