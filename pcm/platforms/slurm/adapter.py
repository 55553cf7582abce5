"""The Slurm adapter.

Names are not unique there, ended jobs are forgotten, and ids are used again. So a job is known by
its id and its name together, and what the controller has forgotten is asked of slurmdbd.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.contract import Adapter, Launch, Load, LogPage, Site
from pcm.platforms.errors import NoSuchJob, PlatformError, Rejected
from pcm.platforms.messages import path
from pcm.platforms.slurm import payloads, submission
from pcm.platforms.slurm.api import Api
from pcm.platforms.slurm.jobs import Job, other_owner, read_job, remote_name
from pcm.platforms.slurm.logs import log_path, read_page
from pcm.platforms.slurm.machines import Machines, read_machines
from pcm.platforms.slurm.settings import SlurmSettings

Records = Iterable[Mapping[str, Any]]

# The cursor of a log that so far holds only the line saying where the real one is.
_POINTED_OUT = "elsewhere"


class SlurmAdapter(Adapter):
    def __init__(self, settings: SlurmSettings, site: Site) -> None:
        self._settings = settings
        self._site = site
        self._api = Api(settings, site)
        self.abilities = Abilities(
            kinds=dict.fromkeys(BATCH_KINDS, submission.ABILITIES),
            extras=frozenset({"load"}),
            forgets_after=settings.min_job_age,
        )

    def scope(self) -> Mapping[str, str]:
        return {"work_dir": self._settings.work_dir, "username": self._settings.username}

    def probe(self) -> None:
        self._api.ping()

    def specs(self) -> Feed:
        return self._machines().feed()

    def load(self) -> Sequence[Load]:
        return self._machines().load()

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        work_dir = self._scoped(launch.scope, "work_dir")
        job_id = self._api.submit(
            lambda version: submission.submit_body(launch, self._settings, work_dir, version)
        )
        kind = launch.work.kind
        return Sighting(
            id=job_id, name=launch.name, kind=kind, state=AttemptState.PENDING, word=None
        )

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        jobs = [job for job in self._named(self._listing(), wanted) if not job.refused]
        # Until well after the send the controller is enough, and a sick slurmdbd delays nothing.
        if not jobs and datetime.now(UTC) - wanted.sent_at > self._settings.min_job_age / 2:
            # slurmdbd reads the date in its own time zone.
            since = (wanted.sent_at - timedelta(days=1)).date().isoformat()
            records = self._api.history("jobs", {"job_name": wanted.name, "start_time": since})
            jobs = [job for job in self._named(records, wanted) if not job.refused]
        jobs.sort(key=lambda job: job.job_id)
        return [self._sighting(job, wanted.kind) for job in jobs]

    def status(self, job: RemoteJob) -> Sighting:
        if current := self._one(self._api.job(job.id), job):
            return current
        recorded = self._one(self._api.history(path("job/{}", job.id), {}), job)
        # slurmdbd goes on calling a job running if it missed the end.
        if recorded and recorded.over:
            return recorded
        raise NoSuchJob(f"Slurm has no job {job.id} named {job.name}")

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        listed = {str(record.get("job_id")): record for record in self._listing()} if jobs else {}
        sightings = []
        for job in jobs:
            # One left out is asked for by id, and its error then concerns it alone.
            with suppress(PlatformError):
                if job.id in listed and (sighting := self._one([listed[job.id]], job)):
                    sightings.append(sighting)
        return sightings

    def active(self) -> Sequence[Sighting]:
        ours = _jobs(self._listing(), self._settings.username, self._is_ours)
        sightings = (self._sighting(job, Kind.TRAIN) for job in ours)
        return [sighting for sighting in sightings if not sighting.over]

    def history(self, since: datetime) -> Sequence[Sighting]:
        current = self._listing()
        start = (since - timedelta(days=1)).date().isoformat()
        # Some versions refuse a filter by user.
        recorded = self._api.history("jobs", {"start_time": start})
        # slurmdbd goes on calling a job running if it missed the end.
        past = _jobs(recorded, self._settings.username, self._is_ours)
        ours = {job.job_id: job for job in past if job.sighting(Kind.TRAIN).over}
        ours |= {job.job_id: job for job in _jobs(current, self._settings.username, self._is_ours)}
        return [self._sighting(job, Kind.TRAIN) for job in ours.values() if not job.refused]

    def stop(self, job: RemoteJob) -> None:
        # The id may have passed to another job, which must not be cancelled.
        current = self._one(self._api.job(job.id), job)
        if current and not current.over:
            self._api.cancel(job.id)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        file = log_path(self._scoped(job.scope, "work_dir"), job.name, job.id)
        offset = 0 if cursor in (None, _POINTED_OUT) else int(cursor or 0)
        if data := read_page(file, offset):
            return LogPage(data, str(offset + len(data)))
        if data is not None or cursor == _POINTED_OUT:
            return LogPage(b"", cursor)
        where = f"Slurm writes the log to {file} on the cluster, but the worker sees no such file"
        with suppress(NoSuchJob):
            sighting = self.status(job)
            if sighting.started_at is None or (not sighting.over and Path(file).parent.is_dir()):
                return LogPage(b"", cursor)
            if not sighting.over:
                raise PlatformError(where)
        # An error would keep this log open for good, and hide those of later attempts.
        return LogPage(f"pcm: {where}\n".encode(), _POINTED_OUT)

    def close(self) -> None:
        self._api.close()

    def _machines(self) -> Machines:
        partitions = self._api.get("partitions", payloads.Partitions).partitions
        nodes = self._api.get("nodes", payloads.Nodes).nodes
        return read_machines(partitions, nodes, self._settings.partition)

    def _listing(self) -> Records:
        return self._api.get("jobs", payloads.Jobs).jobs

    def _is_ours(self, name: str) -> bool:
        return name.startswith(self._site.prefix)

    def _named(self, records: Records, wanted: RemoteName) -> list[Job]:
        """Another user's job of this name is not adopted, but nor is it evidence of absence."""
        username = self._scoped(wanted.scope, "username")
        named = [record for record in records if remote_name(record) == wanted.name]
        ours = _jobs(named, username, bool)
        if named and not ours:
            owner = self._api.clean(other_owner(named[0], username) or "")
            raise PlatformError(f"Slurm lists {wanted.name} under the user {owner}, not {username}")
        return ours

    def _one(self, records: Records, wanted: RemoteJob) -> Sighting | None:
        """An id and a name together are proof enough, however Slurm spells the user."""
        jobs = [read_job(each, wanted.name) for each in records if remote_name(each) == wanted.name]
        jobs = [job for job in jobs if str(job.job_id) == wanted.id]
        return self._sighting(jobs[-1], wanted.kind) if jobs else None

    def _sighting(self, job: Job, kind: Kind) -> Sighting:
        sighting = job.sighting(kind)
        return replace(sighting, message=sighting.message and self._api.clean(sighting.message))

    def _scoped(self, scope: Mapping[str, str], setting: str) -> str:
        return scope.get(setting) or self.scope()[setting]


def _jobs(records: Records, username: str, wanted: Callable[[str], bool]) -> list[Job]:
    named = ((each, remote_name(each)) for each in records if not other_owner(each, username))
    return [read_job(record, name) for record, name in named if wanted(name)]
