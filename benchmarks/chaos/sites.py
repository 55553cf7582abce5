"""The five emulators, in a process of their own that a pipe controls."""

import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.context import ForkServerContext
from typing import Any, TypeVar

from benchmarks.chaos.evidence import Remote
from benchmarks.chaos.load import Order
from benchmarks.chaos.schedule import LISTING_DELAY, Fault, Kind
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

Answer = TypeVar("Answer")

_LOSSES = (
    faults.DropReply(),
    faults.HttpError(502, after=True),
    faults.Garbage(),
    faults.HttpError(504),
    faults.Truncated(),
)
# Left alone, a twin would often end before anybody could tell whether PCM stops it.
_TWIN_SECONDS = 60


class Sites:
    def __init__(self, forks: ForkServerContext, orders: Sequence[Order]) -> None:
        self._pipe, theirs = forks.Pipe()
        self._turn = threading.Lock()
        self._process = forks.Process(target=_serve, args=(theirs, orders))
        self._process.start()
        theirs.close()

    def settings(self) -> dict[str, dict[str, Any]]:
        return self._ask(_Host.settings)

    def switch(self, fault: Fault, on: bool) -> None:
        self._ask(_Host.switch, fault, on)

    def active(self) -> int:
        return self._ask(_Host.active)

    def records(self) -> list[Remote]:
        return self._ask(_Host.records)

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _ask(self, method: Callable[..., Answer], *arguments: object) -> Answer:
        with self._turn:
            self._pipe.send((method, arguments))
            answer: Answer = self._pipe.recv()
            return answer


def _serve(pipe: Connection, orders: Sequence[Order]) -> None:
    host = _Host(orders)
    with suppress(EOFError):
        while True:
            method, arguments = pipe.recv()
            pipe.send(method(host, *arguments))


class _Weather(faults.Fault):
    """Meets every request, so that faults which overlap can each be switched off alone."""

    def __init__(self) -> None:
        self.losing = 0
        self.throttling = False
        self._requests = 0

    def apply(self, work: faults.Work, error: faults.ErrorWording) -> Response | None:
        self._requests += 1
        if self.throttling:
            return faults.Throttle(1).apply(work, error)
        # Every other one, so that the probe often passes and the platform is not simply held.
        if self.losing and self._requests % 2:
            return _LOSSES[self._requests // 2 % len(_LOSSES)].apply(work, error)
        return work()


class _Host:
    def __init__(self, orders: Sequence[Order]) -> None:
        self._orders = orders
        self._runs: Counter[tuple[int, int]] = Counter()
        c2net = C2NetEmulator()
        c2net.single_session = False
        self._sites: dict[str, Emulator] = {
            "c2net": c2net,
            "cloudbrain": CloudBrainEmulator(),
            "modelarts": ModelArtsEmulator(),
            "octopus": OctopusEmulator(),
            "openi": OpenIEmulator(limit=len(orders)),
        }
        self._weather = {
            name: site.faults.inject(_Weather(), on=None, times=None)
            for name, site in self._sites.items()
        }
        for site in self._sites.values():
            self._follow_orders(site)
            site.start()

    def settings(self) -> dict[str, dict[str, Any]]:
        return {name: site.settings() for name, site in self._sites.items()}

    def switch(self, fault: Fault, on: bool) -> None:
        site, weather = self._sites[fault.queue], self._weather[fault.queue]
        match fault.kind:
            case Kind.LOSE_REPLIES:
                weather.losing += 1 if on else -1
            case Kind.THROTTLE:
                weather.throttling = on
            case Kind.LIST_LATE:
                site.faults.listing_delay = LISTING_DELAY if on else 0
                # It can do harm only to a create whose reply is lost.
                weather.losing += 1 if on else -1
            case Kind.OUTAGE:
                site.faults.outage = on
            case Kind.HANG:
                site.faults.hang = on
            case Kind.EXPIRE_TOKENS if on:
                site.expire_tokens()

    def active(self) -> int:
        return sum(job.active for site in self._sites.values() for job in site.jobs())

    def records(self) -> list[Remote]:
        return [
            Remote(
                platform=name,
                id=job.id,
                name=job.name,
                order=_order_number(job.command, job.params),
                replica=_replica(job),
                phase=job.phase,
                created_at=job.created_at,
                started_at=job.started_at,
                ended_at=job.ended_at or math.inf,
            )
            for name, site in self._sites.items()
            for job in site.jobs()
        ]

    def _follow_orders(self, site: Emulator) -> None:
        create, names = site.create_job, set[str]()

        def create_as_ordered(name: str, **fields: Any) -> Job:
            number = _order_number(fields.get("command", ""), fields.get("params", {}))
            seconds = self._orders[number].runs_for
            site.run_for = _TWIN_SECONDS if seconds and name in names else seconds
            names.add(name)
            return create(name, **fields)

        site.create_job = create_as_ordered  # type: ignore[method-assign]
        site.outcome = self._outcome
        site.pending_for = 0.3

    def _outcome(self, job: Job) -> Ending:
        order = self._orders[_order_number(job.command, job.params)]
        replica = (order.number, _replica(job))
        self._runs[replica] += 1
        return "failed" if self._runs[replica] <= order.failures else "succeeded"


def _order_number(command: str, params: dict[str, str]) -> int:
    in_command = re.search(r"--order=(\d+)", command)
    return int(in_command[1] if in_command else params["order"])


def _replica(job: Job) -> int:
    return int(job.name[-5:], 36) // MAX_ATTEMPTS
