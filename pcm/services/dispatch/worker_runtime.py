"""What one worker process holds: the platforms it serves, and its turn at each duty."""

import hashlib
import logging
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from pcm.domain.duties import CONTROL_DUTIES, PLATFORM_DUTIES, Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.platforms.state import Health, PlatformRecord
from pcm.services.notifications import outbox
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.services.upkeep import installation, restoring
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import duties, platforms
from pcm.store.database import Transaction

log = logging.getLogger(__name__)

_LONGEST_HEARTBEAT_SECONDS = 5
_SPARE_TICK = WakeUp(Duty.TICK, "spare")


class WorkerRuntime:
    def __init__(self, context: Context, served: Sequence[str], *, control: bool) -> None:
        self.context = context
        self.closing = threading.Event()
        self.handles = {name: PlatformHandle(context, name, self.closing) for name in served}
        self._control = control
        self._pause = min(context.config.lease.total_seconds() / 4, _LONGEST_HEARTBEAT_SECONDS)
        self._turns = threading.Lock()
        self._asked_again: dict[WakeUp, bool] = {}
        self._secrets_tried: dict[str, tuple[datetime | None, bytes]] = {}
        self._heartbeat = threading.Thread(target=self._beat, name="pcm-heartbeat", daemon=True)

    def open(self) -> None:
        """Publish what producers and placement need to know, and keep saying that we are here."""
        config = self.context.config
        with self.context.db.write() as tx:
            installation.store_timezone(tx, config)
            platforms.register(tx, lookups.configured_platforms(config))
            work = [WakeUp(duty, name) for name in config.platforms for duty in PLATFORM_DUTIES]
            duties.register(tx, [*work, *map(WakeUp, CONTROL_DUTIES)])
            for name in sorted(platforms.every(tx)):
                if name in self.handles:
                    self._announce(tx, self.handles[name])
                elif self._control and config.path and config.platforms:
                    platforms.update(tx, name, retired=name not in config.platforms)
            if self._control:
                outbox.register(tx, list(config.webhooks))
                if config.webhooks or config.retention.events or config.retention.logs:
                    duties.schedule_by(tx, WakeUp(Duty.PRUNE), tx.now)
        restoring.enlist(self.context)
        self._serve_control(config.lease)
        self.context.wake(handle.wake_up(Duty.SYNC) for handle in self.handles.values())
        self._heartbeat.start()

    def perform(self, work: WakeUp, do: Callable[[], Counter[str]]) -> str:
        """Do a duty and say what came of it.

        A duty has one thread of a process at most, so a platform that hangs cannot take them all.
        The tick has two, so that one which waits for a lock does not stop the wake-ups.
        """
        counts: Counter[str] = Counter()
        try:
            # Nearly every tick is beat's, which leaves no mark to clear.
            if work.duty is not Duty.TICK:
                with self.context.db.write() as tx:
                    duties.mark_awake(tx, work)
            turns = (work, _SPARE_TICK) if work.duty is Duty.TICK else (work,)
            if (turn := next(filter(self._take_turn, turns), None)) is None:
                return "already under way"
            try:
                counts.update(do())
                while self._keep_turn(turn):
                    counts.update(do())
            except BaseException:
                del self._asked_again[turn]
                raise
            if +counts:
                with self.context.db.write() as tx:
                    duties.mark_done(tx, work)
        except DatabaseUnavailable as error:
            log.warning("%s must wait: %s", work.duty, error, extra={"platform": work.platform})
            return str(error)
        return ", ".join(f"{what} {count}" for what, count in (+counts).items()) or "nothing due"

    def beat(self) -> None:
        """Say once that our queues are served, and store what has been measured."""
        lease = self.context.config.lease
        self._serve_control(lease)
        for name in sorted(self.handles):
            with suppress(DatabaseUnavailable), self.context.db.write() as tx:
                platforms.update(tx, name, served_until=tx.now + lease, retired=False)
                self._retry_new_secret(tx, platforms.get(tx, name))
        self.context.measurements.flush(self.context.db)

    def close(self) -> None:
        self.closing.set()
        if self._heartbeat.ident is not None:
            self._heartbeat.join()
            # Another worker may serve the same queues, and says so with its next heartbeat.
            linger = timedelta(seconds=self._pause + 1 if self.context.config.broker_url else 0)
            self._serve_control(linger)
            with suppress(DatabaseUnavailable), self.context.db.write() as tx:
                for name in sorted(self.handles):
                    platforms.update(tx, name, served_until=tx.now + linger)
            self.context.measurements.flush(self.context.db)
        for handle in self.handles.values():
            handle.adapter.close()
        self.context.close()

    def _take_turn(self, work: WakeUp) -> bool:
        with self._turns:
            busy = work in self._asked_again
            self._asked_again[work] = busy
            return not busy

    def _keep_turn(self, work: WakeUp) -> bool:
        with self._turns:
            again = self._asked_again.pop(work) and not self.closing.is_set()
            if again:
                self._asked_again[work] = False
            return again

    def _announce(self, tx: Transaction, handle: PlatformHandle) -> None:
        settings = handle.settings
        platforms.update(
            tx,
            handle.name,
            type=settings.type,
            cluster_id=settings.cluster_id or handle.name,
            max_active=settings.max_active,
            abilities=handle.adapter.abilities,
            retired=False,
            served_until=tx.now + self.context.config.lease,
        )
        for duty in (Duty.POLL, Duty.STRAYS, Duty.SYNC):
            duties.schedule_by(tx, handle.wake_up(duty), tx.now)

    def _serve_control(self, duration: timedelta) -> None:
        if self._control:
            with suppress(DatabaseUnavailable), self.context.db.write() as tx:
                duties.serve_control(tx, tx.now + duration)

    def _beat(self) -> None:
        while not self.closing.wait(self._pause):
            self.beat()

    def _retry_new_secret(self, tx: Transaction, platform: PlatformRecord) -> None:
        """Probe once for each secret that this process has while logins are being rejected."""
        if platform.health is Health.CREDENTIALS_REJECTED:
            handle = self.handles[platform.name]
            digest = hashlib.sha256(repr(handle.revealed_secrets()).encode()).digest()
            if self._secrets_tried.get(handle.name) != (platform.held_since, digest):
                self._secrets_tried[handle.name] = (platform.held_since, digest)
                duties.schedule_by(tx, handle.wake_up(Duty.PROBE), tx.now)
