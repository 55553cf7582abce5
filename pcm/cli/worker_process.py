"""The child process that runs every queue's worker: `python -m workers`."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING, cast

from pcm.cli.errors import Status
from pcm.domain.errors import DatabaseUnavailable, InvalidInput, PcmError, WorkersFailed

if TYPE_CHECKING:
    from pcm.config import Config

_ERRORS = {int(Status.BAD_INPUT): InvalidInput, int(Status.UNAVAILABLE): DatabaseUnavailable}


class WorkerProcess:
    """It ends when its standard input closes, so it cannot outlive this process for long.

    It takes over the descriptor `lock`, so that the lock is free exactly when it has gone.
    `echo` is given each line that it logs.
    """

    def __init__(
        self,
        config: "Config",
        arguments: Sequence[str],
        *,
        lock: int | None,
        echo: Callable[[str], None],
    ) -> None:
        self.flower_port: int | None = None
        self.ready = False
        self._echo = echo
        self._complaint: str | None = None
        self._last_line = ""
        self._settled = threading.Event()
        # Passing on the resolved URLs instead would take away the implicit platform `local`.
        located = {"PCM_CONFIG": str(config.path)} if config.path else {}
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "workers", *arguments],
                env=os.environ | located,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=() if lock is None else (lock,),
                # The terminal's Ctrl-C must not end the workers that are to stop the job.
                start_new_session=True,
            )
        except OSError as error:
            raise WorkersFailed(f"the workers did not start: {error}") from None
        finally:
            if lock is not None:
                os.close(lock)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def wait_until_ready(self) -> None:
        self._settled.wait()
        if not self.ready:
            raise self.wait_for_failure()

    def wait_for_failure(self) -> PcmError:
        """Wait until it ends unasked, and say why it did."""
        status = self._child.wait()
        self._reader.join(1)
        if self._complaint:
            return _ERRORS.get(status, WorkersFailed)(self._complaint)
        what = "ended" if self.ready else "did not start"
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        words = f": {self._last_line}" if self._last_line and status > 0 else ""
        return WorkersFailed(f"the workers {what} ({how}){words}")

    def dismiss(self) -> None:
        """Ask it to finish the calls that it has begun, and end."""
        cast(IO[bytes], self._child.stdin).close()

    def stop(self) -> None:
        """Dismiss it and wait. A Ctrl-C meanwhile kills it, which leases make safe."""
        self.dismiss()
        with suppress(KeyboardInterrupt):
            self._child.wait()
        self.kill()

    def kill(self) -> None:
        self.dismiss()
        self._child.kill()
        self._child.wait()
        self._reader.join(1)

    def _read(self) -> None:
        with cast(IO[bytes], self._child.stdout) as lines:
            for line in lines:
                self._hear(line.decode(errors="replace").rstrip())
        self._settled.set()

    def _hear(self, line: str) -> None:
        match line.split(" ", 1):
            case ["ready"]:
                self.ready = True
                self._settled.set()
            case ["flower", port] if port.isdecimal():
                self.flower_port = int(port)
            case ["pcm:", complaint] if not self.ready:
                self._complaint = complaint
            case _ if line:
                self._last_line = line
                self._echo(line)
