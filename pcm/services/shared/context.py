"""What every use case works with."""

import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Self

from pcm.broker import Broker
from pcm.config import Config
from pcm.domain.duties import WakeUp
from pcm.domain.errors import DatabaseUnavailable
from pcm.services.shared.measurements import Measurements
from pcm.store import duties, schema
from pcm.store.database import Database

# A wake-up that no worker has taken up by then may have been lost, and is sent again.
_WAKE_UP_PATIENCE = timedelta(seconds=2)


@dataclass(frozen=True)
class Context:
    config: Config
    db: Database
    installation: str
    broker: Broker | None
    """None outside the process that runs the embedded broker, whose tick finds the work."""
    measurements: Measurements = field(default_factory=Measurements)
    enforcing: threading.Lock = field(default_factory=threading.Lock)
    """Held by the one tick of this process that is changing jobs."""

    @classmethod
    def open(cls, config: Config, broker_url: str | None, *, create_schema: bool = False) -> Self:
        db = Database(config.database_url, lease=config.lease)
        try:
            installation = schema.require_current(db, create=create_schema)
        except BaseException:
            db.close()
            raise
        return cls(config, db, installation, Broker(broker_url) if broker_url else None)

    def wake(self, work: Iterable[WakeUp]) -> None:
        """Call this after the commit. It cannot fail, because the work is already safe."""
        wanted = set(work)
        if not wanted or self.broker is None or self.broker.resting:
            return
        with suppress(DatabaseUnavailable):
            with self.db.write() as tx:
                needed = duties.mark_woken(tx, wanted, _WAKE_UP_PATIENCE)
            if needed:
                self.broker.send(needed)

    def close(self) -> None:
        if self.broker:
            self.broker.close()
        self.db.close()
