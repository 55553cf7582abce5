"""The detached process that runs one job and records how it ended.

It reads a `StartRequest` as JSON on standard input. It answers `CLAIMED`, `TAKEN`, `BUSY` and the
number of free cards, or `FAILED` and the number of the error that kept it from creating anything.
It claims the job's name and cards itself, so a worker that dies during a create leaves either a
whole job or nothing.

It runs outside the `pcm` package, and imports only the standard library and modules beside it.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from . import log_copier
from .card_locks import CardLocks, TooFewCards
from .command import POLL_SECONDS, Command
from .output_marks import OutputMarks
from .state import JobFolder, Outcome, StartRecord

CLAIMED, TAKEN, BUSY, FAILED = b"claimed", b"taken", b"busy ", b"failed "

_LOOPBACK = "127.0.0.1"
_USUAL_MASTER_PORT = 29500
_PORT_TRIES = 100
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
    shell: str
    """The path of the shell that runs `line`."""
    line: str
    folder: str
    environment: dict[str, str]
    stop_grace: float
    checkpoint: str
    """The job's `PCM_CHECKPOINT`, which an earlier attempt may have made."""
    cards: int = 0
    """How many of `candidate_cards` the job must have to itself."""
    candidate_cards: Sequence[str] = ()
    """The UUIDs of the cards that suit the job, in order of preference."""
    named_output: str = ""
    """The job's `output`, if it has one."""
    marks: str = ""
    """The folder in which to record when the job used `named_output`."""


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
    record, cards = StartRecord(request.kind, request.host, time.time()), CardLocks(job)
    try:
        Path(request.checkpoint).mkdir(parents=True, exist_ok=True)
        if request.cards:
            claimed = cards.claim(record, request.candidate_cards, request.cards)
        else:
            claimed = job.claim(record)
    except TooFewCards as error:
        _answer(BUSY + str(error.free).encode())
        return
    except OSError as error:
        # Another supervisor may have claimed the name, and taken the last of the disk to do so.
        _answer(TAKEN if job.path.exists() else FAILED + str(error.errno).encode())
        return
    _answer(CLAIMED if claimed else TAKEN)
    if not claimed:
        return

    def must_stop() -> bool:
        # The job also stops if its folder is deleted, because nobody could stop it later.
        return bool(signals_received) or job.stop_requested() or job.is_deleted()

    with _reserved_port() as port:
        environment = {"PCM_MASTER_PORT": str(port)} | request.environment
        if request.cards:
            # This overrides the job's own `env`, which could name another job's cards.
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(cards.uuids)
        outcome = _run(request._replace(environment=environment), job, must_stop)
    # The cards are freed first, because PCM sends the next job as soon as it sees this one's end.
    cards.release()
    _record_end(job, outcome._replace(ended_at=time.time()))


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


@contextmanager
def _reserved_port() -> Iterator[int]:
    """Yield a free TCP port that no other job on this host is given until the block ends.

    The job must be able to bind it, so what supervisors hold is the UDP port of the same number.
    """
    for _ in range(_PORT_TRIES):
        with suppress(OSError), socket.socket() as free:
            free.bind((_LOOPBACK, 0))
            reservation = socket.socket(type=socket.SOCK_DGRAM)
            reservation.bind(free.getsockname())
            break
    else:
        # A worker may have no network at all. Most jobs need no port, so they still run.
        yield _USUAL_MASTER_PORT
        return
    with reservation:
        yield reservation.getsockname()[1]


def _run(request: StartRequest, job: JobFolder, must_stop: Callable[[], bool]) -> Outcome:
    """Run the job until it exits or must stop, then end any processes that are left."""
    arguments = [request.shell, "-c", "--", request.line]
    marks = OutputMarks(job, request.named_output, request.marks)
    try:
        copier = _start_log_copier(job)
        command = Command(job, arguments, request.folder, request.environment, copier.stdin)
    except (OSError, subprocess.SubprocessError) as error:
        marks.end()
        return Outcome("failed", f"the command could not be started: {error}")

    while (status := command.poll()) is None and not must_stop():
        marks.beat()
        time.sleep(POLL_SECONDS)
    outcome = Outcome("stopped") if status is None else _outcome_from_status(status)
    with suppress(OSError):
        job.save_pending_outcome(outcome)
    command.end(request.stop_grace, marks.beat)
    marks.end()
    if cause := _drain_log(copier):
        notes = (outcome.message, f"part of the log could not be written: {cause}")
        return outcome._replace(message="; ".join(filter(None, notes)))
    return outcome


def _start_log_copier(job: JobFolder) -> subprocess.Popen[bytes]:
    """Start the log's copier, and return once it has detached itself.

    The job is not given the file itself, because `echo > /dev/stderr` would then empty it.
    """
    with job.log.open("ab") as log:
        copier = subprocess.Popen(
            [sys.executable, "-I", "-S", log_copier.__file__],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    if status := copier.wait():
        raise OSError(f"the log's copier exited with code {status}")
    return copier


def _drain_log(copier: subprocess.Popen[bytes]) -> str:
    """Wait until the log is complete. Return why part of it was lost, or else an empty text."""
    try:
        return copier.communicate(timeout=_LOG_DRAIN_SECONDS)[1].decode(errors="replace")
    except subprocess.TimeoutExpired:
        # The job passed the pipe to a process that is not its own, such as a shared ssh connection.
        return ""


def _record_end(job: JobFolder, outcome: Outcome) -> None:
    """Keep trying to write the outcome, since without one the job would fail and run again.

    On a copy-on-write file system that is full, even the reserved file cannot be written.
    """
    while not job.is_deleted():
        with suppress(OSError):
            job.end(outcome)
            return
        time.sleep(POLL_SECONDS)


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
