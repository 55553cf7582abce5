"""Starts, kills, freezes and restarts beat, the workers and the HTTP servers.

Each runs `celery -A workers` or `pcm serve`, and is forked from a process that has already done the
imports.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing import forkserver
from multiprocessing.context import ForkServerContext
from pathlib import Path
from typing import NamedTuple

from celery.__main__ import main as celery

from benchmarks.chaos.schedule import (
    CONTROL,
    IN_TRANSFERS,
    QUEUES,
    SERVERS,
    WORKERS_PER_QUEUE,
    Moment,
)
from benchmarks.chaos.server_hooks import install_server_hooks
from benchmarks.chaos.transfer_hooks import Ambush, install_transfer_hooks
from benchmarks.chaos.worker_hooks import Breakpoint, Sabotage, install_hooks
from pcm.cli.main import main as pcm
from pcm.domain.duties import CONTROL_QUEUE, queue_name
from tests.support.servers import HOST, reserve_port

BEAT = "beat"
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A worker that starts while the database is down exits with this code, and expects a restart.
_NO_DATABASE_EXIT_CODE = 3
_SERVER_START_SECONDS = 120
_SERVER_STOP_SECONDS = 30
_AMBUSH_SECONDS = 20

Program = Callable[[Path, list[str], Breakpoint, Sabotage | None], None]


def start_fork_server() -> ForkServerContext:
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([__name__, "tests.support.preload"])
    # The fork server inherits these ignored signals, and so survives a signal to the whole process
    # group. It has to, because no other process can reap its children.
    handlers = {each: signal.signal(each, signal.SIG_IGN) for each in ENDING_SIGNALS}
    forkserver.ensure_running()
    for each, handler in handlers.items():
        signal.signal(each, handler)
    return forks


def queue_of(name: str) -> str:
    return CONTROL_QUEUE if name == CONTROL else queue_name(name)


class AffectedProcess(NamedTuple):
    pid: int | None
    hit: bool


class SupervisedProcess:
    """Beat, a worker or a server. It keeps its name when its process is replaced by a new one."""

    def __init__(
        self, supervisor: "Supervisor", name: str, program: Program, arguments: list[str]
    ) -> None:
        self.name = name
        self._supervisor, self._program, self._arguments = supervisor, program, arguments
        self._breakpoint = Breakpoint()
        self._fault_lock = threading.RLock()
        self._start()

    @contextmanager
    def reserved(self, pid: int) -> Iterator[bool]:
        """Give True, and keep other faults away, if this is the process `pid` and none is on it."""
        if self._process.pid != pid or not self._fault_lock.acquire(blocking=False):
            yield False
            return
        try:
            yield True
        finally:
            self._fault_lock.release()

    @contextmanager
    def killed(self, moment: Moment) -> Iterator[AffectedProcess]:
        with self._fault_lock:
            self._restart_if_ended()
            with self._breakpoint.pause_at(moment) as hit:
                self.end()
            try:
                yield AffectedProcess(self._process.pid, hit)
            finally:
                self._start()

    @contextmanager
    def frozen(self, moment: Moment) -> Iterator[AffectedProcess]:
        with self._fault_lock:
            self._restart_if_ended()
            with self._breakpoint.pause_at(moment) as hit:
                self._signal(signal.SIGSTOP)
            try:
                yield AffectedProcess(self._process.pid, hit)
            finally:
                self._signal(signal.SIGCONT)

    def supervise(self) -> None:
        """Restart the process if it has ended, unless a fault is being injected into it."""
        if self._fault_lock.acquire(blocking=False):
            try:
                self._restart_if_ended()
            finally:
                self._fault_lock.release()

    def end(self) -> None:
        self._signal(signal.SIGKILL)
        self._process.join()

    def _signal(self, number: signal.Signals) -> None:
        if self._process.pid and self._process.exitcode is None:
            os.kill(self._process.pid, number)

    def _restart_if_ended(self) -> None:
        if (code := self._process.exitcode) is not None:
            if code != _NO_DATABASE_EXIT_CODE or self._program is _run_server:
                self._supervisor.crashes.append(f"{self.name} ended with status {code}")
            self._start()

    def _start(self) -> None:
        supervisor = self._supervisor
        run_arguments = (
            supervisor.folder,
            self.name,
            self._program,
            self._arguments,
            self._breakpoint,
            supervisor.ambushes,
            supervisor.sabotage,
        )
        self._process = supervisor.forks.Process(target=_run, args=run_arguments)
        self._process.start()


class SupervisedServer(SupervisedProcess):
    @contextmanager
    def stopped(self, moment: Moment) -> Iterator[AffectedProcess]:
        """Send SIGTERM, let the paused request go on, and expect the server to end cleanly."""
        with self._fault_lock:
            self._restart_if_ended()
            with self._breakpoint.pause_at(moment) as hit:
                self._signal(signal.SIGTERM)
            self._process.join(_SERVER_STOP_SECONDS)
            if (code := self._process.exitcode) != 0:
                outcome = "did not end" if code is None else f"ended with status {code}"
                self._supervisor.crashes.append(f"{self.name} {outcome} after SIGTERM")
                self.end()
            try:
                yield AffectedProcess(self._process.pid, hit)
            finally:
                self._start()

    def _start(self) -> None:
        """Return once the server listens, so that the next fault never takes the only one."""
        log = self._supervisor.folder / f"{self.name}.log"
        log.touch()
        earlier, give_up_at = log.stat().st_size, time.monotonic() + _SERVER_START_SECONDS
        super()._start()
        while b"the server is at" not in log.read_bytes()[earlier:]:
            if self._process.exitcode is not None or time.monotonic() > give_up_at:
                self.end()
                raise RuntimeError(f"{self.name} did not start; its log is {log}")
            time.sleep(0.05)


class Supervisor:
    def __init__(self, forks: ForkServerContext, folder: Path, sabotage: Sabotage | None) -> None:
        self.forks, self.folder, self.sabotage = forks, folder, sabotage
        self.crashes: list[str] = []
        self.processes: dict[str, SupervisedProcess] = {}
        """Beat and the workers, by name."""
        self.servers: list[SupervisedServer] = []
        self.ambushes = {moment: Ambush() for moment in IN_TRANSFERS}
        self._reservation = reserve_port()
        self._port = self._reservation.getsockname()[1]
        self.url = f"http://{HOST}:{self._port}"
        """The address that the servers share."""

    def start(self) -> None:
        self.processes[BEAT] = SupervisedProcess(self, BEAT, _run_celery, ["beat"])
        for queue in QUEUES:
            for name in (f"{queue}-{number}" for number in range(WORKERS_PER_QUEUE)):
                arguments = ["worker", "-Q", queue_of(queue), "-n", f"{name}@%h"]
                self.processes[name] = SupervisedProcess(self, name, _run_celery, arguments)
        arguments = ["serve", "--address", HOST, "--port", str(self._port), "--log-level", "info"]
        for number in range(SERVERS):
            self.servers.append(SupervisedServer(self, f"server-{number}", _run_server, arguments))

    def supervise(self) -> None:
        for process in (*self.processes.values(), *self.servers):
            process.supervise()

    @contextmanager
    def first_to_reach(self, moment: Moment) -> Iterator[SupervisedProcess | None]:
        """Give the first process to get there in a transfer, or None if none does soon.

        That one transfer stays paused until the block ends.
        """
        ambush, give_up_at = self.ambushes[moment], time.monotonic() + _AMBUSH_SECONDS
        candidates: Sequence[SupervisedProcess] = [*self.processes.values(), *self.servers]
        while time.monotonic() < give_up_at:
            with ambush.waiting(give_up_at) as pid:
                for process in candidates:
                    with process.reserved(pid) as is_free:
                        if is_free:
                            yield process
                            return
        yield None

    def end_workers(self) -> None:
        """End beat and the workers for good. The servers go on."""
        while self.processes:
            self.processes.popitem()[1].end()

    def close(self) -> None:
        self.end_workers()
        for server in self.servers:
            server.end()
        self._reservation.close()


def _run(
    folder: Path,
    name: str,
    program: Program,
    arguments: list[str],
    pauses: Breakpoint,
    ambushes: dict[Moment, Ambush],
    sabotage: Sabotage | None,
) -> None:
    # Leave the harness's process group, so that Ctrl-C reaches only the harness. The harness then
    # ends each process by its id.
    os.setpgid(0, 0)
    threading.Thread(target=_end_with_harness, daemon=True).start()
    with (folder / f"{name}.log").open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    print(f"--- process {os.getpid()} at {time.strftime('%X')}", flush=True)
    install_transfer_hooks(folder, ambushes, sabotage)
    program(folder, arguments, pauses, sabotage)


def _run_server(_: Path, arguments: list[str], pauses: Breakpoint, __: Sabotage | None) -> None:
    install_server_hooks(pauses)
    sys.exit(pcm(arguments))


def _run_celery(
    folder: Path, arguments: list[str], pauses: Breakpoint, sabotage: Sabotage | None
) -> None:
    install_hooks(folder, pauses, sabotage)
    sys.argv = ["celery", "--quiet", "-A", "workers", *arguments]
    celery()


def _end_with_harness() -> None:
    if harness := multiprocessing.parent_process():
        harness.join()
        os._exit(1)
