"""Implements the adapter contract for Slurm.

Slurm allows duplicate names and reuses ids, so the adapter identifies a job by its id and its name
together. The controller forgets a job some minutes after it ends, so the adapter then asks
slurmdbd, the accounting daemon.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import Adapter, Inbound, Launch, Load, LogPage, LogTail, Site
from pcm.platforms.errors import NoSuchJob, PlatformError, QueueRejected, Rejected
from pcm.platforms.messages import path
from pcm.platforms.shared_folder.folder import SharedFolder
from pcm.platforms.shared_folder.glances import Glances
from pcm.platforms.slurm import payloads, submission
from pcm.platforms.slurm.api import Api
from pcm.platforms.slurm.files import path_on_worker, shared_folder, with_account
from pcm.platforms.slurm.jobs import Job, other_owner, read_job, remote_name
from pcm.platforms.slurm.limit_check import LimitCheck
from pcm.platforms.slurm.logs import log_path, read_page, read_tail
from pcm.platforms.slurm.settings import SlurmSettings
from pcm.platforms.slurm.specs import Cluster, read_cluster

Records = Iterable[Mapping[str, Any]]

# This cursor means that the reader has been given only a notice of where the real log is.
_NOTICE_CURSOR = "elsewhere"


class SlurmAdapter(Adapter):
    def __init__(self, settings: SlurmSettings, site: Site) -> None:
        self._settings = settings
        self._site = site
        self._api = Api(settings, site)
        self._limits = LimitCheck(self._api, settings)
        self._glance = Glances()
        self.abilities = Abilities(
            kinds=dict.fromkeys(BATCH_KINDS, submission.ABILITIES),
            extras=frozenset({"load"}),
            forgets_after=settings.min_job_age,
            usual_shell="bash",
            enters_folder=True,
            collects=frozenset(Folder),
            keeps_checkpoints=True,
        )

    def scope(self) -> Mapping[str, str]:
        return {"work_dir": self._settings.work_dir, "username": self._settings.username}

    def probe(self) -> None:
        self._api.ping()

    def specs(self) -> Feed:
        return self._read_cluster().spec_list(self._limits.read_policy())

    def load(self) -> Sequence[Load]:
        return self._read_cluster().load()

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        folders = self._shared(launch.scope).names
        job_id = self._api.submit(
            lambda version: submission.submit_body(launch, self._settings, folders, version),
            limit_broken=lambda: self._limits.account_limit_broken_by(launch),
        )
        if why := self._limits.withdraw_if_over_limit(launch, job_id):
            raise QueueRejected(f"{launch.offer.queue} would never start this job: {why}")
        kind = launch.work.kind
        return Sighting(
            id=job_id, name=launch.name, kind=kind, state=AttemptState.PENDING, word=None
        )

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        jobs = [
            job
            for job in self._jobs_named(self._controller_records(), wanted)
            if not job.is_refused_submit
        ]
        # The controller still remembers a recent job. slurmdbd is asked only about older ones, so
        # that a fault in slurmdbd does not delay most look-ups.
        if not jobs and datetime.now(UTC) - wanted.sent_at > self._settings.min_job_age / 2:
            # slurmdbd reads the date in its own time zone, so the search starts a day early.
            since = (wanted.sent_at - timedelta(days=1)).date().isoformat()
            records = self._api.accounting_records(
                "jobs", {"job_name": wanted.name, "start_time": since}
            )
            jobs = [job for job in self._jobs_named(records, wanted) if not job.is_refused_submit]
        jobs.sort(key=lambda job: job.job_id)
        return [self._with_outputs(self._sighting(job, wanted.kind), wanted) for job in jobs]

    def status(self, job: RemoteJob) -> Sighting:
        if current := self._status_from(self._api.job(job.id), job):
            return self._with_outputs(current, job)
        recorded = self._status_from(self._api.accounting_records(path("job/{}", job.id), {}), job)
        # If slurmdbd missed a job's end, it reports the job as running for ever. So its record is
        # used only if it says that the job has ended.
        if recorded and recorded.over:
            return self._with_outputs(recorded, job)
        raise NoSuchJob(f"Slurm has no job {job.id} named {job.name}")

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        listed = (
            {str(record.get("job_id")): record for record in self._controller_records()}
            if jobs
            else {}
        )
        sightings = []
        for job in jobs:
            # A job that is left out here is then asked for by id, so its error affects no other
            # job.
            with suppress(PlatformError):
                if job.id in listed and (sighting := self._status_from([listed[job.id]], job)):
                    sightings.append(self._with_outputs(sighting, job))
        return sightings

    def active(self) -> Sequence[Sighting]:
        ours = _jobs_of_user(self._controller_records(), self._settings.username, self._is_ours)
        sightings = (self._sighting(job, Kind.TRAIN) for job in ours)
        return [sighting for sighting in sightings if not sighting.over]

    def history(self, since: datetime) -> Sequence[Sighting]:
        current = self._controller_records()
        start = (since - timedelta(days=1)).date().isoformat()
        # Some versions refuse a filter by user, so the records are filtered here.
        recorded = self._api.accounting_records("jobs", {"start_time": start})
        # If slurmdbd missed a job's end, it reports the job as running for ever. So its record is
        # used only if it says that the job has ended.
        accounted = _jobs_of_user(recorded, self._settings.username, self._is_ours)
        ours = {job.job_id: job for job in accounted if job.sighting(Kind.TRAIN).over}
        ours |= {
            job.job_id: job
            for job in _jobs_of_user(current, self._settings.username, self._is_ours)
        }
        return [
            self._sighting(job, Kind.TRAIN) for job in ours.values() if not job.is_refused_submit
        ]

    def stop(self, job: RemoteJob) -> None:
        # Slurm may have given the id to another job, so the name is checked before cancelling.
        current = self._status_from(self._api.job(job.id), job)
        if current and not current.over:
            self._api.cancel(job.id)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        file = log_path(self._setting_from_scope(job.scope, "work_dir"), job.name, job.id)
        mounted = path_on_worker(file, self._settings)
        offset = 0 if cursor in (None, _NOTICE_CURSOR) else int(cursor or 0)
        if data := read_page(str(mounted), offset):
            return LogPage(data, str(offset + len(data)))
        if data is not None or cursor == _NOTICE_CURSOR:
            return LogPage(b"", cursor)
        notice = f"Slurm writes the log to {file} on the cluster, but the worker sees no such file"
        with suppress(NoSuchJob):
            sighting = self.status(job)
            if sighting.started_at is None or (not sighting.over and mounted.parent.is_dir()):
                return LogPage(b"", cursor)
            if not sighting.over:
                raise PlatformError(notice)
        # The job has ended, so the file will not appear. An error would leave this log unfinished
        # for ever and hide the logs of later attempts, so a notice is returned instead.
        return LogPage(f"pcm: {notice}\n".encode(), _NOTICE_CURSOR)

    def log_tail(self, job: RemoteJob, size: int) -> LogTail | None:
        file = log_path(self._setting_from_scope(job.scope, "work_dir"), job.name, job.id)
        return read_tail(str(path_on_worker(file, self._settings)), size)

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        return self._shared_with_account(launch.scope).stage(launch, files)

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        return self._shared_with_account(job.scope).collect(job.name, launch, folder)

    def discard(self, launch: Launch) -> None:
        self._shared(launch.scope).discard(launch)

    def close(self) -> None:
        self._api.close()

    def _shared(self, scope: Mapping[str, str]) -> SharedFolder:
        work_dir = self._setting_from_scope(scope, "work_dir")
        return shared_folder(work_dir, self._settings, self._site)

    def _shared_with_account(self, scope: Mapping[str, str]) -> SharedFolder:
        username = self._setting_from_scope(scope, "username")
        return with_account(self._shared(scope), username, self._settings)

    def _with_outputs(self, sighting: Sighting, job: RemoteName) -> Sighting:
        if sighting.over and self._glance(lambda: self._shared(job.scope).has_outputs(job.name)):
            return replace(sighting, has_outputs=True)
        return sighting

    def _read_cluster(self) -> Cluster:
        partitions = self._api.partitions()
        nodes = self._api.get("nodes", payloads.Nodes).nodes
        return read_cluster(partitions, nodes, self._settings.partition, self._settings.constraint)

    def _controller_records(self) -> Records:
        return self._api.get("jobs", payloads.Jobs).jobs

    def _is_ours(self, name: str) -> bool:
        return name.startswith(self._site.prefix)

    def _jobs_named(self, records: Records, wanted: RemoteName) -> list[Job]:
        """Return our user's jobs of this name.

        If only another user has one, this raises: that job must not be adopted, but it may be ours
        under another spelling of the user, so it cannot count as absent either.
        """
        username = self._setting_from_scope(wanted.scope, "username")
        named = [record for record in records if remote_name(record) == wanted.name]
        ours = _jobs_of_user(named, username, bool)
        if named and not ours:
            owner = self._api.clean(other_owner(named[0], username) or "")
            raise PlatformError(f"Slurm lists {wanted.name} under the user {owner}, not {username}")
        return ours

    def _status_from(self, records: Records, wanted: RemoteJob) -> Sighting | None:
        """Return the status in the last record with this job's id and name, or None.

        The user is not compared, because Slurm may spell it differently from the settings.
        """
        jobs = [read_job(each, wanted.name) for each in records if remote_name(each) == wanted.name]
        jobs = [job for job in jobs if str(job.job_id) == wanted.id]
        return self._sighting(jobs[-1], wanted.kind) if jobs else None

    def _sighting(self, job: Job, kind: Kind) -> Sighting:
        sighting = job.sighting(kind)
        return replace(sighting, message=sighting.message and self._api.clean(sighting.message))

    def _setting_from_scope(self, scope: Mapping[str, str], setting: str) -> str:
        """Return the value that was stored with the attempt, or else the current setting."""
        return scope.get(setting) or self.scope()[setting]


def _jobs_of_user(
    records: Records, username: str, name_matches: Callable[[str], bool]
) -> list[Job]:
    named = ((each, remote_name(each)) for each in records if not other_owner(each, username))
    return [read_job(record, name) for record, name in named if name_matches(name)]
