"""The state of one worker process: it runs duties, and sends a heartbeat for its queues."""

import logging
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from pcm.domain.duties import CONTROL, Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.platforms.settings import open_to_users
from pcm.services.dispatch.declarations import ControlDuty
from pcm.services.dispatch.duty_table import DUTIES
from pcm.services.dispatch.heartbeat import Heartbeat
from pcm.services.dispatch.turns import Turns
from pcm.services.notifications import outbox
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.services.upkeep import installation, restoring
from pcm.services.worker import job_secrets
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import duties, platforms
from pcm.store.database import Transaction

log = logging.getLogger(__name__)


class DutyResult(NamedTuple):
    summary: str
    """What the run did, for people, such as "polled 20, changed 2"."""
    idle: bool = False
    """The run did nothing that is worth a line in the log or in Flower."""


class WorkerRuntime:
    """`served` names the platforms whose queues this process takes tasks from."""

    def __init__(self, context: Context, served: Sequence[str], *, control: bool) -> None:
        self.context = context
        self.closing = threading.Event()
        """Set when the worker begins to shut down. Duties then claim no more work."""
        self.handles = {name: PlatformHandle(context, name, self.closing) for name in served}
        self._serves_control = control
        self._heartbeat = Heartbeat(context, self.handles, control=control)
        self._being_retired: set[str] = set()
        self._turns = Turns(self.closing)
        self._heartbeat_thread = threading.Thread(
            target=self._send_heartbeats, name="pcm-heartbeat", daemon=True
        )

    def open(self) -> None:
        """Store what producers and placing need to know of this worker, and start the heartbeat."""
        config = self.context.config
        with self.context.db.write() as tx:
            installation.store_timezone(tx, config)
            if self._knows_every_platform() or config.require_org:
                installation.store_require_org(tx, config)
            platforms.register(tx, lookups.configured_platforms(config))
            every = [WakeUp(duty, name) for name in config.platforms for duty in DUTIES.platform]
            duties.register(tx, [*every, *map(WakeUp, DUTIES.control)])
            for name, stored in sorted(platforms.every(tx).items()):
                if name in self.handles:
                    self._start_platform_queue(tx, self.handles[name])
                elif self._knows_every_platform():
                    platforms.update(tx, name, retired=name not in config.platforms)
                    if name not in config.platforms and stored.served(tx.now):
                        self._being_retired.add(name)
            if self._serves_control:
                self._start_control_queue(tx)
            self._heartbeat.register(tx)
        if self.handles:
            job_secrets.publish_key(self.context)
        restoring.add_missing_surveys(self.context)
        self._heartbeat.mark_control_served(config.lease)
        self.context.wake(handle.wake_up(Duty.SYNC) for handle in self.handles.values())
        self._heartbeat.storage_mark.start()
        self._heartbeat_thread.start()

    def run_duty(self, duty: Duty, platform: str = CONTROL) -> DutyResult:
        """Run one duty, as its Celery task does. A database outage is a result, not an error."""
        declared, wake_up = DUTIES[duty], WakeUp(duty, platform)
        if not isinstance(declared, ControlDuty) and platform not in self.handles:
            return DutyResult("this worker does not serve that platform")
        counts: Counter[str] = Counter()

        def run_once() -> None:
            if isinstance(declared, ControlDuty):
                counts.update(declared.run(self.context, self.closing))
            else:
                counts.update(declared.run(self.handles[platform]))

        try:
            # A scheduled duty clears the mark when it takes its lease.
            is_marked = not (isinstance(declared, ControlDuty) and declared.sent_by_beat)
            if is_marked and not declared.scheduled:
                with self.context.db.write() as tx:
                    duties.clear_wake_up(tx, wake_up)
            if not self._turns.run(wake_up, declared.threads, run_once):
                return DutyResult("already under way", idle=True)
            done = {what: count for what, count in counts.items() if count > 0}
            idle = all(what in declared.routine_counts for what in done)
            if not idle:
                with self.context.db.write() as tx:
                    duties.mark_done(tx, [wake_up])
            elif done:
                self._heartbeat.note_routine_run(wake_up)
        except DatabaseUnavailable as error:
            log.warning("%s must wait: %s", duty, error, extra={"platform": platform})
            return DutyResult(str(error))
        summary = ", ".join(f"{what} {count}" for what, count in done.items()) or "nothing due"
        return DutyResult(summary, idle)

    def heartbeat(self) -> None:
        """Record that this worker still serves its queues, and store its measurements."""
        self._heartbeat.send()
        self._finish_retiring()

    def close(self) -> None:
        self.closing.set()
        if self._heartbeat_thread.ident is not None:
            self._heartbeat_thread.join()
            self._heartbeat.sign_off()
        for handle in self.handles.values():
            handle.adapter.close()
        self.context.close()

    def _knows_every_platform(self) -> bool:
        """Return whether a platform that this worker's file lacks has left the configuration.

        With a broker, a file that lists no platform may be one that only names the servers.
        """
        config = self.context.config
        is_whole = bool(config.platforms) or config.broker_url is None
        return self._serves_control and config.path is not None and is_whole

    def _finish_retiring(self) -> None:
        """Retire each removed platform again once its worker has ended.

        In a rolling restart that worker outlives this one's start, and its heartbeats undo the
        retirement.
        """
        for name in sorted(self._being_retired):
            with suppress(DatabaseUnavailable):
                with self.context.db.write() as tx:
                    if platforms.get(tx, name, lock=True).served(tx.now):
                        continue
                    platforms.update(tx, name, retired=True)
                self._being_retired.discard(name)

    def _start_platform_queue(self, tx: Transaction, handle: PlatformHandle) -> None:
        settings = handle.settings
        platforms.update(
            tx,
            handle.name,
            type=settings.type,
            cluster_id=settings.cluster_id or handle.name,
            max_active=settings.max_active,
            max_cards=settings.max_cards,
            open_to_users=open_to_users(settings),
            retired=False,
            served_until=tx.now + self.context.config.lease,
        )
        platforms.set_abilities(tx, handle.name, handle.adapter.abilities)
        # Every writer locks duties' rows in sorted order.
        for duty in sorted(DUTIES.platform):
            if DUTIES.platform[duty].due_at_startup:
                duties.schedule_by(tx, handle.wake_up(duty), tx.now)

    def _start_control_queue(self, tx: Transaction) -> None:
        outbox.register(tx, list(self.context.config.webhooks))
        for duty in sorted(DUTIES.control):
            if DUTIES.control[duty].due_at_startup(self.context.config):
                duties.schedule_by(tx, WakeUp(duty), tx.now)

    def _send_heartbeats(self) -> None:
        while not self.closing.wait(self._heartbeat.interval_seconds):
            self.heartbeat()
