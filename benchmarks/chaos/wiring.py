"""What the harness adds to a worker: a tripwire, a journal of its creates, and any sabotage."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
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
    """A safeguard to take out, in order to see the judge object."""

    LOOKUP = "lookup"
    LEASE = "lease"


class Tripwire:
    """Memory shared with one worker, which holds a create at a chosen moment."""

    def __init__(self) -> None:
        self._moment, self._reached = RawValue(c_int), RawValue(c_int)

    @contextmanager
    def holding(self, moment: Moment) -> Iterator[bool]:
        """Enters once a create waits at that moment or, with False, if none comes soon."""
        self._reached.value, self._moment.value = False, moment
        give_up_at = time.monotonic() + _AIM_SECONDS
        while moment and not self._reached.value and time.monotonic() < give_up_at:
            time.sleep(0.01)
        try:
            yield bool(self._reached.value)
        finally:
            self._moment.value = Moment.ANY

    def cross(self, moment: Moment) -> None:
        while self._moment.value == moment:
            self._reached.value = True
            time.sleep(0.01)


def wire(folder: Path, tripwire: Tripwire, sabotage: Sabotage | None) -> None:
    """Patch this process for good. Call it before the worker starts."""
    journal = (folder / f"{os.getpid()}.sends").open("ab", buffering=0)
    sending = threading.local()
    open_link, permitted_by = PlatformHandle.__init__, PlatformHandle.permitted_by

    def note(step: str) -> None:
        journal.write(f"{step} {sending.name} {time.time()}\n".encode())

    def open_wired(handle: PlatformHandle, *arguments: Any, **options: Any) -> None:
        open_link(handle, *arguments, **options)
        create = handle.adapter.create

        def create_wired(launch: Launch) -> Sighting:
            sending.name = launch.name
            step = "answered"
            try:
                return create(launch)
            except OutcomeUnknown:
                step = "unanswered"
                raise
            finally:
                note(step)
                tripwire.cross(Moment.AFTER_REPLY)

        mock.patch.object(handle.adapter, "create", create_wired).start()
        if sabotage is Sabotage.LOOKUP:
            mock.patch.object(handle.adapter, "find", return_value=[]).start()

    def permitted_wired(
        handle: PlatformHandle, may_send: Callable[[], bool]
    ) -> AbstractContextManager[None]:
        def check() -> bool:
            tripwire.cross(Moment.BEFORE_LEASE_CHECK)
            note("checked")
            allowed = sabotage is Sabotage.LEASE or may_send()
            if allowed:
                tripwire.cross(Moment.BEFORE_SEND)
            else:
                note("withheld")
            return allowed

        return permitted_by(handle, check)

    mock.patch.multiple(PlatformHandle, __init__=open_wired, permitted_by=permitted_wired).start()


def read_sends(folder: Path) -> Iterator[Send]:
    for journal in folder.glob("*.sends"):
        pid, checked = int(journal.stem), dict[str, float]()
        for step, name, at in map(str.split, journal.read_text().splitlines()):
            # A second check follows a new login, and so an answer to the first try.
            if (checked_at := checked.pop(name, None)) and step != "withheld":
                yield Send(name, pid, checked_at, float(at), step == "unanswered")
            if step == "checked":
                checked[name] = float(at)
        yield from (Send(name, pid, at, math.inf) for name, at in checked.items())
