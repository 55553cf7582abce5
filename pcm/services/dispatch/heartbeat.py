"""Records, every few seconds, that a worker process still serves its queues."""

import hashlib
import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from pcm.domain.duties import CONTROL_QUEUE, Duty, WakeUp, queue_name
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.platforms.state import Health
from pcm.services.monitoring import secret_diagnosis
from pcm.services.monitoring.settings_in_use import WorkerDescription
from pcm.services.monitoring.storage_marks import StorageMark
from pcm.services.shared.context import Context
from pcm.services.worker.platform_clock import ClockReading
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import duties, workers
from pcm.store.database import Transaction
from pcm.store.workers import ServedPlatform

_MAX_INTERVAL_SECONDS = 5


class Heartbeat:
    """One transaction covers all of the worker's platforms, so more platforms cost little more."""

    def __init__(
        self, context: Context, handles: Mapping[str, PlatformHandle], *, control: bool
    ) -> None:
        self.interval_seconds = min(context.config.lease.total_seconds() / 4, _MAX_INTERVAL_SECONDS)
        self._context = context
        self._handles = handles
        self._serves_control = control
        queues = [*map(queue_name, handles), *([CONTROL_QUEUE] if control else [])]
        keys = secret_diagnosis.key_setting(context) if handles else {}
        self._description = WorkerDescription(context.config, queues, keys)
        self.storage_mark = StorageMark(context.storage, self._description.id)
        self._secrets_tried: dict[str, tuple[datetime | None, bytes]] = {}
        self._routine_runs: set[WakeUp] = set()
        self._routine_runs_lock = threading.Lock()

    def register(self, tx: Transaction) -> None:
        """Store the worker's row, in place of those of the workers that it replaces."""
        record = self._description.record(tx.now + self._context.config.lease)
        workers.remove_predecessors(tx, record)
        workers.save(tx, record)

    def note_routine_run(self, wake_up: WakeUp) -> None:
        """Have the next heartbeat record this as the queue's last work."""
        with self._routine_runs_lock:
            self._routine_runs.add(wake_up)

    def send(self) -> None:
        lease = self._context.config.lease
        self.mark_control_served(lease)
        self._description.notice_edits()
        with self._routine_runs_lock:
            done, self._routine_runs = self._routine_runs, set()
        with suppress(DatabaseUnavailable):
            with self._context.db.write() as tx:
                # The others must not wait for a platform whose row a frozen worker has locked.
                available = workers.lock_platforms(tx, list(self._handles), wait=False)
                self._mark_served(tx, available)
                duties.mark_done(tx, done)
                workers.extend(tx, self._description.record(tx.now + lease))
            for name in sorted(self._handles.keys() - {each.name for each in available}):
                with self._context.db.write() as tx:
                    self._mark_served(tx, workers.lock_platforms(tx, [name], wait=True))
        self._context.measurements.flush(self._context.db)

    def sign_off(self) -> None:
        # Another worker may serve the same queues. They stay marked as served for long enough that
        # its next heartbeat can say so.
        has_peers = self._context.config.broker_url is not None
        grace = timedelta(seconds=self.interval_seconds + 1 if has_peers else 0)
        self.mark_control_served(grace)
        with suppress(DatabaseUnavailable), self._context.db.write() as tx:
            served = workers.lock_platforms(tx, list(self._handles), wait=True)
            workers.serve_platforms(tx, served, tx.now + grace)
            workers.remove(tx, self._description.id)
        self.storage_mark.stop()
        self._context.measurements.flush(self._context.db)

    def mark_control_served(self, duration: timedelta) -> None:
        if self._serves_control:
            with suppress(DatabaseUnavailable), self._context.db.write() as tx:
                duties.serve_control(tx, tx.now + duration)

    def _mark_served(self, tx: Transaction, locked: list[ServedPlatform]) -> None:
        current = [
            each._replace(retired=False, clock_skew_seconds=self._clock_skew(tx, each))
            for each in locked
        ]
        workers.serve_platforms(tx, current, tx.now + self._context.config.lease)
        for each in locked:
            self._probe_if_secret_is_new(tx, each)

    def _clock_skew(self, tx: Transaction, platform: ServedPlatform) -> float | None:
        """Return the platform's skew: the stored one, unless it has told this worker its time."""
        if (clock := self._handles[platform.name].clock) is None:
            return platform.clock_skew_seconds
        return clock.seconds_ahead_of(ClockReading(tx.now, tx.began))

    def _probe_if_secret_is_new(self, tx: Transaction, platform: ServedPlatform) -> None:
        """While a platform rejects logins, probe it once with each secret that this process has."""
        if platform.health is Health.CREDENTIALS_REJECTED:
            handle = self._handles[platform.name]
            digest = hashlib.sha256(repr(handle.revealed_secrets()).encode()).digest()
            if self._secrets_tried.get(handle.name) != (platform.held_since, digest):
                self._secrets_tried[handle.name] = (platform.held_since, digest)
                duties.schedule_by(tx, handle.wake_up(Duty.PROBE), tx.now)
