"""Gives each card to one job at a time.

Each card has a file, `cards/UUID`. A job's supervisor locks the files of its cards until the job's
processes are gone. The lock is lost if the supervisor is killed, so the file also names the job,
and the card stays taken for as long as that job has a process.

The supervisor loads this module, so it may import only the standard library.
"""

import fcntl
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .processes import JobProcesses
from .state import JobFolder, StartRecord

_HOLDER_BYTES = 256


class TooFewCards(Exception):
    """Fewer cards are free than the job needs."""

    def __init__(self, free: int) -> None:
        super().__init__(free)
        self.free = free


class CardLocks:
    """The cards that one supervisor holds."""

    def __init__(self, job: JobFolder) -> None:
        self._job = job
        self._folder = job.home / "cards"
        self._held: dict[str, int] = {}

    @property
    def uuids(self) -> list[str]:
        return list(self._held)

    def claim(self, record: StartRecord, candidates: Sequence[str], count: int) -> bool:
        """Take the first `count` free cards, and then claim the job as `JobFolder.claim` does.

        If this returns False, or raises `TooFewCards` or `OSError`, this process has made no job
        and holds no card.
        """
        with self._turn():
            # An earlier send of this job may hold the last free cards. `TooFewCards` would then
            # wrongly say that the job does not exist.
            if self._job.path.exists():
                return False
            claimed = False
            try:
                self._take(record, candidates, count)
                claimed = self._job.claim(record)
            finally:
                if not claimed:
                    self.release()
            return claimed

    def release(self) -> None:
        while self._held:
            os.close(self._held.popitem()[1])

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Keep other supervisors from choosing, so that two never take half of the cards each."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (self._folder / "lock").open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _take(self, record: StartRecord, candidates: Sequence[str], count: int) -> None:
        for uuid in candidates:
            if len(self._held) < count:
                self._lock_if_free(uuid)
        if len(self._held) < count:
            raise TooFewCards(len(self._held))
        holder = json.dumps([self._job.name, record.started_at]).ljust(_HOLDER_BYTES).encode()
        for descriptor in self._held.values():
            os.pwrite(descriptor, holder, 0)

    def _lock_if_free(self, uuid: str) -> None:
        # On older drivers, the UUID of a MIG slice contains slashes.
        path = self._folder / uuid.replace("/", "_")
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not _holder_still_runs(self._job.home, os.pread(descriptor, _HOLDER_BYTES, 0)):
                self._held[uuid] = descriptor
                return
        os.close(descriptor)


def _holder_still_runs(home: Path, holder: bytes) -> bool:
    """Return whether the job that a card's file names has processes, although it has no lock."""
    try:
        name, started_at = json.loads(holder)
        job = JobFolder(home, name)
    except (ValueError, TypeError):
        # The file is new, so no job has had this card.
        return False
    try:
        record = job.record()
        # The start time differs if a supervisor died before it had made the job, and a later send
        # of the job took other cards.
        if record is None or record.started_at != started_at or job.outcome():
            return False
        session = job.session()
        return session is not None and JobProcesses(name, session).any_running()
    except OSError:
        # The job's state is damaged, so it may still be running.
        return True
