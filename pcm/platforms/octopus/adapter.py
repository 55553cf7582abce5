"""The Octopus adapter. It is the same for every dialect, which is only a `Transport`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pcm.domain.abilities import Abilities
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.offers import Feed
from pcm.domain.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.contract import LOG_PAGE_BYTES, Adapter, Launch, LogPage, Site
from pcm.platforms.errors import PlatformError, Rejected
from pcm.platforms.messages import Part
from pcm.platforms.octopus import payloads, training
from pcm.platforms.octopus.listing import JobList
from pcm.platforms.octopus.refusals import AlreadyEnded
from pcm.platforms.octopus.settings import OctopusSettings
from pcm.platforms.octopus.specs import read_feed
from pcm.platforms.octopus.transport import (
    BALANCE,
    CREATE_JOB,
    GET_JOB,
    SPECS,
    STOP_JOB,
    USER,
    Transport,
)


class OctopusAdapter(Adapter):
    abilities = Abilities(
        kinds=dict.fromkeys(BATCH_KINDS, training.ABILITIES), extras=frozenset({"balance"})
    )

    def __init__(self, settings: OctopusSettings, site: Site, transport: Transport) -> None:
        self._settings = settings
        self._site = site
        self._transport = transport

    def scope(self) -> Mapping[str, str]:
        return {"workspace": self._settings.workspace}

    def probe(self) -> None:
        self._user()

    def specs(self) -> Feed:
        pools = [self._settings.pool] if self._settings.pool else self._user().resource_pools
        return read_feed({pool: self._train_specs(pool) for pool in pools}, self._settings.cards)

    def balance(self) -> Decimal:
        workspace = self._settings.workspace
        reply = self._transport.call(BALANCE, payloads.BalanceReply, workspace=workspace)
        return reply.billing_user.amount

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        pool = launch.offer.queue or self._settings.pool
        if not pool:
            raise Rejected("the spec names no queue, and the platform has no pool setting")
        reply = self._transport.call(
            CREATE_JOB,
            payloads.CreateReply,
            workspace=self._workspace(launch.scope),
            body=training.create_body(launch, pool),
        )
        return Sighting(
            id=reply.job_id,
            name=launch.name,
            kind=launch.work.kind,
            state=AttemptState.PENDING,
            word=None,
        )

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        jobs = self._jobs(self._workspace(wanted.scope)).named(wanted.name)
        return [job.sighting(wanted.kind) for job in jobs]

    def status(self, job: RemoteJob) -> Sighting:
        workspace = self._workspace(job.scope)
        reply = self._transport.call(GET_JOB, payloads.JobReply, workspace=workspace, job_id=job.id)
        found = training.read_job(reply.train_job)
        if found is None or found.id != job.id:
            raise PlatformError(f"the record of job {job.id} is malformed")
        return found.sighting(job.kind)

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        kinds = {job.id: job.kind for job in jobs}
        workspaces = defaultdict(list)
        for job in jobs:
            workspaces[self._workspace(job.scope)].append(job)
        return [
            found.sighting(kinds[found.id])
            for workspace, wanted in workspaces.items()
            for found in self._jobs(workspace).among(wanted)
        ]

    def active(self) -> Sequence[Sighting]:
        return [job.sighting(Kind.TRAIN) for job in self._jobs(self._settings.workspace).active()]

    def stop(self, job: RemoteJob) -> None:
        workspace = self._workspace(job.scope)
        with suppress(AlreadyEnded):
            self._transport.call(STOP_JOB, payloads.Payload, workspace=workspace, job_id=job.id)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        offset = int(cursor or 0)
        data = self._transport.log(job.id, Part(offset, LOG_PAGE_BYTES))
        return LogPage(data, str(offset + len(data)))

    def close(self) -> None:
        self._transport.close()

    def _workspace(self, scope: Mapping[str, str]) -> str:
        return scope.get("workspace", self._settings.workspace)

    def _jobs(self, workspace: str) -> JobList:
        return JobList(self._transport, workspace, self._site.prefix)

    def _user(self) -> payloads.User:
        workspace = self._settings.workspace
        return self._transport.call(USER, payloads.UserReply, workspace=workspace).user

    def _train_specs(self, pool: str) -> list[Any]:
        workspace, query = self._settings.workspace, {"resourcePool": pool}
        reply = self._transport.call(SPECS, payloads.SpecsReply, workspace=workspace, query=query)
        lists = reply.map_resource_spec_id_list
        return lists.train.resource_specs if lists and lists.train else []
