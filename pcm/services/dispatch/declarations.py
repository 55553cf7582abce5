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
from pcm.store.backlogs import Backlog, Sign
from pcm.store.database import Transaction
from pcm.store.due_duties import DueDuties, Trigger


@dataclass(frozen=True, kw_only=True)
class _Declaration:
    """The tick wakes a duty when all of the conditions that its row gives hold."""

    scheduled: bool = False
    """A condition: the duty's row in the `duties` table is due. It must then try to lease it."""
    runs_during_recovery: bool = True
    """The tick wakes the duty even while work is suspended after a restore."""
    threads: int = 1
    """How many threads of one process may run the duty for one queue at the same time."""
    routine_counts: tuple[str, ...] = ()
    """A run that counted nothing but these was idle, and is kept out of the log and Flower."""


@dataclass(frozen=True, kw_only=True)
class ControlDuty(_Declaration):
    """A duty of the control queue."""

    run: Callable[[Context, threading.Event], Counter[str]]
    """Does the work and counts what it did. The event is set when the worker is shutting down."""
    sign: Sign | None = None
    """A condition that is part of the tick's one statement."""
    has_work: Callable[[Context, Transaction], bool] | None = None
    """A condition that is tested last. It must be quick, because time limits wait for it."""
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
    """A condition: the platform has such rows."""
    due_at_startup: bool = False
    runs_while_held: bool = False
    """The tick wakes the duty even while the platform is on hold."""


@dataclass(frozen=True)
class DutyTable:
    control: dict[Duty, ControlDuty]
    platform: dict[Duty, PlatformDuty]

    def __getitem__(self, duty: Duty) -> ControlDuty | PlatformDuty:
        return self.control.get(duty) or self.platform[duty]

    @cached_property
    def due(self) -> DueDuties:
        control = {
            duty: Trigger(each.scheduled, each.sign, True, each.runs_during_recovery)
            for duty, each in self.control.items()
        }
        platform = {
            duty: Trigger(
                each.scheduled, each.backlog, each.runs_while_held, each.runs_during_recovery
            )
            for duty, each in self.platform.items()
        }
        return DueDuties(control | platform)
