"""The record of what a platform was sent for one run, and the pace of a transfer's tries."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.catalogue.specs import Spec

KEPT_AFTER_END = timedelta(days=1)
"""How long a job's working folder stays on its platform, for whoever wants to look into it."""

_LONGEST_RETRY_PAUSE = timedelta(minutes=5)
_LONGEST_WAITING_PAUSE = timedelta(minutes=1)


@dataclass(frozen=True, kw_only=True)
class Staging:
    """The files of one run of one replica on one platform. The fields are columns.

    An attempt that the platform refuses uses up no run, so the next one finds the files in place.
    """

    id: str
    platform: str
    job_id: str
    replica: int
    run: int
    spec: Spec
    copies: Mapping[str, str]
    scope: Mapping[str, str]
    """Where on the platform the files went, as `Adapter.scope` gave it."""
    began_at: datetime
    notes: Mapping[str, str] | None = None
    """What `Adapter.stage` returned, or None until the files are all in place."""
    tries: int = 0
    """How many tries in a row have failed, to send the files or later to discard them."""
    due_at: datetime | None = None
    """When to discard the files. Under a lease, when the lease runs out."""
    lease: str | None = None


def staging_id(platform: str, job_id: str, replica: int, run: int) -> str:
    return f"{job_id}/{replica}/{run}/{platform}"


def retry_pause(failures: int) -> timedelta:
    """Return the pause after this many failed tries in a row: a second, and then twice as long."""
    pause: timedelta = timedelta(seconds=1) * 2 ** min(failures - 1, 10)
    return min(pause, _LONGEST_RETRY_PAUSE)


def waiting_pause(waited: timedelta) -> timedelta:
    """Return the pause before asking again for files that have been on their way for this long."""
    return max(timedelta(seconds=1), min(waited / 10, _LONGEST_WAITING_PAUSE))
