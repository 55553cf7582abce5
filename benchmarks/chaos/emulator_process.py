"""Runs the five emulators in a separate process, which is controlled through a pipe."""

import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerContext
from typing import Any, TypeVar

from benchmarks.chaos.evidence import RemoteJob
from benchmarks.chaos.load import PlannedJob
from benchmarks.chaos.schedule import LISTING_DELAY, Fault, FaultKind
from pcm.domain.names import MAX_ATTEMPTS
from pcm.emulators import faults
from pcm.emulators.base import Emulator
from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.emulators.jobs import Ending, Job
from pcm.emulators.messages import Response
from pcm.emulators.modelarts import ModelArtsEmulator
from pcm.emulators.octopus import OctopusEmulator
from pcm.emulators.openi import OpenIEmulator

Result = TypeVar("Result")

_LOST_REPLIES = (
    faults.DropReply(),
    faults.HttpError(502, after=True),
    faults.Garbage(),
    faults.HttpError(504),
    faults.Truncated(),
)
# A duplicate runs this long. With its planned duration it would often end before the checker could
# tell whether PCM stops it.
_DUPLICATE_RUN_SECONDS = 60


class EmulatorProcess:
    def __init__(self, forks: ForkServerContext, planned_jobs: Sequence[PlannedJob]) -> None:
        self._pipe, child_end = forks.Pipe()
        self._pipe_lock = threading.Lock()
        self._process = forks.Process(target=_serve, args=(child_end, planned_jobs))
        self._process.start()
        child_end.close()

    def settings(self) -> dict[str, dict[str, Any]]:
        return self._call(_Emulators.settings)

    def switch(self, fault: Fault, on: bool) -> None:
        self._call(_Emulators.switch, fault, on)

    def active(self) -> int:
        return self._call(_Emulators.active)

    def records(self) -> list[RemoteJob]:
        return self._call(_Emulators.records)

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _call(self, method: Callable[..., Result], *arguments: object) -> Result:
        with self._pipe_lock:
            self._pipe.send((method, arguments))
            result: Result = self._pipe.recv()
            return result


def _serve(pipe: Connection, planned_jobs: Sequence[PlannedJob]) -> None:
    emulators = _Emulators(planned_jobs)
    with suppress(EOFError):
        while True:
            method, arguments = pipe.recv()
            pipe.send(method(emulators, *arguments))


class _SwitchedFaults(faults.Fault):
    """A fault that sees every request, so that overlapping faults can end independently."""

    def __init__(self) -> None:
        self.lossy_faults = 0
        self.throttling = False
        self._requests = 0

    def apply(self, work: faults.Work, error: faults.ErrorResponder) -> Response | None:
        self._requests += 1
        if self.throttling:
            return faults.Throttle(1).apply(work, error)
        # Only every other reply is lost, so the probe often passes and the platform is not simply
        # put on hold.
        if self.lossy_faults and self._requests % 2:
            return _LOST_REPLIES[self._requests // 2 % len(_LOST_REPLIES)].apply(work, error)
        return work()


class _Emulators:
    def __init__(self, planned_jobs: Sequence[PlannedJob]) -> None:
        self._planned_jobs = planned_jobs
        self._runs: Counter[tuple[int, int]] = Counter()
        c2net = C2NetEmulator()
        c2net.single_session = False
        self._emulators: dict[str, Emulator] = {
            "c2net": c2net,
            "cloudbrain": CloudBrainEmulator(),
            "modelarts": ModelArtsEmulator(),
            "octopus": OctopusEmulator(),
            "openi": OpenIEmulator(limit=len(planned_jobs)),
        }
        self._switches = {
            name: emulator.faults.inject(_SwitchedFaults(), on=None, times=None)
            for name, emulator in self._emulators.items()
        }
        for emulator in self._emulators.values():
            self._follow_plan(emulator)
            emulator.start()

    def settings(self) -> dict[str, dict[str, Any]]:
        return {name: emulator.settings() for name, emulator in self._emulators.items()}

    def switch(self, fault: Fault, on: bool) -> None:
        emulator, switches = self._emulators[fault.queue], self._switches[fault.queue]
        match fault.kind:
            case FaultKind.LOSE_REPLIES:
                switches.lossy_faults += 1 if on else -1
            case FaultKind.THROTTLE:
                switches.throttling = on
            case FaultKind.LIST_LATE:
                emulator.faults.listing_delay = LISTING_DELAY if on else 0
                # A late listing matters only to a create whose reply is lost, so lose replies too.
                switches.lossy_faults += 1 if on else -1
            case FaultKind.OUTAGE:
                emulator.faults.outage = on
            case FaultKind.HANG:
                emulator.faults.hang = on
            case FaultKind.EXPIRE_TOKENS if on:
                emulator.expire_tokens()

    def active(self) -> int:
        return sum(job.active for emulator in self._emulators.values() for job in emulator.jobs())

    def records(self) -> list[RemoteJob]:
        return [
            RemoteJob(
                platform=name,
                id=job.id,
                name=job.name,
                job_number=_job_number(job.command, job.params),
                replica=_replica(job),
                phase=job.phase,
                created_at=job.created_at,
                started_at=job.started_at,
                ended_at=job.ended_at or math.inf,
            )
            for name, emulator in self._emulators.items()
            for job in emulator.jobs()
        ]

    def _follow_plan(self, emulator: Emulator) -> None:
        """Make the emulator give each job the duration and the outcome that were planned for it."""
        create, names = emulator.create_job, set[str]()

        def create_as_planned(name: str, **fields: Any) -> Job:
            number = _job_number(fields.get("command", ""), fields.get("params", {}))
            seconds = self._planned_jobs[number].runs_for
            emulator.run_for = _DUPLICATE_RUN_SECONDS if seconds and name in names else seconds
            names.add(name)
            return create(name, **fields)

        emulator.create_job = create_as_planned  # type: ignore[method-assign]
        emulator.outcome = self._outcome
        emulator.pending_for = 0.3

    def _outcome(self, job: Job) -> Ending:
        planned = self._planned_jobs[_job_number(job.command, job.params)]
        replica = (planned.number, _replica(job))
        self._runs[replica] += 1
        return "failed" if self._runs[replica] <= planned.failures else "succeeded"


def _job_number(command: str, params: dict[str, str]) -> int:
    in_command = re.search(r"--order=(\d+)", command)
    return int(in_command[1] if in_command else params["order"])


def _replica(job: Job) -> int:
    """Return the job's replica number, which is encoded at the end of its remote name."""
    return int(job.name[-5:], 36) // MAX_ATTEMPTS
