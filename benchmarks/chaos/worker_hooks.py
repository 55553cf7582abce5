"""Instruments a worker for the fault run: it can pause creates, journal them, and be sabotaged."""

import math
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import c_int
from enum import StrEnum
from multiprocessing.sharedctypes import RawValue
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.chaos.evidence import Send
from benchmarks.chaos.schedule import Moment
from pcm.domain.platforms.remote import Sighting
from pcm.platforms import Launch, OutcomeUnknown
from pcm.services.worker.platform_handle import PlatformHandle

_AIM_SECONDS = 3


class Sabotage(StrEnum):
    """A safeguard to remove on purpose, in order to show that the checker notices."""

    LOOKUP = "lookup"
    LEASE = "lease"
    IDEMPOTENCY = "idempotency"
    CHECKPOINT = "checkpoint"
    CLEAN_UP = "clean-up"


class Breakpoint:
    """Pauses one process's creates or requests at a chosen moment, through shared memory."""

    def __init__(self) -> None:
        self._moment, self._reached = RawValue(c_int), RawValue(c_int)

    @contextmanager
    def pause_at(self, moment: Moment) -> Iterator[bool]:
        """Give True once a thread is paused at that moment, or False if none gets there soon."""
        self._reached.value, self._moment.value = False, moment
        give_up_at = time.monotonic() + _AIM_SECONDS
        while moment and not self._reached.value and time.monotonic() < give_up_at:
            time.sleep(0.01)
        try:
            yield bool(self._reached.value)
        finally:
            self._moment.value = Moment.ANY

    def reach(self, moment: Moment) -> None:
        while self._moment.value == moment:
            self._reached.value = True
            time.sleep(0.01)


def install_hooks(folder: Path, create_breakpoint: Breakpoint, sabotage: Sabotage | None) -> None:
    """Patch this process permanently. Call it before the worker starts."""
    journal = (folder / f"{os.getpid()}.sends").open("ab", buffering=0)
    open_handle, create = PlatformHandle.__init__, PlatformHandle.create

    def open_without_lookups(handle: PlatformHandle, *arguments: Any, **options: Any) -> None:
        open_handle(handle, *arguments, **options)
        mock.patch.object(handle.adapter, "find", return_value=[]).start()

    def create_with_journal(
        handle: PlatformHandle, launch: Launch, owns_lease: Callable[[], bool]
    ) -> Sighting:
        def record(step: str) -> None:
            journal.write(f"{step} {launch.name} {time.time()}\n".encode())

        def check_lease() -> bool:
            create_breakpoint.reach(Moment.BEFORE_LEASE_CHECK)
            record("checked")
            allowed = sabotage is Sabotage.LEASE or owns_lease()
            if allowed:
                create_breakpoint.reach(Moment.BEFORE_SEND)
            else:
                record("withheld")
            return allowed

        last_step = "answered"
        try:
            return create(handle, launch, check_lease)
        except OutcomeUnknown:
            last_step = "unanswered"
            raise
        finally:
            record(last_step)
            create_breakpoint.reach(Moment.AFTER_REPLY)

    mock.patch.object(PlatformHandle, "create", create_with_journal).start()
    if sabotage is Sabotage.LOOKUP:
        mock.patch.object(PlatformHandle, "__init__", open_without_lookups).start()


def read_sends(folder: Path) -> Iterator[Send]:
    for journal in folder.glob("*.sends"):
        pid, checked = int(journal.stem), dict[str, float]()
        for step, name, at in map(str.split, journal.read_text().splitlines()):
            # A second check follows a new login, which means that the first try was answered.
            if (checked_at := checked.pop(name, None)) and step != "withheld":
                yield Send(name, pid, checked_at, float(at), step == "unanswered")
            if step == "checked":
                checked[name] = float(at)
        yield from (Send(name, pid, at, math.inf) for name, at in checked.items())
