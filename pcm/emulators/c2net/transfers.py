"""The transfer that brings an ended job's files back from its centre."""

from dataclasses import dataclass
from enum import IntEnum
from time import time
from typing import TYPE_CHECKING, Literal

from pcm.emulators.c2net.api import Error, require
from pcm.emulators.c2net.records import Record
from pcm.emulators.sandbox import Files

if TYPE_CHECKING:
    from pcm.emulators.c2net.emulator import C2NetEmulator

Mishap = Literal["failed", "not_found", "nothing"]
"""A way in which a transfer can end without the job's files."""


class Status(IntEnum):
    NOT_BEGUN = 0
    DONE = 1
    FAILED = 2
    MOVING = 3
    NOTHING_TO_MOVE = 4


_ENDINGS: dict[Mishap | None, tuple[Status, str]] = {
    None: (Status.DONE, ""),
    "failed": (Status.FAILED, "the connection to the centre was reset"),
    "not_found": (Status.FAILED, "the source answered with HTTP 404"),
    "nothing": (Status.NOTHING_TO_MOVE, ""),
}


@dataclass
class _Transfer:
    ends_at: float
    mishap: Mishap | None
    delivered: bool = False


class Transfers:
    def __init__(self, site: "C2NetEmulator") -> None:
        self._site = site
        self._latest: dict[str, _Transfer] = {}

    def start(self, record: Record) -> None:
        """Start the job's transfer. One that is moving or done begins again."""
        site, job = self._site, record.job
        require(not job.active, Error.JOB_IS_ACTIVE)
        # Without a store, no files can arrive, and a job that ran is said to have had some.
        wrote = job.started_at and (site.store is None or self._files(record))
        mishap: Mishap | None = None
        if site.transfer_mishaps:
            mishap = site.transfer_mishaps.pop(0)
        elif not wrote or job.id in site.without_output:
            mishap = site.empty_transfer
        self._latest[job.id] = _Transfer(time() + site.moving_for, mishap)

    def describe(self, record: Record) -> dict[str, object]:
        """Return the reply to `modelMigrateInfo`."""
        site, job = self._site, record.job
        if site.transfers_start_themselves and not job.active and job.id not in self._latest:
            self.start(record)
        status, reason = self._catch_up(record)
        in_store = status is Status.DONE and not site.uses_data_service
        in_service = status is Status.DONE and site.uses_data_service
        return {
            "status": status.value,
            "failedReason": reason,
            "migrateTaskId": f"move-{job.id}" if job.id in self._latest else "",
            "migrateService": "urchin2.0" if site.uses_data_service else "",
            "dataId": f"data-{job.id}" if in_service else "",
            "srcEndpoint": f"s3.{record.placement.centre}.example.test",
            "srcBucket": "centre",
            "srcObjectKey": _key(record),
            "destEndpoint": record.task.output.get_back_endpoint if in_store else "",
            "destBucket": site.transfer_bucket if in_store else "",
            "destObjectKey": _key(record) if in_store else "",
            "destProxy": "",
        }

    def _catch_up(self, record: Record) -> tuple[Status, str]:
        transfer = self._latest.get(record.job.id)
        if transfer is None:
            return Status.NOT_BEGUN, ""
        if time() < transfer.ends_at:
            return Status.MOVING, ""
        if not transfer.delivered:
            self._deliver(record, transfer.mishap)
            transfer.delivered = True
        return _ENDINGS[transfer.mishap]

    def _deliver(self, record: Record, mishap: Mishap | None) -> None:
        site, store = self._site, self._site.store
        if store is None or site.uses_data_service or mishap in ("not_found", "nothing"):
            return
        if not store.is_at(record.task.output.get_back_endpoint):
            return
        files = self._files(record)
        if mishap == "failed":
            files = dict(list(files.items())[: len(files) // 2])
        store.ensure_bucket(site.transfer_bucket)
        store.write_folder(site.transfer_bucket, _key(record), files)
        # The destination has no final slash, so a careless listing also finds this neighbour.
        store.write_folder(site.transfer_bucket, f"{_key(record)}-log", {"move.log": b"moved\n"})

    def _files(self, record: Record) -> Files:
        return self._site.written(record.job.id) if record.task.output.used else {}


def _key(record: Record) -> str:
    """Return where the files go. C2Net chooses it, whatever location the create named."""
    return f"jobs/{record.job.id}/output"
