"""Defines `Context`, which gives every service its settings, database and broker."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Self

from pcm.broker import Broker
from pcm.config import Config
from pcm.domain.duties import WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.fast_records import copy_with
from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action, Owners
from pcm.domain.identity.principal import DIRECT, Principal
from pcm.services.shared import upgrading
from pcm.services.shared.measurements import Measurements
from pcm.services.shared.scheduler_memory import SchedulerMemory
from pcm.storage import Storage
from pcm.storage_settings import storage_at
from pcm.store import duties
from pcm.store.database import Database, JoinedDatabase

# A wake-up that no worker has received after this long may have been lost, and is sent again.
_RESEND_WAKE_UP_AFTER = timedelta(seconds=2)


@dataclass(frozen=True)
class Context:
    config: Config
    db: Database
    installation: str
    """The installation's id, which is part of the name of every remote job."""
    broker: Broker | None
    """None if the broker is embedded in another process. That process's tick finds the work."""
    measurements: Measurements = field(default_factory=Measurements)
    enforcing: threading.Lock = field(default_factory=threading.Lock)
    """Lets only one tick of this process change jobs at a time."""
    scheduler_memory: SchedulerMemory = field(default_factory=SchedulerMemory)
    principal: Principal = DIRECT
    """Who is calling. The server gives each request a copy of its context, with the caller here."""
    storage: Storage = field(kw_only=True)
    """Where snapshots and outputs are kept. It connects on first use, and copies share it."""

    @classmethod
    def open(cls, config: Config, broker_url: str | None, *, create_schema: bool = False) -> Self:
        """Connect to the database, and raise `SchemaMismatch` unless its schema is this program's.

        A SQLite file is first created or upgraded as needed. An empty PostgreSQL database gets the
        schema only with `create_schema`.
        """
        db = Database(config.database_url, lease=config.lease)
        try:
            installation = upgrading.ensure_current(db, create=create_schema)
        except BaseException:
            db.close()
            raise
        broker = Broker(broker_url) if broker_url else None
        return cls(config, db, installation, broker, storage=storage_at(config.storage_location))

    def require(self, action: Action) -> Owners | None:
        """Raise `Forbidden` unless the caller may do this. Every service for callers starts here.

        Return whose jobs they may do it with, or None for everybody's.
        """
        return policy.require(self.principal, action)

    @contextmanager
    def reading(self) -> Iterator[Self]:
        """Yield a copy whose reads all share one transaction. It must not be used to write."""
        with self.db.read() as tx:
            yield copy_with(self, db=JoinedDatabase(self.db, tx))

    def wake(self, work: Iterable[WakeUp]) -> None:
        """Tell workers of work that has been committed.

        An outage raises no error here, because the work is stored and a later tick will find it.
        """
        wanted = set(work)
        if not wanted or self.broker is None or self.broker.backing_off:
            return
        with suppress(DatabaseUnavailable):
            with self.db.write() as tx:
                needed = duties.mark_woken(tx, wanted, _RESEND_WAKE_UP_AFTER)
            if needed:
                self.broker.send(needed)

    def close(self) -> None:
        if self.broker:
            self.broker.close()
        self.storage.close()
        self.db.close()
