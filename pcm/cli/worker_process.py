"""Starts and supervises `python -m workers`, the child process that serves every queue."""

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

_ERROR_BY_STATUS = {
    int(Status.BAD_INPUT): InvalidInput,
    int(Status.UNAVAILABLE): DatabaseUnavailable,
}


class WorkerProcess:
    """The child process. It ends when its standard input closes, so it cannot outlive us for long.

    The child takes over the file descriptor `lock`, so the lock is released exactly when the child
    ends. `echo` is called with each line that the child logs.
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
        self._startup_error: str | None = None
        self._last_line = ""
        self._ready_or_ended = threading.Event()
        # The child gets the file's path and not the resolved URLs, because setting the URLs would
        # remove the implicit platform `local`.
        config_variable = {"PCM_CONFIG": str(config.path)} if config.path else {}
        try:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "workers", *arguments],
                env=os.environ | config_variable,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=() if lock is None else (lock,),
                # Ctrl-C at the terminal must not reach the workers, which have to stop the job.
                start_new_session=True,
            )
        except OSError as error:
            raise WorkersFailed(f"the workers did not start: {error}") from None
        finally:
            if lock is not None:
                os.close(lock)
        self._reader = threading.Thread(target=self._read_output, daemon=True)
        self._reader.start()

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def wait_until_ready(self) -> None:
        self._ready_or_ended.wait()
        if not self.ready:
            raise self.wait_for_failure()

    def wait_for_failure(self) -> PcmError:
        """Wait for the child to end by itself, and return an error that says why it did."""
        status = self._child.wait()
        self._reader.join(1)
        if self._startup_error:
            error: type[PcmError] = _ERROR_BY_STATUS.get(status, WorkersFailed)
            return error(self._startup_error)
        what = "ended" if self.ready else "did not start"
        how = f"signal {-status}" if status < 0 else f"exit status {status}"
        detail = f": {self._last_line}" if self._last_line and status > 0 else ""
        return WorkersFailed(f"the workers {what} ({how}){detail}")

    def request_stop(self) -> None:
        """Ask the child to finish the calls that it has begun, and then to end."""
        cast(IO[bytes], self._child.stdin).close()

    def stop(self) -> None:
        """Ask the child to end, and wait. Ctrl-C kills it, which is safe because leases expire."""
        self.request_stop()
        with suppress(KeyboardInterrupt):
            self._child.wait()
        self.kill()

    def kill(self) -> None:
        self.request_stop()
        self._child.kill()
        self._child.wait()
        self._reader.join(1)

    def _read_output(self) -> None:
        with cast(IO[bytes], self._child.stdout) as lines:
            for line in lines:
                self._handle_line(line.decode(errors="replace").rstrip())
        self._ready_or_ended.set()

    def _handle_line(self, line: str) -> None:
        """Act on `ready`, `flower PORT` or a start-up error, and echo any other line."""
        match line.split(" ", 1):
            case ["ready"]:
                self.ready = True
                self._ready_or_ended.set()
            case ["flower", port] if port.isdecimal():
                self.flower_port = int(port)
            case ["pcm:", message] if not self.ready:
                self._startup_error = message
            case _ if line:
                self._last_line = line
                self._echo(line)
