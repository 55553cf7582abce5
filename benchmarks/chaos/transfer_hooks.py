"""Instruments workers and servers for the fault run, so that a transfer can be paused half-way."""

import os
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from ctypes import c_int
from multiprocessing.sharedctypes import RawValue
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.chaos.schedule import Moment
from benchmarks.chaos.worker_hooks import Sabotage
from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.files import File, Files, Readable
from pcm.services.transfers import collecting, output_reading, staging, transfer_loop
from pcm.services.transfers.copying import Copy
from pcm.services.transfers.inbound import Gathering
from pcm.storage.folder import FolderStorage

_IDLE, _WAITING = 0, -1
_POLL_SECONDS = 0.01
_JOURNAL = "refused-deletions"


class Ambush:
    """Pauses the first transfer in any process that gets to one moment, through shared memory.

    Transfers are short and few, so a fault that waited for one chosen process would often miss.
    """

    def __init__(self) -> None:
        self._state = RawValue(c_int)
        """`_IDLE`, `_WAITING`, or the id of the process that is paused."""

    @contextmanager
    def waiting(self, give_up_at: float) -> Iterator[int]:
        """Give the id of a process once it is paused, or -1 if the time runs out."""
        self._state.value = _WAITING
        while self._state.value == _WAITING and time.monotonic() < give_up_at:
            time.sleep(_POLL_SECONDS)
        try:
            yield self._state.value
        finally:
            self._state.value = _IDLE

    def reach(self) -> None:
        if self._state.value == _WAITING:
            self._state.value = os.getpid()
            while self._state.value == os.getpid():
                time.sleep(_POLL_SECONDS)


class _PausedUpload:
    """An archive that reaches the ambush once storage has been given its first piece."""

    def __init__(self, data: Readable, ambush: Ambush) -> None:
        self._data, self._ambush, self._has_begun = data, ambush, False

    def read(self, size: int, /) -> bytes:
        if self._has_begun:
            self._ambush.reach()
        self._has_begun = True
        return self._data.read(size)


def install_transfer_hooks(
    folder: Path, ambushes: Mapping[Moment, Ambush], sabotage: Sabotage | None
) -> None:
    """Patch this process permanently. Call it before the worker or server starts."""
    add, put, read_files = Copy._add, FolderStorage.put, output_reading.read_files

    def pause_after_first_file(files: Files, closing: threading.Event) -> Files:
        def paused() -> Iterator[File]:
            for file in transfer_loop.until_closing(files, closing)():
                yield file
                ambushes[Moment.STAGING].reach()

        return paused

    def add_and_pause(copy: Copy, *arguments: Any) -> None:
        add(copy, *arguments)
        if len(copy._stored) == 1:
            copy._wait_until_pending(0)
            ambushes[Moment.COLLECTING].reach()

    def put_with_pause(storage: FolderStorage, key: str, data: Readable) -> None:
        is_upload = key.startswith("snapshots/")
        put(storage, key, _PausedUpload(data, ambushes[Moment.UPLOADING]) if is_upload else data)

    def read_with_pause(*arguments: Any) -> Generator[bytes, None, None]:
        for piece in read_files(*arguments):
            half = (len(piece) + 1) // 2
            yield piece[:half]
            ambushes[Moment.DOWNLOADING].reach()
            if rest := piece[half:]:
                yield rest

    mock.patch.object(staging, "until_closing", pause_after_first_file).start()
    mock.patch.object(Copy, "_add", add_and_pause).start()
    mock.patch.object(FolderStorage, "put", put_with_pause).start()
    mock.patch.object(output_reading, "read_files", read_with_pause).start()
    _journal_refused_deletions(folder)
    if sabotage is Sabotage.CHECKPOINT:
        mock.patch.object(Gathering, "_checkpoint", return_value=None).start()
    if sabotage is Sabotage.CLEAN_UP:
        mock.patch.object(collecting._Collector, "_delete_try").start()


def _journal_refused_deletions(folder: Path) -> None:
    delete_under = FolderStorage.delete_under

    def delete_with_journal(storage: FolderStorage, key: str) -> None:
        try:
            delete_under(storage, key)
        except StorageUnavailable:
            with (folder / _JOURNAL).open("a") as journal:
                journal.write(f"{key}\n")
            raise

    mock.patch.object(FolderStorage, "delete_under", delete_with_journal).start()


def read_refused_deletions(folder: Path) -> list[str]:
    journal = folder / _JOURNAL
    return journal.read_text().splitlines() if journal.exists() else []
