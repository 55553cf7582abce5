"""Follows a job and its log to the end, even if the workers, database or server restart."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from pcm.cli.invocation import Invocation
from pcm.cli.outages import Outage
from pcm.domain.errors import PcmError
from pcm.domain.jobs.log_text import Log

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

_POLL_SECONDS = 0.2
_FETCH_SECONDS = 1
# Once a job has ended, its log is given up after fetches have failed for this long.
GIVE_UP_SECONDS = 5


class LogFollower:
    def __init__(
        self,
        pcm: Invocation,
        job: "Job",
        write: Callable[[str], None],
        *,
        replica: int = 0,
        offset: int = 0,
    ) -> None:
        self.job = job
        """The job as it was last read."""
        self._client, self._output, self._write = pcm.client, pcm.output, write
        self._replica = replica
        self._chunk = Log("", offset, complete=False)
        self._timeout_started_at = time.monotonic()
        self._outage = Outage(pcm)

    @property
    def jobs(self) -> list["Job"]:
        return [self.job]

    def follow(self, watch: Callable[["Job"], None] = lambda _: None) -> Log:
        """Write the log until it is complete or is given up, and return the last chunk.

        `watch` is called with the job before each chunk is fetched.
        """
        while True:
            try:
                self.job = self._client.get(self.job.id)
                watch(self.job)
                self._fetch()
            except PcmError as error:
                self._outage.endure(error)
                time.sleep(_FETCH_SECONDS)
                self.restart_timeout()
                continue
            if self._chunk.complete:
                # If the job was still active when it was read, go round again for its final state.
                if self.job.state.final:
                    return self._chunk
            elif time.monotonic() - self._timeout_started_at > GIVE_UP_SECONDS:
                self._output.note(f"the log may be incomplete: {self._chunk.problem}")
                return self._chunk
            elif not self._chunk.text:
                time.sleep(_POLL_SECONDS)

    def restart_timeout(self) -> None:
        """Restart the wait for an ended job's log, because there is reason to expect more of it."""
        self._timeout_started_at = time.monotonic()

    def _fetch(self) -> None:
        self._chunk = self._client.logs(
            self.job.id, self._chunk.offset, replica=self._replica, timeout=_FETCH_SECONDS
        )
        self._outage.end()
        self._write(self._chunk.text)
        if self._chunk.text or not (self.job.state.final and self._chunk.problem):
            self.restart_timeout()
