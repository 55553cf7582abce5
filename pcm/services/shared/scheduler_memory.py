"""What a process keeps between placing passes. All of it is a copy of what the database has."""

import threading
from collections import Counter
from datetime import datetime, timedelta
from functools import cache

from pcm.domain.placement import fairness
from pcm.domain.placement.fairness import Payer, Use
from pcm.domain.placement.lanes import Lane
from pcm.domain.placement.waiting_list import WaitingList
from pcm.store import lanes, usage
from pcm.store.database import Transaction

# Recent use is a sum over every payer. With many of them, it is read again only this often.
_FEW_PAYERS = 200
_REUSE_FOR = timedelta(seconds=10)


class SchedulerMemory:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        """Whoever uses `waiting_list` must own this."""
        self._waiting = WaitingList()
        self._read_to = 0
        self._use: tuple[datetime, Counter[Payer | str]] | None = None

    def waiting_list(self, tx: Transaction, passes: int) -> WaitingList:
        """Return the lanes as they are after this many passes, whichever workers ran those."""
        if not 0 <= passes - self._read_to < lanes.EMPTY_LANES_KEPT:
            self._waiting, self._read_to = WaitingList(), 0
        if self._read_to < passes:
            self._waiting.update(lanes.examined_after(tx, self._read_to))
            self._read_to = passes
        return self._waiting

    def after_commit(self, pass_number: int, stored: list[Lane]) -> None:
        """Take in what this process's own pass has stored, which saves reading it back."""
        if self._read_to == pass_number - 1:
            self._waiting.update(stored)
            self._read_to = pass_number

    def recent_use(self, tx: Transaction) -> Use:
        """Return each payer's recent use. Nothing is read until the result is called."""

        @cache
        def read() -> Counter[Payer | str]:
            if self._use and abs(tx.now - self._use[0]) < _REUSE_FOR:
                return self._use[1]
            use = usage.recent_use(tx)
            self._use = (tx.now, use) if len(use) > _FEW_PAYERS else None
            return use

        return lambda who: read()[who]

    def charge(self, payer: Payer, size: int) -> None:
        """Count a new attempt in the recent use that is being reused, if any is."""
        if self._use:
            fairness.add_use(self._use[1], payer, size * fairness.ACTIVE_ATTEMPT_SECONDS)
