"""The detached process that runs one job and records how it ended.

It reads a `StartRequest` as JSON on standard input, and answers `CLAIMED` or `TAKEN`. It claims the
job's name itself, so a worker that dies during a create leaves either a whole job or nothing.

It runs outside the `pcm` package, and imports only the standard library, `processes` and `state`.
"""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .processes import Session
from .state import JobFolder, Outcome, StartRecord

CLAIMED, TAKEN = b"claimed", b"taken"

_POLL_SECONDS = 0.1
_LOG_DRAIN_SECONDS = 5
_SIGNAL_NAMES = {each.value: each.name for each in signal.Signals}
_BOOTSTRAP = "import sys; sys.path.append(sys.argv[1]); from local.supervisor import main; main()"


class StartRequest(NamedTuple):
    """What a supervisor needs in order to run a job.

    It is sent through a pipe, so that the job's variables appear in no command line and no file.
    """

    home: str
    name: str
    kind: str
    host: str
    line: str
    folder: str
    environment: dict[str, str]
    stop_grace: float


def command_line(name: str) -> list[str]:
    """Return the command that starts a supervisor. The name is there only to show in `ps`."""
    platforms = str(Path(__file__).parent.parent)
    return [sys.executable, "-I", "-S", "-X", "utf8", "-c", _BOOTSTRAP, platforms, name]


def main() -> None:
    request = StartRequest(**json.load(sys.stdin))
    # After the fork, the parent exits and the worker reaps it at once. The child carries on as the
    # supervisor, and is not the worker's child.
    if os.fork():
        os._exit(0)
    signals_received = _catch_signals()
    job = JobFolder(Path(request.home), request.name)
    claimed = job.claim(StartRecord(request.kind, request.host, time.time()))
    _answer(CLAIMED if claimed else TAKEN)
    if not claimed:
        return

    def must_stop() -> bool:
        # The job also stops if its folder is deleted, because nobody could stop it later.
        return bool(signals_received) or job.stop_requested() or not job.path.exists()

    job.end(_run(request, job, must_stop)._replace(ended_at=time.time()))


def _catch_signals() -> list[int]:
    """Return a list that collects the signals which ask the supervisor to quit.

    Signals that the worker ignored or blocked are also reset, so that the job does not inherit
    that.
    """
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda number, _: received.append(number))
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    return received


def _answer(word: bytes) -> None:
    """Reply to the worker, if it is still alive, and then close the pipes to it."""
    with suppress(BrokenPipeError):
        os.write(1, word)
    with Path(os.devnull).open("r+b") as devnull:
        for descriptor in (0, 1, 2):
            os.dup2(devnull.fileno(), descriptor)


def _run(request: StartRequest, job: JobFolder, must_stop: Callable[[], bool]) -> Outcome:
    """Run the job until it exits or must stop, then end any processes that are left."""
    try:
        _prepare_folders(job)
        copier = _start_log_copier(job)
        shell = _start_shell(request, job, copier)
    except (OSError, subprocess.SubprocessError) as error:
        return Outcome("failed", f"the command could not be started: {error}")

    session = Session.led_by(shell.pid)
    while (status := shell.poll()) is None and not must_stop():
        time.sleep(_POLL_SECONDS)
    _end_processes(session, request.stop_grace)
    shell.wait()
    _drain_log(copier)
    return Outcome("stopped") if status is None else _outcome_from_status(status)


def _prepare_folders(job: JobFolder) -> None:
    """Make the job's own folders, and a `python` command for hosts that have none on `PATH`."""
    for folder in (job.scratch, job.output, job.bin_folder):
        folder.mkdir()
    # This is a script and not a link, because Python started through a link would lose its virtual
    # environment.
    python = job.bin_folder / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o700)


def _start_log_copier(job: JobFolder) -> subprocess.Popen[bytes]:
    """Start a process that copies a pipe to the log, and carries on if the supervisor dies.

    The job is not given the file itself, because `echo > /dev/stderr` would then empty it.
    """
    with job.log.open("ab") as log:
        return subprocess.Popen(
            ["cat", "-u"], stdin=subprocess.PIPE, stdout=log, start_new_session=True
        )


def _start_shell(
    request: StartRequest, job: JobFolder, copier: subprocess.Popen[bytes]
) -> subprocess.Popen[bytes]:
    # The child saves its own session before it runs the shell, and shares the job's lock until
    # then. So no matter when the supervisor dies, a worker can find every command that runs.
    return subprocess.Popen(
        ["/bin/sh", "-c", "--", request.line],
        cwd=request.folder,
        env=request.environment,
        stdout=copier.stdin,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=lambda: job.save_session(Session.led_by(os.getpid())),
    )


def _end_processes(session: Session, grace: float) -> None:
    """Send SIGTERM, and SIGKILL after `grace` seconds. Return when every process is gone."""
    session.terminate()
    deadline = time.monotonic() + grace
    while session.members():
        if time.monotonic() >= deadline:
            session.kill()
        time.sleep(_POLL_SECONDS)


def _drain_log(copier: subprocess.Popen[bytes]) -> None:
    try:
        copier.communicate(timeout=_LOG_DRAIN_SECONDS)
    except subprocess.TimeoutExpired:
        # A daemon that left the job's session still has the pipe open.
        copier.kill()
        copier.wait()


def _outcome_from_status(status: int) -> Outcome:
    if status == 0:
        return Outcome("succeeded", exit_code=0)
    if status < 0:
        name = _SIGNAL_NAMES.get(-status, f"signal {-status}")
        return Outcome("failed", f"killed by {name}", 128 - status)
    message = f"exit code {status}"
    if status - 128 in _SIGNAL_NAMES:
        message += f", which is how a shell reports {_SIGNAL_NAMES[status - 128]}"
    return Outcome("failed", message, status)
