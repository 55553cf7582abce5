"""Beat and the workers: `celery -A workers`, forked from a parent that has done the imports."""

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
from benchmarks.chaos.wiring import Sabotage, Tripwire, wire
from pcm.domain.duties import CONTROL_QUEUE, queue_name

BEAT = "beat"
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# A worker that starts while the database is down ends with this, for its supervisor to retry.
_NO_DATABASE = 3


def fork_server() -> ForkServerContext:
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload([__name__, "tests.support.preload"])
    # It inherits this, and so outlasts a signal to the whole group: only it can reap its children.
    handlers = {each: signal.signal(each, signal.SIG_IGN) for each in ENDING_SIGNALS}
    forkserver.ensure_running()
    for each, handler in handlers.items():
        signal.signal(each, handler)
    return forks


def queue_of(name: str) -> str:
    return CONTROL_QUEUE if name == CONTROL else queue_name(name)


class Victim(NamedTuple):
    pid: int | None
    on_target: bool


class Member:
    """One place in the fleet, which outlasts the processes that fill it."""

    def __init__(self, fleet: "Fleet", name: str, arguments: list[str]) -> None:
        self.name = name
        self._fleet, self._arguments = fleet, arguments
        self._tripwire = Tripwire()
        self._struck = threading.Lock()
        self._start()

    @contextmanager
    def killed(self, moment: Moment) -> Iterator[Victim]:
        with self._struck:
            self._revive()
            with self._tripwire.holding(moment) as on_target:
                self.end()
            try:
                yield Victim(self._process.pid, on_target)
            finally:
                self._start()

    @contextmanager
    def frozen(self, moment: Moment) -> Iterator[Victim]:
        with self._struck:
            self._revive()
            with self._tripwire.holding(moment) as on_target:
                self._signal(signal.SIGSTOP)
            try:
                yield Victim(self._process.pid, on_target)
            finally:
                self._signal(signal.SIGCONT)

    def supervise(self) -> None:
        if self._struck.acquire(blocking=False):
            try:
                self._revive()
            finally:
                self._struck.release()

    def end(self) -> None:
        self._signal(signal.SIGKILL)
        self._process.join()

    def _signal(self, number: signal.Signals) -> None:
        if self._process.pid and self._process.exitcode is None:
            os.kill(self._process.pid, number)

    def _revive(self) -> None:
        if (code := self._process.exitcode) is not None:
            if code != _NO_DATABASE:
                self._fleet.crashes.append(f"{self.name} ended with status {code}")
            self._start()

    def _start(self) -> None:
        fleet = self._fleet
        given = (fleet.folder, self.name, self._arguments, self._tripwire, fleet.sabotage)
        self._process = fleet.forks.Process(target=_run_celery, args=given)
        self._process.start()


class Fleet:
    def __init__(self, forks: ForkServerContext, folder: Path, sabotage: Sabotage | None) -> None:
        self.forks, self.folder, self.sabotage = forks, folder, sabotage
        self.crashes: list[str] = []
        self.members: dict[str, Member] = {}

    def start(self) -> None:
        self.members[BEAT] = Member(self, BEAT, ["beat"])
        for queue in QUEUES:
            for name in (f"{queue}-{number}" for number in range(WORKERS_PER_QUEUE)):
                arguments = ["worker", "-Q", queue_of(queue), "-n", f"{name}@%h"]
                self.members[name] = Member(self, name, arguments)

    def supervise(self) -> None:
        for member in self.members.values():
            member.supervise()

    def close(self) -> None:
        for member in self.members.values():
            member.end()


def _run_celery(
    folder: Path, name: str, arguments: list[str], tripwire: Tripwire, sabotage: Sabotage | None
) -> None:
    # Ctrl-C is for the harness, which then ends each process by its id.
    os.setpgid(0, 0)
    threading.Thread(target=_end_with_harness, daemon=True).start()
    with (folder / f"{name}.log").open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    print(f"--- process {os.getpid()} at {time.strftime('%X')}", flush=True)
    wire(folder, tripwire, sabotage)
    sys.argv = ["celery", "--quiet", "-A", "workers", *arguments]
    celery()


def _end_with_harness() -> None:
    if harness := multiprocessing.parent_process():
        harness.join()
        os._exit(1)
