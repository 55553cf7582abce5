"""Sends a stop to a platform.

A request to stop a job only marks its attempts as `stopping`. `checking` claims those, sends the
stop from here, and repeats it until the platform reports that the remote job has ended.
A remote job with no live attempt, such as a duplicate, is stopped by `strays` instead.
"""

from typing import NamedTuple

from pcm.domain.platforms.remote import RemoteJob
from pcm.platforms import BadCredentials, NoSuchJob, Throttled
from pcm.services.worker.platform_handle import PlatformHandle


class StopResult(NamedTuple):
    sent: bool
    """The platform took the stop, or said that it has no such job."""
    trouble: str | None = None
    """Why the stop failed, if it did."""


def send_stop(handle: PlatformHandle, job: RemoteJob) -> StopResult:
    """Ask the platform to stop a job. Only errors that put the platform on hold are raised."""
    error = handle.call(lambda: handle.adapter.stop(job))
    if isinstance(error, BadCredentials | Throttled):
        raise error
    if error is None or isinstance(error, NoSuchJob):
        return StopResult(sent=True)
    return StopResult(sent=False, trouble=f"the stop failed: {error}")
