"""Describes the transfer that brings an ended job's files back from its centre."""

from dataclasses import dataclass
from enum import IntEnum
from time import time

from pcm.emulators.c2net.records import Record


class Status(IntEnum):
    NOT_BEGUN = 0
    DONE = 1
    FAILED = 2
    MOVING = 3


@dataclass(frozen=True)
class Transfer:
    done_at: float
    has_files: bool

    @property
    def status(self) -> Status:
        if time() < self.done_at:
            return Status.MOVING
        return Status.DONE if self.has_files else Status.FAILED


def describe(record: Record, transfer: Transfer | None) -> dict[str, object]:
    """Return the reply to `modelMigrateInfo`.

    C2Net chooses the destination, which is not the location that the create named.
    """
    status = transfer.status if transfer else Status.NOT_BEGUN
    done, key = status is Status.DONE, f"jobs/{record.job.id}/output"
    return {
        "status": status.value,
        "failedReason": "the source answered with HTTP 404" if status is Status.FAILED else "",
        "srcEndpoint": f"s3.{record.placement.centre}.example.test",
        "srcBucket": "centre",
        "srcObjectKey": key,
        "destEndpoint": record.task.output.get_back_endpoint if done else "",
        "destBucket": "transfers" if done else "",
        "destObjectKey": key if done else "",
    }
