"""Runs the emulators in a separate process, which is controlled through a pipe."""

import math
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerContext
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.chaos import containers, projects
from benchmarks.chaos.evidence import Execution, RemoteJob
from benchmarks.chaos.load import CLOUDBRAINS, PlannedJob
from benchmarks.chaos.projects import checksums
from benchmarks.chaos.schedule import LISTING_DELAY, OUTPUT_LAG, Fault, FaultKind
from pcm.domain.names import MAX_ATTEMPTS
from pcm.emulators import faults
from pcm.emulators.base import Emulator
from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.emulators.cloudbrain.api import Error, require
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
_START_CHECK_SECONDS = 0.1


class EmulatorProcess:
    def __init__(
        self, forks: ForkServerContext, planned_jobs: Sequence[PlannedJob], folder: Path
    ) -> None:
        self._pipe, child_end = forks.Pipe()
        self._pipe_lock = threading.Lock()
        self._process = forks.Process(target=_serve, args=(child_end, planned_jobs, folder))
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

    def executions(self) -> list[Execution]:
        return self._call(_Emulators.executions)

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _call(self, method: Callable[..., Result], *arguments: object) -> Result:
        with self._pipe_lock:
            self._pipe.send((method, arguments))
            result: Result = self._pipe.recv()
            return result


def _serve(pipe: Connection, planned_jobs: Sequence[PlannedJob], folder: Path) -> None:
    emulators = _Emulators(planned_jobs, folder)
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
    def __init__(self, planned_jobs: Sequence[PlannedJob], folder: Path) -> None:
        self._planned_jobs, self._folder = planned_jobs, folder
        self._failed_on: dict[int, str] = {}
        self._unstarted: dict[Job, str] = {}
        """The platform of each job with a project whose program has yet to run."""
        self._executions: dict[str, Execution] = {}
        self._runs: Counter[tuple[int, int]] = Counter()
        c2net = C2NetEmulator()
        c2net.single_session = False
        cloudbrains = {name: CloudBrainEmulator() for name in CLOUDBRAINS}
        octopus, openi = OctopusEmulator(), OpenIEmulator(limit=len(planned_jobs))
        self._emulators: dict[str, Emulator] = {
            "c2net": c2net,
            **cloudbrains,
            "modelarts": ModelArtsEmulator(),
            "octopus": octopus,
            "openi": openi,
        }
        self._containers: dict[str, containers.Containers] = {
            **{name: containers.CloudBrainContainers(x) for name, x in cloudbrains.items()},
            "octopus": containers.OctopusContainers(octopus),
            "openi": containers.OpenIContainers(openi),
        }
        for name in cloudbrains:
            (folder / name).mkdir()
        self._switches = {
            name: emulator.faults.inject(_SwitchedFaults(), on=None, times=None)
            for name, emulator in self._emulators.items()
        }
        for name, emulator in self._emulators.items():
            self._follow_plan(name, emulator)
            emulator.start()
        threading.Thread(target=self._execute_jobs_as_they_start, daemon=True).start()

    def settings(self) -> dict[str, dict[str, Any]]:
        for_files = {
            **{name: {"shared_folder": str(self._folder / name)} for name in CLOUDBRAINS},
            "octopus": {"output_lag": f"{OUTPUT_LAG}s"},
            "openi": {"workdir_repository": "demo"},
        }
        return {name: x.settings() | for_files.get(name, {}) for name, x in self._emulators.items()}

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

    def executions(self) -> list[Execution]:
        return list(self._executions.values())

    def _follow_plan(self, platform: str, emulator: Emulator) -> None:
        """Make the emulator give each job the duration and the outcome that were planned for it."""
        create, names = emulator.create_job, set[str]()

        def create_as_planned(name: str, **fields: Any) -> Job:
            number = _job_number(fields.get("command", ""), fields.get("params", {}))
            planned = self._planned_jobs[number]
            require(not planned.moves or self._failed_on.get(number) != platform, Error.FORBIDDEN)
            seconds = planned.runs_for
            emulator.run_for = _DUPLICATE_RUN_SECONDS if seconds and name in names else seconds
            names.add(name)
            job = create(name, **fields)
            if planned.project:
                self._unstarted[job] = platform
            return job

        emulator.create_job = create_as_planned  # type: ignore[method-assign]
        emulator.outcome = partial(self._outcome, platform)
        emulator.pending_for = 0.3

    def _outcome(self, platform: str, job: Job) -> Ending:
        planned = self._planned_jobs[_job_number(job.command, job.params)]
        replica = (planned.number, _replica(job))
        self._runs[replica] += 1
        fails = self._runs[replica] <= planned.failures
        if planned.project:
            self._execute(platform, job)
            if fails:
                self._failed_on.setdefault(planned.number, platform)
                self._containers[platform].write_checkpoint(job, projects.checkpoint_of(job.name))
        return "failed" if fails else "succeeded"

    def _execute_jobs_as_they_start(self) -> None:
        while True:
            time.sleep(_START_CHECK_SECONDS)
            for job, platform in self._unstarted.copy().items():
                with job.lock:
                    if job.phase != "pending":
                        del self._unstarted[job]
                        # Only a stop can end a job before it has been executed.
                        if job.active and not job.stopping:
                            self._execute(platform, job)

    def _execute(self, platform: str, job: Job) -> None:
        """Note the files that the job finds, and write its outputs. This may be repeated."""
        # A duplicate shares the first job's folders, and would only write the same bytes again.
        if job.name in self._executions:
            return
        container, number = self._containers[platform], _job_number(job.command, job.params)
        code, inputs = checksums(container.code(job)), checksums(container.inputs(job))
        outputs = projects.outputs_of(job.name, number, code, inputs)
        self._executions[job.name] = Execution(
            name=job.name,
            job_number=number,
            code=code,
            inputs=inputs,
            checkpoint=checksums(container.checkpoint(job)),
            outputs=checksums(outputs),
        )
        container.write_outputs(job, outputs)


def _job_number(command: str, params: dict[str, str]) -> int:
    if "pcm" in params:
        command = containers.unpacked(params["pcm"])
    in_command = re.search(r"--order=(\d+)", command)
    return int(in_command[1] if in_command else params["order"])


def _replica(job: Job) -> int:
    """Return the job's replica number, which is encoded at the end of its remote name."""
    return int(job.name[-5:], 36) // MAX_ATTEMPTS
