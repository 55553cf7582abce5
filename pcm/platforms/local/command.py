"""Runs a job's command as the supervisor's child, and ends everything that the command starts.

The supervisor loads this module, so it may import only the standard library.
"""

import ctypes
import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

from . import process_table
from .processes import JobProcesses, Session, signal_group
from .state import JobFolder

POLL_SECONDS = 0.1

_PR_SET_CHILD_SUBREAPER = 36


class Command:
    """A running command. From its start, every child of this process counts as the job's."""

    def __init__(
        self,
        job: JobFolder,
        arguments: Sequence[str],
        folder: str,
        environment: Mapping[str, str],
        output: IO[bytes] | None,
    ) -> None:
        adopter = os.getpid() if _adopt_orphans() else None
        # The child saves its own session before it runs the shell, and shares the job's lock until
        # then. So no matter when the supervisor dies, a worker can find every command that runs.
        self._shell = subprocess.Popen(
            arguments,
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
            preexec_fn=lambda: job.save_session(
                Session.led_by(os.getpid(), process_table.mark_this_process())
            ),
        )
        self._processes = JobProcesses(job.name, Session.led_by(self._shell.pid), adopter)

    def poll(self) -> int | None:
        """Return the shell's status as `Popen.returncode` gives it, or None while it runs."""
        self._reap_children()
        return self._shell.returncode

    def end(self, grace: float, while_waiting: Callable[[], None]) -> None:
        """Send SIGTERM, and SIGKILL after `grace` seconds. Return when every process is gone."""
        self._processes.terminate()
        deadline = time.monotonic() + grace
        # While orphans are adopted, the job has a process exactly as long as this one has a child.
        while self._reap_children() or self._processes.any_running():
            if time.monotonic() >= deadline:
                _kill_children()
                self._processes.kill()
            while_waiting()
            time.sleep(POLL_SECONDS)

    def _reap_children(self) -> bool:
        """Collect the children that have ended, and return whether any is left."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                pid, status = ended
                if pid == self._shell.pid and self._shell.returncode is None:
                    self._shell.returncode = os.waitstatus_to_exitcode(status)
        except ChildProcessError:
            return False
        return True


def _adopt_orphans() -> bool:
    """Become the parent of each descendant whose own parent exits. Return whether that worked."""
    if not process_table.ON_LINUX:
        return False
    arguments = map(ctypes.c_ulong, (1, 0, 0, 0))
    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *arguments) == 0)


def _kill_children() -> None:
    """Kill the newest children first, to catch one that forks and exits faster than a full search.

    A child's id cannot be reused until this process has collected it.
    """
    for pid in reversed(process_table.own_children()):
        with suppress(ProcessLookupError):
            signal_group(os.getpgid(pid), signal.SIGKILL)
