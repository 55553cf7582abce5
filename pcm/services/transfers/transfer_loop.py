"""What the duties that stage, collect and discard files have in common."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta

from pcm.domain import names
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.origin import Origin
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.transfers.files import File, Files, Readable
from pcm.domain.transfers.staging import Staging
from pcm.platforms import Launch, NotReady, PlatformError, Throttled
from pcm.services.worker.claim_loop import Claim, ClaimLoop, Result
from pcm.services.worker.lease_check import Withheld
from pcm.services.worker.platform_handle import PlatformHandle

log = logging.getLogger(__name__)

MAX_CONCURRENCY = 4
LONGEST_WAIT = timedelta(days=1)
"""How long a transfer may be put off by the errors in `DELAYS`."""
DELAYS = (NotReady, Throttled, Withheld)
"""The errors that only put a transfer off, and so use up none of its tries."""
_SECONDS_BETWEEN_EMPTY_CLAIMS = 1


class Interrupted(Exception):
    """The worker is shutting down, so another worker is to do the transfer."""


class TransferLoop(ClaimLoop[Claim, Result]):
    """A transfer may last for hours. Meanwhile this looks for more work only once a second."""

    _claim_at = 0.0

    def may_claim(self) -> bool:
        if time.monotonic() < self._claim_at:
            return False
        self._claim_at = time.monotonic() + _SECONDS_BETWEEN_EMPTY_CLAIMS
        return super().may_claim()

    def _store(self, results: Sequence[tuple[Claim, Result | PlatformError]]) -> None:
        self._claim_at = 0.0
        super()._store(results)


def launch_of(
    handle: PlatformHandle,
    run: AttemptRecord | Staging,
    document: JobSpec,
    staging: Staging | None,
) -> Launch:
    """Return what an adapter is told of an attempt, or of a run's files. It has no secrets."""
    return Launch(
        name=run.remote_name if isinstance(run, AttemptRecord) else "",
        job_id=run.job_id,
        replica=run.replica,
        work=document.work_on(run.platform, run.copies),
        offer=run.spec,
        folder=document.folder,
        over_http=document.origin is not Origin.DIRECT,
        scope=(staging or run).scope,
        run=run.run,
        run_name=names.run_name(handle.context.installation, run.job_id, run.replica, run.run),
        staged=staging.notes if staging else None,
    )


def logged(summary: str, error: Exception) -> str:
    """Log an error that may say where storage or the database is. Return what users may read."""
    log.warning("%s: %s", summary, error)
    return f"{summary}; the worker's log has the cause"


def until_closing(files: Files, closing: threading.Event) -> Files:
    """Return the same files, whose reads raise `Interrupted` once the worker is shutting down."""

    def interruptible() -> Iterator[File]:
        return (replace(file, data=UntilClosing(file.data, closing)) for file in files())

    return interruptible


class UntilClosing:
    def __init__(self, data: Readable, closing: threading.Event) -> None:
        self._data, self._closing = data, closing

    def read(self, size: int, /) -> bytes:
        if self._closing.is_set():
            raise Interrupted
        return self._data.read(size)
