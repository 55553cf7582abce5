"""Starts workers for `pcm run` when there is no broker and no other process runs them."""

from contextlib import suppress
from pathlib import Path

from pcm import lockfile
from pcm.cli.formatting import format_count
from pcm.cli.invocation import Invocation
from pcm.cli.worker_process import WorkerProcess
from pcm.domain.errors import PcmError
from pcm.domain.states import JobState

_MAX_RESTARTS = 3


class EmbeddedWorker:
    """The worker process of one `pcm run`, which exists only while that run owns the file lock.

    With a server or a broker, the operator starts the workers, and this class does nothing.
    """

    def __init__(self, pcm: Invocation) -> None:
        self._pcm, self._lock = pcm, None if pcm.server else _lock_path(pcm)
        self._process: WorkerProcess | None = None
        self._restarts = 0

    @property
    def needed(self) -> bool:
        """Whether the installation relies on commands such as this one to run its workers."""
        return self._lock is not None

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.alive

    def start_if_needed(self) -> bool:
        """Start the workers unless some process already runs them. Return True if they started."""
        if self._lock is None or self.running:
            return False
        self._reap_dead_process()
        lock = lockfile.try_lock(self._lock)
        if lock is None:
            return False
        self._process = WorkerProcess(
            self._pcm.config, ["--log-level=error"], lock=lock, echo=self._echo
        )
        self._process.wait_until_ready()
        return True

    def stop(self, *, wait: bool) -> None:
        """Ask the workers to end and, with `wait`, wait until they have."""
        if self.running:
            self._warn_of_active_jobs()
        if self._process and wait:
            self._process.stop()
        elif self._process:
            self._process.request_stop()

    def _warn_of_active_jobs(self) -> None:
        with suppress(PcmError):
            active = [state for state in JobState if not state.final]
            if count := len(self._pcm.client.list(state=active, limit=None)):
                self._pcm.output.note(
                    f"ending the workers with {format_count(count, 'job')} still active;"
                    " unless another `pcm run` takes over, run `pcm up` to keep jobs moving"
                )

    def _reap_dead_process(self) -> None:
        """Report why the previous process died, and raise if it has died too many times."""
        process, self._process = self._process, None
        if process is None:
            return
        process.request_stop()
        if process.ready:
            failure = process.wait_for_failure()
            self._restarts += 1
            if self._restarts > _MAX_RESTARTS:
                raise failure
            self._pcm.output.note(str(failure))

    def _echo(self, line: str) -> None:
        # Lines logged during start-up are not shown. If the start fails, its error gives the cause.
        if self._process and self._process.ready:
            self._pcm.output.note(line)


def _lock_path(pcm: Invocation) -> Path | None:
    """Return the lock of the embedded workers, or None if the installation has a broker."""
    from pcm.services.upkeep import installation

    found = installation.identify(pcm.config)
    return None if pcm.config.broker_url else lockfile.lock_path(found, pcm.config.home)
