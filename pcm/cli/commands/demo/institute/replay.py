"""Runs an installation through a made-up past, on a clock that jumps from event to event.

Requests go through the client and the policy. The real scheduler places the jobs, and their real
lifecycle writes the events and the ledger. Only the calls that create and poll remote jobs are
left out, because the emulators keep real time.
"""

import heapq
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

from pcm.cli.commands.demo.institute.remote_jobs import PlayedJob
from pcm.cli.commands.demo.institute.runs import Run
from pcm.client import Client
from pcm.config import Config
from pcm.domain.duties import Duty
from pcm.domain.identity.principal import Credential
from pcm.domain.jobs import status_updates
from pcm.domain.jobs.records import AttemptRecord
from pcm.emulators.base import Emulator
from pcm.server.operation_routes import CallersClient
from pcm.services.dispatch.duty_table import DUTIES
from pcm.services.dispatch.worker_runtime import WorkerRuntime
from pcm.services.identity.authentication import authenticate
from pcm.services.placement import placing
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.store import attempts, platforms, queue
from pcm.store.database import Database, Transaction

_TIME_TO_START = timedelta(seconds=11)
_UNPLANNED_RUN = Run(0.4)


class _PastDatabase(Database):
    """A database whose transactions begin at the time in `now`."""

    now: datetime

    def read(self) -> AbstractContextManager[Transaction]:
        return self._backdated(super().read())

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._backdated(super().write()) as tx:
            yield tx

    @contextmanager
    def _backdated(self, opening: AbstractContextManager[Transaction]) -> Iterator[Transaction]:
        with opening as tx:
            yield replace(tx, now=self.now)


class Replay:
    """Events are added with `at`, and happen in `run`. No worker may be running meanwhile."""

    def __init__(self, config: Config, emulators: Mapping[str, Emulator], span: timedelta) -> None:
        self.present = datetime.now(UTC)
        self.emulators = emulators
        self.live: list[PlayedJob] = []
        """The remote jobs that have not ended."""
        opened = Context.open(config, None)
        opened.db.close()
        self._db = _PastDatabase(config.database_url)
        self._db.now = self.present - span
        self.context = replace(opened, db=self._db)
        self._events: list[tuple[datetime, int, Callable[[], object]]] = []
        self._order = itertools.count()
        self._runs: dict[str, list[Run]] = {}
        self._scopes: dict[str, Mapping[str, str]] = {}

    def client(self, user: str) -> Client:
        """Return a client that has this user's rights, as a request to the server would."""
        principal = authenticate(self.context, Credential(proxy_user=user))
        return CallersClient(replace(self.context, principal=principal))

    def at(self, when: datetime, event: Callable[[], object]) -> None:
        heapq.heappush(self._events, (when, next(self._order), event))

    def ago(self, hours: float, event: Callable[[], object]) -> None:
        self.at(self.present - timedelta(hours=hours), event)

    def plan(self, job_id: str, runs: Sequence[Run]) -> None:
        """Decide what becomes of each attempt of a job."""
        self._runs[job_id] = list(runs)

    def stop(self, job_id: str, by: str) -> None:
        self.client(by).stop(job_id)
        for played in [each for each in self.live if each.attempt.job_id == job_id]:
            self._end(played, stop=True)

    def sync_specs(self) -> None:
        """Run a worker for long enough to fetch each platform's specs."""
        worker = WorkerRuntime(self.context, list(self.emulators), control=True)
        worker.open()
        try:
            for name, handle in worker.handles.items():
                worker.run_duty(Duty.SYNC, name)
                self._scopes[name] = handle.adapter.scope()
        finally:
            worker.close()
        with self._db.write() as tx:
            for name in self.emulators:
                platforms.update(tx, name, served_until=self.present + self.context.config.lease)

    def run(self, check: Callable[[], None]) -> None:
        """Make each event happen at its time, up to the present. `check` may raise, to give up."""
        while self._events and self._events[0][0] <= self.present:
            check()
            when, _, event = heapq.heappop(self._events)
            self._db.now = max(when, self._db.now)
            event()
            self._run_duties()
        self._db.now = self.present

    def _run_duties(self) -> None:
        with self._db.read() as tx:
            due = {each.duty for each in DUTIES.due.find(tx)}
        for duty in (Duty.SCHEDULES, Duty.DEPENDENCIES):
            if duty in due:
                DUTIES.control[duty].run(self.context, threading.Event())
        # What a pass leaves undone is taken up after the next event, or by the real workers.
        with self._db.read() as tx:
            if queue.is_empty(tx):
                return
        placing.place_due(self.context)
        self._start_placed_jobs()

    def _start_placed_jobs(self) -> None:
        with self._db.read() as tx:
            job_ids = [x for name in self.emulators for x in attempts.unsent_jobs(tx, name)]
        if not job_ids or self._db.now + _TIME_TO_START > self.present:
            return
        self._db.now += _TIME_TO_START
        with changing(self.context) as changes:
            for lifecycle in changes.open(job_ids).values():
                for attempt in (each for each in lifecycle.live() if each.unsent):
                    lifecycle.update(self._create(attempt))

    def _create(self, attempt: AttemptRecord) -> AttemptRecord:
        now, runs = self._db.now, self._runs.get(attempt.job_id)
        run = runs.pop(0) if runs else _UNPLANNED_RUN
        played = PlayedJob(self.emulators[attempt.platform], attempt, run, now)
        self.live.append(played)
        if played.ends_at:
            self.at(played.ends_at, partial(self._end, played))
        scope = self._scopes[attempt.platform]
        sent = replace(attempt, sent_at=attempt.created_at, scope=scope, due_at=None)
        return status_updates.after_report(sent, played.report(now), now)

    def _end(self, played: PlayedJob, *, stop: bool = False) -> None:
        if played not in self.live:
            return
        self.live.remove(played)
        now, job_id = self._db.now, played.attempt.job_id
        played.play_until(now, stop=stop)
        with changing(self.context) as changes:
            lifecycle = changes.open([job_id])[job_id]
            attempt = lifecycle.attempts[played.attempt.remote_name]
            lifecycle.update(status_updates.after_report(attempt, played.report(now), now))
