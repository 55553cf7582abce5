"""Implements the adapter contract for Octopus. Only the `Transport` differs between dialects."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import Kind
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import (
    LOG_PAGE_BYTES,
    Adapter,
    Asset,
    Inbound,
    Launch,
    Listing,
    LogPage,
    LogTail,
    Site,
)
from pcm.platforms.errors import PlatformError, Rejected, Unreachable
from pcm.platforms.gateways import NO_FILES_THROUGH_GATEWAY
from pcm.platforms.lenient import read
from pcm.platforms.messages import Part
from pcm.platforms.octopus import assets, creation, payloads
from pcm.platforms.octopus.error_codes import AlreadyEnded
from pcm.platforms.octopus.footprints import read_footprint
from pcm.platforms.octopus.job_types import (
    DEPLOYMENTS,
    FAILED_DEPLOYMENT,
    JOB_TYPE_OF,
    JOB_TYPES,
    JobType,
)
from pcm.platforms.octopus.jobs import JobRecord
from pcm.platforms.octopus.listing import JobList
from pcm.platforms.octopus.models import Models
from pcm.platforms.octopus.settings import DEFAULT_WORKSPACE, OctopusSettings
from pcm.platforms.octopus.specs import SpecLists, read_spec_list
from pcm.platforms.octopus.transport import (
    BALANCE,
    SPECS,
    USER,
    WORKSPACE_BALANCE,
    Transport,
    workspaces_of,
)
from pcm.platforms.octopus.uploads import Uploads
from pcm.platforms.signed_urls import SignedUrls


class OctopusAdapter(Adapter):
    lists_by_name = True

    def __init__(self, settings: OctopusSettings, site: Site, transport: Transport) -> None:
        self._moves_files = settings.dialect == "native"
        self.abilities = Abilities(
            kinds=creation.ABILITIES if self._moves_files else creation.GATEWAY_ABILITIES,
            extras=frozenset({"balance", "images", "algorithms", "datasets"}),
            log_lag=settings.log_lag,
            collects=frozenset({Folder.OUTPUT} if self._moves_files else ()),
            keeps_checkpoints=True,
        )
        self._settings = settings
        self._site = site
        self._transport = transport
        self._signed_urls = SignedUrls(settings, site)
        self._uploads = Uploads(settings, site, transport, self._signed_urls)
        self._models = Models(settings, site, transport, self._signed_urls)

    def scope(self) -> Mapping[str, str]:
        return {"workspace": self._settings.workspace}

    def probe(self) -> None:
        self._user()

    def specs(self) -> Feed:
        pools = [self._settings.pool] if self._settings.pool else self._pools()
        return read_spec_list(
            {pool: self._spec_lists(pool) for pool in pools}, self._settings.cards
        )

    def balance(self) -> Decimal:
        workspace = self._settings.workspace
        route = BALANCE if workspace == DEFAULT_WORKSPACE else WORKSPACE_BALANCE
        reply = self._transport.call(route, payloads.BalanceReply, workspace=workspace)
        return reply.account.amount

    def assets(self, listing: Listing) -> Sequence[Asset]:
        return assets.list_assets(
            self._transport, self._settings.workspace, listing, self._site.prefix
        )

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        pool = launch.offer.queue or self._settings.pool
        if not pool:
            raise Rejected("the spec names no queue, and the platform has no pool setting")
        reply = self._transport.call(
            JOB_TYPE_OF[launch.work.kind].create,
            payloads.CreateReply,
            workspace=self._workspace(launch.scope),
            body=creation.create_body(launch, pool, self._settings.site_url),
        )
        return Sighting(
            id=reply.id,
            name=launch.name,
            kind=launch.work.kind,
            state=AttemptState.PENDING,
            word=None,
        )

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        job_list = self._job_list(JOB_TYPE_OF[wanted.kind], self._workspace(wanted.scope))
        return [self._report(record, wanted) for record in job_list.named(wanted.name)]

    def status(self, job: RemoteJob) -> Sighting:
        return self._report(self._record(job), job)

    def footprint(self, job: RemoteJob) -> Footprint | None:
        return read_footprint(self._get(job))

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        kinds = {job.id: job.kind for job in jobs}
        lists = defaultdict(list)
        for job in jobs:
            lists[JOB_TYPE_OF[job.kind], self._workspace(job.scope)].append(job)
        site_url, clean = self._settings.site_url, self._transport.redactor.clean
        return [
            found.sighting(kinds[found.id], site_url, clean)
            for (job_type, workspace), wanted in lists.items()
            for found in self._job_list(job_type, workspace).find_listed(wanted)
            # A failed deployment is left to `status`, where an error affects only that job.
            if found.status != FAILED_DEPLOYMENT
        ]

    def active(self) -> Sequence[Sighting]:
        latest = {
            (job_type, job.id): self._sighting(job, job_type.kinds[0])
            for job_type in JOB_TYPES
            for job in self._job_list(job_type, self._settings.workspace).active()
        }
        return list(latest.values())

    def history(self, since: datetime) -> Sequence[Sighting]:
        return [
            self._sighting(job, job_type.kinds[0])
            for job_type in JOB_TYPES
            for job in self._job_list(job_type, self._settings.workspace).since(since)
        ]

    def stop(self, job: RemoteJob) -> None:
        # A stop would overwrite the status of a deployment that has ended.
        if job.kind is not Kind.SERVICE or not DEPLOYMENTS.is_final(self._record(job).status):
            self._stop(job.id, job)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        if job.kind.has_endpoint:
            # Octopus serves logs for train jobs only.
            return LogPage(b"", cursor)
        offset = int(cursor or 0)
        data = self._transport.log(job.id, Part(offset, LOG_PAGE_BYTES))
        return LogPage(data, str(offset + len(data)))

    def log_tail(self, job: RemoteJob, size: int) -> LogTail | None:
        return None if job.kind.has_endpoint else self._transport.log_tail(job.id, size)

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        return self._uploads.stage(launch, files, self._workspace(launch.scope))

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        if not self._moves_files:
            raise Rejected(f"it cannot hand over files ({NO_FILES_THROUGH_GATEWAY})")

        def succeeded() -> bool:
            return self.status(job).state is AttemptState.SUCCEEDED

        return self._models.outputs(job, launch, self._workspace(job.scope), succeeded)

    def discard(self, launch: Launch) -> None:
        if self._moves_files:
            self._uploads.discard(launch, self._workspace(launch.scope))

    def close(self) -> None:
        self._signed_urls.close()
        self._transport.close()

    def _workspace(self, scope: Mapping[str, str]) -> str:
        return scope.get("workspace", self._settings.workspace)

    def _job_list(self, job_type: JobType, workspace: str) -> JobList:
        return JobList(self._transport, job_type, workspace, self._site.prefix)

    def _get(self, job: RemoteJob) -> object:
        route, workspace = JOB_TYPE_OF[job.kind].get, self._workspace(job.scope)
        reply = self._transport.call(route, payloads.JobReply, workspace=workspace, job_id=job.id)
        return reply.record

    def _record(self, job: RemoteJob) -> JobRecord:
        record = read(JobRecord, self._get(job))
        if record is None or record.id != job.id:
            raise PlatformError(f"the record of job {job.id} is malformed")
        return record

    def _stop(self, job_id: str, job: RemoteName) -> None:
        route, workspace = JOB_TYPE_OF[job.kind].stop, self._workspace(job.scope)
        with suppress(AlreadyEnded):
            self._transport.call(route, payloads.Payload, workspace=workspace, job_id=job_id)

    def _report(self, record: JobRecord, job: RemoteName) -> Sighting:
        """Return the status of one of PCM's jobs, which has freed its cards if it has ended.

        Octopus leaves a failed deployment on the cluster, where it holds its cards and may recover.
        PCM would never stop a job that it had seen fail, so the deployment is stopped first.
        """
        if record.status == FAILED_DEPLOYMENT:
            self._stop(record.id, job)
        return self._sighting(record, job.kind)

    def _sighting(self, record: JobRecord, kind: Kind) -> Sighting:
        return record.sighting(kind, self._settings.site_url, self._transport.redactor.clean)

    def _user(self) -> payloads.User:
        workspace = self._settings.workspace
        return self._transport.call(USER, payloads.UserReply, workspace=workspace).user

    def _pools(self) -> list[str]:
        """Return the pools that Octopus accepts: the user's own, or else the workspace's."""
        user, workspace = self._user(), self._settings.workspace
        if workspace == DEFAULT_WORKSPACE:
            return user.resource_pools
        route = workspaces_of(user.id)
        reply = self._transport.call(route, payloads.WorkspacesReply, workspace=workspace)
        pools = {each.id: each.resource_pools for each in reply.workspaces if each}
        if workspace not in pools:
            known = self._transport.redactor.clean(", ".join(pools))
            raise Unreachable(f"the account has no workspace {workspace}; it has {known}")
        return pools[workspace]

    def _spec_lists(self, pool: str) -> SpecLists:
        workspace, query = self._settings.workspace, {"resourcePool": pool}
        reply = self._transport.call(SPECS, payloads.SpecsReply, workspace=workspace, query=query)
        lists = reply.map_resource_spec_id_list or {}
        return {name: each.resource_specs for name, each in lists.items() if each}
