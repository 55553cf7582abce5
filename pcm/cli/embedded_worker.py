"""The workers of `pcm run`, which it runs only while no other process does."""

from contextlib import suppress
from pathlib import Path

from pcm import lockfile
from pcm.cli.cells import counted
from pcm.cli.invocation import Invocation
from pcm.cli.worker_process import WorkerProcess
from pcm.domain.errors import PcmError
from pcm.domain.states import JobState

_MOST_RESTARTS = 3


class EmbeddedWorker:
    """`lock` is None where there is a broker, whose workers are the operator's to start."""

    def __init__(self, pcm: Invocation, lock: Path | None) -> None:
        self._pcm, self._lock = pcm, lock
        self._process: WorkerProcess | None = None
        self._restarts = 0

    @property
    def on_stage(self) -> bool:
        return self._process is not None and self._process.alive

    def step_in(self) -> bool:
        """Start the workers if none run, and say whether it did."""
        if self._lock is None or self.on_stage:
            return False
        self._bury()
        lock = lockfile.try_lock(self._lock)
        if lock is None:
            return False
        self._process = WorkerProcess(
            self._pcm.config, ["--log-level=error"], lock=lock, echo=self._echo
        )
        self._process.wait_until_ready()
        return True

    def leave(self, *, wait: bool) -> None:
        if self.on_stage:
            self._mention_active_jobs()
        if self._process and wait:
            self._process.stop()
        elif self._process:
            self._process.dismiss()

    def _mention_active_jobs(self) -> None:
        with suppress(PcmError):
            active = [state for state in JobState if not state.final]
            if count := len(self._pcm.client.list(state=active, limit=None)):
                self._pcm.output.note(
                    f"ending the workers with {counted(count, 'job')} still active;"
                    " unless another `pcm run` is waiting, start `pcm up` to carry on"
                )

    def _bury(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        process.dismiss()
        if process.ready:
            failure = process.wait_for_failure()
            self._restarts += 1
            if self._restarts > _MOST_RESTARTS:
                raise failure
            self._pcm.output.note(str(failure))

    def _echo(self, line: str) -> None:
        # What it says before it is ready is summed up in the error, if there is one.
        if self._process and self._process.ready:
            self._pcm.output.note(line)
