"""Injects the planned faults, and records when each began and ended."""

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial

import redis

from benchmarks.chaos.emulator_process import EmulatorProcess
from benchmarks.chaos.evidence import InjectedFault
from benchmarks.chaos.schedule import CONTROL, IN_TRANSFERS, QUEUES, Fault, FaultKind, Moment
from benchmarks.chaos.senders import celery_message
from benchmarks.chaos.storage import Storage
from benchmarks.chaos.supervisor import BEAT, AffectedProcess, Supervisor, queue_of
from pcm.services.dispatch.duty_table import DUTIES
from tests.support.servers import Postgres, Redis

_COPIES = 3


@dataclass
class FaultInjector:
    supervisor: Supervisor
    emulators: EmulatorProcess
    postgres: Postgres
    broker: Redis
    storage: Storage
    requests: Iterable[str]
    """The users' most recent Celery messages, which `REPEAT_MESSAGES` sends again."""
    injected_faults: list[InjectedFault] = field(default_factory=list)

    def run(self, faults: Sequence[Fault], began_at: float, ending: threading.Event) -> None:
        """Inject `faults` in turn, none before its planned time, unless `ending` is set."""
        for fault in faults:
            if ending.wait(began_at + fault.at - time.time()):
                return
            if fault.moment in IN_TRANSFERS:
                self._interrupt_transfer(fault, ending)
                continue
            with self._inject(fault) as affected:
                self._wait_and_record(fault, affected, ending)

    def _wait_and_record(
        self, fault: Fault, affected: AffectedProcess | None, ending: threading.Event
    ) -> None:
        injected_at = time.time()
        ending.wait(fault.lasts)
        self.injected_faults.append(InjectedFault(fault, injected_at, time.time(), *affected or ()))

    def _interrupt_transfer(self, fault: Fault, ending: threading.Event) -> None:
        """Kill or freeze the first process to reach the fault's moment, and record which it was."""
        with ExitStack() as stack:
            with self.supervisor.first_to_reach(fault.moment) as process:
                if process is None:
                    self._wait_and_record(replace(fault, lasts=0), None, ending)
                    return
                strike = process.frozen if fault.kind is FaultKind.FREEZE_WORKER else process.killed
                pid = stack.enter_context(strike(Moment.ANY)).pid
            queue, _, number = process.name.rpartition("-")
            struck = replace(fault, queue=queue if queue in QUEUES else CONTROL, worker=int(number))
            self._wait_and_record(struck, AffectedProcess(pid, hit=True), ending)

    def _inject(self, fault: Fault) -> AbstractContextManager[AffectedProcess | None]:
        """Return a context manager for the fault's duration. An instant fault happens here."""
        match fault.kind:
            case FaultKind.KILL_WORKER:
                return self.supervisor.processes[fault.resource].killed(fault.moment)
            case FaultKind.FREEZE_WORKER:
                return self.supervisor.processes[fault.resource].frozen(fault.moment)
            case FaultKind.KILL_BEAT:
                return self.supervisor.processes[BEAT].killed(fault.moment)
            case FaultKind.KILL_SERVER:
                return self.supervisor.servers[fault.worker].killed(fault.moment)
            case FaultKind.STOP_SERVER:
                return self.supervisor.servers[fault.worker].stopped(fault.moment)
            case FaultKind.FLUSH_REDIS:
                return nullcontext(self.broker.flush())
            case FaultKind.RESTART_REDIS:
                return _between(self.broker.stop, self.broker.start)
            case FaultKind.FREEZE_REDIS:
                return _between(self.broker.freeze, self.broker.thaw)
            case FaultKind.RESTART_POSTGRES:
                return _between(self.postgres.stop, self.postgres.start)
            case FaultKind.STORAGE_OUTAGE:
                return self.storage.unavailable()
            case FaultKind.REPEAT_MESSAGES:
                self._repeat_messages()
                return nullcontext()
        switch = partial(self.emulators.switch, fault)
        return _between(partial(switch, True), partial(switch, False))

    def _repeat_messages(self) -> None:
        requests = list(self.requests)
        with redis.Redis.from_url(self.broker.url, socket_timeout=60) as client:
            for queue in QUEUES:
                control = queue == CONTROL
                wake_ups = [
                    celery_message(duty, [] if control else [queue], str(uuid.uuid4()))
                    for duty in (DUTIES.control if control else DUTIES.platform)
                ]
                client.lpush(queue_of(queue), *wake_ups * _COPIES, *(requests if control else ()))


@contextmanager
def _between(begin: Callable[[], None], end: Callable[[], None]) -> Iterator[None]:
    begin()
    try:
        yield
    finally:
        end()
