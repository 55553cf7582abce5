"""What a row of the table of duties can say. The table itself is in `duty_table`."""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from pcm.config import Config
from pcm.domain.duties import Duty
from pcm.services.shared.context import Context
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store.backlogs import Backlog
from pcm.store.database import Transaction


@dataclass(frozen=True, kw_only=True)
class _Declaration:
    scheduled: bool = False
    """The tick wakes the duty when its row in the `duties` table is due."""
    threads: int = 1
    """How many threads of one process may run the duty for one queue at the same time."""
    routine_counts: tuple[str, ...] = ()
    """A run that counted nothing but these was idle, and is kept out of the log and Flower."""


@dataclass(frozen=True, kw_only=True)
class ControlDuty(_Declaration):
    """A duty of the control queue."""

    run: Callable[[Context, threading.Event], Counter[str]]
    """Does the work and counts what it did. The event is set when the worker is shutting down."""
    has_work: Callable[[Context, Transaction], bool] | None = None
    """The tick wakes the duty whenever this returns true."""
    due_at_startup: Callable[[Config], bool] = lambda config: False
    """Whether a control worker that starts with this configuration makes the duty due."""
    sent_by_beat: bool = False
    """Beat sends the task without marking a wake-up as pending, so there is no mark to clear."""


@dataclass(frozen=True, kw_only=True)
class PlatformDuty(_Declaration):
    """A duty that each platform's queue has. Its task takes the platform's name."""

    run: Callable[[PlatformHandle], Counter[str]]
    """Does the work and counts what it did."""
    backlog: Backlog | None = None
    """The tick wakes the duty when the platform has such rows. If `scheduled`, it needs both."""
    due_at_startup: bool = False
    runs_while_held: bool = False
    """The tick wakes the duty even while the platform is on hold."""
    runs_during_recovery: bool = True
    """The tick wakes the duty even while work is suspended after a restore."""


@dataclass(frozen=True)
class DutyTable:
    control: dict[Duty, ControlDuty]
    platform: dict[Duty, PlatformDuty]

    def __getitem__(self, duty: Duty) -> ControlDuty | PlatformDuty:
        return self.control.get(duty) or self.platform[duty]

    @cached_property
    def backlogs(self) -> tuple[Backlog, ...]:
        return tuple(each.backlog for each in self.platform.values() if each.backlog)

    @cached_property
    def woken_by_schedule_alone(self) -> tuple[Duty, ...]:
        """The duties that have work whenever they are due, with or without any backlog."""
        control = (duty for duty, each in self.control.items() if each.scheduled)
        platform = (
            duty for duty, each in self.platform.items() if each.scheduled and not each.backlog
        )
        return (*control, *platform)
