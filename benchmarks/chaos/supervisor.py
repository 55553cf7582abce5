"""Starts, kills, freezes and restarts beat and the workers.

Each runs `celery -A workers`, and is forked from a server process that has already done the
imports.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import forkserver
from multiprocessing.context import ForkServerContext
from pathlib import Path
from typing import NamedTuple

from celery.__main__ import main as celery

from benchmarks.chaos.schedule import CONTROL, QUEUES, WORKERS_PER_QUEUE, Moment
from benchmarks.chaos.worker_hooks import Breakpoint, Sabotage, install_hooks
from pcm.domain.duties import CONTROL_QUEUE, queue_name

BEAT = "beat"
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A worker that starts while the database is down exits with this code, and expects a restart.
_NO_DATABASE_EXIT_CODE = 3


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
    hit_create: bool


class SupervisedProcess:
    """Beat or one worker. It keeps its name when its process is replaced by a new one."""

    def __init__(self, supervisor: "Supervisor", name: str, arguments: list[str]) -> None:
        self.name = name
        self._supervisor, self._arguments = supervisor, arguments
        self._breakpoint = Breakpoint()
        self._fault_lock = threading.Lock()
        self._start()

    @contextmanager
    def killed(self, moment: Moment) -> Iterator[AffectedProcess]:
        with self._fault_lock:
            self._restart_if_ended()
            with self._breakpoint.pause_at(moment) as hit_create:
                self.end()
            try:
                yield AffectedProcess(self._process.pid, hit_create)
            finally:
                self._start()

    @contextmanager
    def frozen(self, moment: Moment) -> Iterator[AffectedProcess]:
        with self._fault_lock:
            self._restart_if_ended()
            with self._breakpoint.pause_at(moment) as hit_create:
                self._signal(signal.SIGSTOP)
            try:
                yield AffectedProcess(self._process.pid, hit_create)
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
            if code != _NO_DATABASE_EXIT_CODE:
                self._supervisor.crashes.append(f"{self.name} ended with status {code}")
            self._start()

    def _start(self) -> None:
        supervisor = self._supervisor
        run_arguments = (
            supervisor.folder,
            self.name,
            self._arguments,
            self._breakpoint,
            supervisor.sabotage,
        )
        self._process = supervisor.forks.Process(target=_run_celery, args=run_arguments)
        self._process.start()


class Supervisor:
    def __init__(self, forks: ForkServerContext, folder: Path, sabotage: Sabotage | None) -> None:
        self.forks, self.folder, self.sabotage = forks, folder, sabotage
        self.crashes: list[str] = []
        self.processes: dict[str, SupervisedProcess] = {}

    def start(self) -> None:
        self.processes[BEAT] = SupervisedProcess(self, BEAT, ["beat"])
        for queue in QUEUES:
            for name in (f"{queue}-{number}" for number in range(WORKERS_PER_QUEUE)):
                arguments = ["worker", "-Q", queue_of(queue), "-n", f"{name}@%h"]
                self.processes[name] = SupervisedProcess(self, name, arguments)

    def supervise(self) -> None:
        for process in self.processes.values():
            process.supervise()

    def close(self) -> None:
        for process in self.processes.values():
            process.end()


def _run_celery(
    folder: Path,
    name: str,
    arguments: list[str],
    create_breakpoint: Breakpoint,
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
    install_hooks(folder, create_breakpoint, sabotage)
    sys.argv = ["celery", "--quiet", "-A", "workers", *arguments]
    celery()


def _end_with_harness() -> None:
    if harness := multiprocessing.parent_process():
        harness.join()
        os._exit(1)
