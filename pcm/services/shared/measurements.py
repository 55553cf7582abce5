"""What a worker has measured since its last heartbeat."""

import threading
from collections import defaultdict
from collections.abc import Mapping

from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.monitoring.counters import Key
from pcm.store import counters
from pcm.store.database import Database


class Measurements:
    """Totals that are kept in memory, so that measuring adds no SQL statement to a job's path."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._amounts: defaultdict[Key, float] = defaultdict(float)

    def add(self, amounts: Mapping[Key, float]) -> None:
        with self._lock:
            for key, amount in amounts.items():
                self._amounts[key] += amount

    def flush(self, db: Database) -> None:
        """Add the totals to the database. During an outage, keep them for the next flush."""
        with self._lock:
            amounts, self._amounts = self._amounts, defaultdict(float)
        if amounts:
            try:
                with db.write() as tx:
                    counters.add(tx, amounts)
            except DatabaseUnavailable:
                self.add(amounts)
