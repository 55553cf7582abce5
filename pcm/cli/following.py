"""Following a job and its log to the end, through restarts of the workers and the database."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from pcm.cli.invocation import Invocation
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.jobs.log_text import Log

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

_PAUSE_SECONDS = 0.2
_FETCH_SECONDS = 1
# How long an ended job's log is tried for while its platform or worker gives nothing.
_PATIENCE_SECONDS = 5


class Follower:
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
        """As it was last seen."""
        self._client, self._output, self._write = pcm.client, pcm.output, write
        self._replica = replica
        self._piece = Log("", offset, complete=False)
        self._hopeful_at = time.monotonic()
        self._database_away = False

    def to_the_end(self, watch: Callable[["Job"], None] = lambda _: None) -> Log:
        """Returns the last piece. `watch` is given the job before each piece is fetched."""
        while True:
            try:
                self.job = self._client.get(self.job.id)
                watch(self.job)
                self._fetch()
            except DatabaseUnavailable as error:
                self._wait_for_database(error)
                continue
            if self._piece.complete:
                # The job may have ended since it was read.
                if self.job.state.final:
                    return self._piece
            elif time.monotonic() - self._hopeful_at > _PATIENCE_SECONDS:
                self._output.note(f"the log may be incomplete: {self._piece.problem}")
                return self._piece
            elif not self._piece.text:
                time.sleep(_PAUSE_SECONDS)

    def keep_hoping(self) -> None:
        """Whatever keeps the log back is about to pass, so the time so far does not count."""
        self._hopeful_at = time.monotonic()

    def _fetch(self) -> None:
        self._piece = self._client.logs(
            self.job.id, self._piece.offset, replica=self._replica, timeout=_FETCH_SECONDS
        )
        if self._database_away:
            self._database_away = False
            self._output.note("the database is back")
        self._write(self._piece.text)
        if self._piece.text or not (self.job.state.final and self._piece.problem):
            self.keep_hoping()

    def _wait_for_database(self, error: DatabaseUnavailable) -> None:
        if not self._database_away:
            self._database_away = True
            self._output.note(f"{error}; still trying")
        time.sleep(_FETCH_SECONDS)
        self.keep_hoping()
