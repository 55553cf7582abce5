"""Carrying out faults, and noting when each began and ended."""

import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial

import redis

from benchmarks.chaos.evidence import Blow
from benchmarks.chaos.fleet import BEAT, Fleet, Victim, queue_of
from benchmarks.chaos.schedule import CONTROL, QUEUES, Fault, Kind
from benchmarks.chaos.senders import message
from benchmarks.chaos.sites import Sites
from pcm.services.dispatch.duty_table import DUTIES
from tests.support.servers import Postgres, Redis

_COPIES = 3


@dataclass
class Striker:
    fleet: Fleet
    sites: Sites
    postgres: Postgres
    broker: Redis
    requests: Iterable[str]
    """The latest messages from users."""
    blows: list[Blow] = field(default_factory=list)

    def run(self, lane: Sequence[Fault], began_at: float, ending: threading.Event) -> None:
        for fault in lane:
            if ending.wait(began_at + fault.at - time.time()):
                return
            with self._inflicted(fault) as victim:
                struck_at = time.time()
                ending.wait(fault.lasts)
                self.blows.append(Blow(fault, struck_at, time.time(), *victim or ()))

    def _inflicted(self, fault: Fault) -> AbstractContextManager[Victim | None]:
        match fault.kind:
            case Kind.KILL_WORKER:
                return self.fleet.members[fault.lane].killed(fault.moment)
            case Kind.FREEZE_WORKER:
                return self.fleet.members[fault.lane].frozen(fault.moment)
            case Kind.KILL_BEAT:
                return self.fleet.members[BEAT].killed(fault.moment)
            case Kind.FLUSH_REDIS:
                return nullcontext(self.broker.flush())
            case Kind.RESTART_REDIS:
                return _between(self.broker.stop, self.broker.start)
            case Kind.FREEZE_REDIS:
                return _between(self.broker.freeze, self.broker.thaw)
            case Kind.RESTART_POSTGRES:
                return _between(self.postgres.stop, self.postgres.start)
            case Kind.REPEAT_MESSAGES:
                self._repeat_messages()
                return nullcontext()
        switch = partial(self.sites.switch, fault)
        return _between(partial(switch, True), partial(switch, False))

    def _repeat_messages(self) -> None:
        requests = list(self.requests)
        with redis.Redis.from_url(self.broker.url, socket_timeout=60) as client:
            for queue in QUEUES:
                control = queue == CONTROL
                wake_ups = [
                    message(duty, [] if control else [queue], str(uuid.uuid4()))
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
