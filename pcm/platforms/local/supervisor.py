"""The detached process that runs one job and records how it ended.

It reads an `Order` on standard input and answers with one word. It claims the job's name
itself, so a worker that dies during a create leaves either a whole job or nothing.
It runs outside the `pcm` package, on the standard library and its two sibling modules.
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
from .state import JobFolder, Outcome, Record

CLAIMED, TAKEN = b"claimed", b"taken"

_TICK_SECONDS = 0.1
_LOG_DRAIN_SECONDS = 5
_SIGNAL_NAMES = {each.value: each.name for each in signal.Signals}
_START = "import sys; sys.path.append(sys.argv[1]); from local.supervisor import main; main()"


class Order(NamedTuple):
    """It travels through a pipe, so the job's variables reach no command line and no file."""

    home: str
    name: str
    kind: str
    host: str
    line: str
    folder: str
    environment: dict[str, str]
    stop_grace: float


def command_line(name: str) -> list[str]:
    """What starts a supervisor. The name is there for whoever reads `ps`."""
    platforms = str(Path(__file__).parent.parent)
    return [sys.executable, "-I", "-S", "-X", "utf8", "-c", _START, platforms, name]


def main() -> None:
    order = Order(**json.load(sys.stdin))
    # The worker reaps the first process at once, and the second is no longer its child.
    if os.fork():
        os._exit(0)
    signalled = _catch_signals()
    job = JobFolder(Path(order.home), order.name)
    claimed = job.claim(Record(order.kind, order.host, time.time()))
    _answer(CLAIMED if claimed else TAKEN)
    if not claimed:
        return

    def must_stop() -> bool:
        # Once its state has been deleted, nobody else could ever stop the job.
        return bool(signalled) or job.stop_requested() or not job.path.exists()

    job.end(_run(order, job, must_stop)._replace(ended_at=time.time()))


def _catch_signals() -> list[int]:
    """Collect requests to quit. The job inherits no signal that the worker ignored or blocked."""
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, lambda number, _: received.append(number))
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    return received


def _answer(word: bytes) -> None:
    """Reply to the worker, if it still lives, and let go of its pipes."""
    with suppress(BrokenPipeError):
        os.write(1, word)
    with Path(os.devnull).open("r+b") as nowhere:
        for descriptor in (0, 1, 2):
            os.dup2(nowhere.fileno(), descriptor)


def _run(order: Order, job: JobFolder, must_stop: Callable[[], bool]) -> Outcome:
    try:
        _furnish(job)
        copier = _start_log(job)
        shell = _start_shell(order, job, copier)
    except (OSError, subprocess.SubprocessError) as error:
        return Outcome("failed", f"the command could not be started: {error}")

    session = Session.led_by(shell.pid)
    while (status := shell.poll()) is None and not must_stop():
        time.sleep(_TICK_SECONDS)
    _end_all(session, order.stop_grace)
    shell.wait()
    _finish_log(copier)
    return Outcome("stopped") if status is None else _outcome(status)


def _furnish(job: JobFolder) -> None:
    for folder in (job.scratch, job.output, job.programs):
        folder.mkdir()
    # A script, since an interpreter started through a link would lose its virtual environment.
    python = job.programs / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o700)


def _start_log(job: JobFolder) -> subprocess.Popen[bytes]:
    """A process that copies a pipe to the log, and goes on if the supervisor dies.

    Given the file itself, a job would empty it with `echo > /dev/stderr`.
    """
    with job.log.open("ab") as log:
        return subprocess.Popen(
            ["cat", "-u"], stdin=subprocess.PIPE, stdout=log, start_new_session=True
        )


def _start_shell(
    order: Order, job: JobFolder, copier: subprocess.Popen[bytes]
) -> subprocess.Popen[bytes]:
    # The child notes its own session, and shares the job's lock until it has. So whenever the
    # supervisor dies, no command runs that a worker cannot find.
    return subprocess.Popen(
        ["/bin/sh", "-c", "--", order.line],
        cwd=order.folder,
        env=order.environment,
        stdout=copier.stdin,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        preexec_fn=lambda: job.note_session(Session.led_by(os.getpid())),
    )


def _end_all(session: Session, grace: float) -> None:
    session.terminate()
    deadline = time.monotonic() + grace
    while session.members():
        if time.monotonic() >= deadline:
            session.kill()
        time.sleep(_TICK_SECONDS)


def _finish_log(copier: subprocess.Popen[bytes]) -> None:
    try:
        copier.communicate(timeout=_LOG_DRAIN_SECONDS)
    except subprocess.TimeoutExpired:
        # A daemon that left the job's session still holds the pipe.
        copier.kill()
        copier.wait()


def _outcome(status: int) -> Outcome:
    if status == 0:
        return Outcome("succeeded", exit_code=0)
    if status < 0:
        name = _SIGNAL_NAMES.get(-status, f"signal {-status}")
        return Outcome("failed", f"killed by {name}", 128 - status)
    message = f"exit code {status}"
    if status - 128 in _SIGNAL_NAMES:
        message += f", which is how a shell reports {_SIGNAL_NAMES[status - 128]}"
    return Outcome("failed", message, status)
