"""Follows the transfer that brings an ended job's files from its centre, and then reads them."""

import re
import threading
from collections.abc import Iterator
from enum import IntEnum

from pcm.domain.platforms.remote import RemoteJob
from pcm.domain.transfers.files import File, Skipped, path_problem
from pcm.platforms.c2net.api import BASE, Api
from pcm.platforms.c2net.settings import C2NetSettings
from pcm.platforms.contract import Launch
from pcm.platforms.errors import NotReady, PlatformError, Rejected
from pcm.platforms.lenient import Maybe, Record
from pcm.platforms.messages import Request, path
from pcm.platforms.patience import Patience
from pcm.platforms.site_store.store import SiteStore

REPEATS_IF_EMPTY = 2
"""C2Net may say too early that there is nothing to move. OpenI too asks twice more."""
_MAX_REMEMBERED_JOBS = 10_000
_DATA_SERVICE = "urchin2.0"


class _Status(IntEnum):
    NOT_BEGUN = 0
    DONE = 1
    FAILED = 2
    MOVING = 3
    NOTHING_TO_MOVE = 4


class _Transfer(Record):
    status: int
    failed_reason: Maybe[str] = None
    migrate_service: Maybe[str] = None
    data_id: Maybe[str] = None
    dest_endpoint: Maybe[str] = None
    dest_bucket: Maybe[str] = None
    dest_object_key: Maybe[str] = None

    @property
    def found_nothing(self) -> bool:
        """The transfer of a job that wrote nothing may also fail, with HTTP 404 as its reason."""
        is_404 = self.status == _Status.FAILED and re.search(r"\b404\b", self.failed_reason or "")
        return self.status == _Status.NOTHING_TO_MOVE or bool(is_404)


class Transfers:
    def __init__(self, api: Api, store: SiteStore, settings: C2NetSettings) -> None:
        self._api = api
        self._store = store
        self._endpoint = settings.storage_endpoint or ""
        self._for_repeat = Patience(settings.output_lag / REPEATS_IF_EMPTY)
        self._lock = threading.Lock()
        self._repeats: dict[str, int] = {}

    def collect(self, job: RemoteJob, launch: Launch) -> Iterator[File | Skipped]:
        """Do what `Adapter.collect` does, and start or repeat the transfer if that is needed."""
        route = BASE + path("trainjob/{}/modelMigrateInfo", job.id)
        transfer = self._api.call(Request("GET", route), _Transfer)
        if transfer.status == _Status.DONE:
            yield from self._files(transfer, job, launch)
        elif transfer.found_nothing:
            self._doubt_emptiness(job)
        elif transfer.status == _Status.FAILED:
            self._start(job)
            reason = self._api.clean(transfer.failed_reason or "no reason was given")
            raise PlatformError(f"the transfer from the centre failed: {reason}")
        elif transfer.status in (_Status.NOT_BEGUN, _Status.MOVING):
            if transfer.status == _Status.NOT_BEGUN:
                self._start(job)
            raise NotReady("the files are on their way from the centre")
        else:
            raise PlatformError(f"the transfer has the unknown status {transfer.status}")

    def _doubt_emptiness(self, job: RemoteJob) -> None:
        """Raise `NotReady` until the transfer has been repeated, with a pause after each repeat."""
        repeats = self._repeats.get(job.id, 0)
        if not (repeats and self._for_repeat.lasts(f"{job.id} {repeats}")):
            if repeats >= REPEATS_IF_EMPTY:
                return
            self._start(job)
            self._count_repeat(job)
        raise NotReady("the centre has found no files yet")

    def _start(self, job: RemoteJob) -> None:
        self._api.call(Request("POST", BASE + path("trainjob/{}/modelMigrate", job.id)), Record)

    def _count_repeat(self, job: RemoteJob) -> None:
        """Each worker counts for itself, so several workers only ask more often."""
        with self._lock:
            self._repeats[job.id] = self._repeats.get(job.id, 0) + 1
            if len(self._repeats) > _MAX_REMEMBERED_JOBS:
                del self._repeats[next(iter(self._repeats))]

    def _files(
        self, transfer: _Transfer, job: RemoteJob, launch: Launch
    ) -> Iterator[File | Skipped]:
        """Yield the delivered files. The keys go only to the configured endpoint."""
        if transfer.migrate_service == _DATA_SERVICE:
            data_id = self._api.clean(transfer.data_id or "")
            raise Rejected(
                f"the files are in C2Net's data service, as {data_id}; PCM cannot read it"
            )
        bucket, folder = transfer.dest_bucket or "", (transfer.dest_object_key or "").strip("/")
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]{1,254}", bucket) or path_problem(folder):
            raise PlatformError("the transfer is done, but names no usable destination")
        place = self._api.clean(f"s3://{bucket}/{folder}")
        # It is not known how C2Net chooses the destination. If it follows the job's `output`, the
        # job's author chose the folder, and it may hold anything.
        if launch.work.output and not {job.id, job.name} & set(folder.split("/")):
            raise Rejected(f"the files are in {place}, which may also hold other jobs' files")
        endpoint = transfer.dest_endpoint or self._endpoint
        is_elsewhere = _host(endpoint) != _host(self._endpoint)
        where = f"the files are in {place} of another store, {self._api.clean(endpoint)}"
        # One store may have two addresses, so the configured one is tried in any case.
        is_empty = True
        try:
            for entry in self._store.files(bucket, folder):
                is_empty = False
                yield entry
        except PlatformError as error:
            if is_empty and is_elsewhere:
                raise PlatformError(f"{where}, and {error}") from None
            raise
        if is_empty and is_elsewhere:
            raise Rejected(where)


def _host(endpoint: str) -> str:
    return endpoint.rpartition("://")[2].rstrip("/").lower()
