"""Fetches a list of files into a folder: several at a time, and on through dropped connections.

A large file has a request of its own, and is resumed where it broke off. Small files share a
request, whose reply has their bytes end to end.
"""

import logging
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from urllib.parse import quote_plus

from pcm.client.target_folder import PartialFile, TargetFolder
from pcm.domain.errors import (
    DatabaseUnavailable,
    DownloadFailed,
    PcmError,
    ServerUnavailable,
    StorageUnavailable,
)
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.listings import MAX_FILES_AT_ONCE, OutputFile
from pcm.storage import MissingObject

log = logging.getLogger(__name__)

Fetch = Callable[[Sequence[str], int], Generator[bytes, None, None]]
"""Yields the bytes of the files at these paths, end to end, from an offset on."""

_THREADS = 4
_SMALL_BYTES = 2**20
# Proxies commonly refuse a request line of more than 8 KiB.
_MAX_QUERY_BYTES = 4096
_PATIENCE_SECONDS = 60.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 4.0
_WATCH_SECONDS = 0.1
_STOP_SECONDS = 2.0


class _Stopped(Exception):
    """The caller was interrupted, or another thread has failed."""


class Downloader:
    def __init__(self, folder: TargetFolder, files: Sequence[OutputFile], fetch: Fetch) -> None:
        self._folder, self._files, self._fetch = folder, list(files), fetch
        self._batches = deque(_batches(files))
        self._stopping = threading.Event()
        self._counting = threading.Lock()
        self._done: dict[str, int] = {}
        self._done_bytes = 0
        self.skipped = self.transferred = 0

    def run(self, watch: Callable[[int, int], None]) -> None:
        """Return when every file is in place, or raise the first error that waiting cannot mend."""
        self._folder.prepare(self._files)
        total = sum(file.size for file in self._files)
        outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        # These are daemons, so that Ctrl-C need not wait for a connection that has stalled.
        threads = [
            threading.Thread(target=self._work, args=[outcomes], name="pcm-download", daemon=True)
            for _ in range(min(_THREADS, len(self._batches)))
        ]
        for thread in threads:
            thread.start()
        try:
            working = len(threads)
            while working:
                watch(self._done_bytes, total)
                try:
                    if error := outcomes.get(timeout=_WATCH_SECONDS):
                        raise error
                except queue.Empty:
                    continue
                working -= 1
            watch(total, total)
        finally:
            self._stopping.set()
            deadline = time.monotonic() + _STOP_SECONDS
            for thread in threads:
                thread.join(max(deadline - time.monotonic(), 0))

    def _work(self, outcomes: "queue.SimpleQueue[BaseException | None]") -> None:
        try:
            while batch := self._next_batch():
                self._download(deque(file for file in batch if not self._is_complete(file)))
        except BaseException as error:
            outcomes.put(error)
        else:
            outcomes.put(None)

    def _next_batch(self) -> list[OutputFile]:
        with self._counting:
            return self._batches.popleft() if self._batches and not self._stopping.is_set() else []

    def _is_complete(self, file: OutputFile) -> bool:
        if complete := self._folder.has(file):
            with self._counting:
                self.skipped += 1
            self._count(file, file.size)
        return complete

    def _download(self, files: deque[OutputFile]) -> None:
        """Fetch one large file or several small ones. Each leaves `files` when it is done."""
        with closing(_Stream(self._fetch, files)) as stream:
            while files:
                file = files[0]
                with self._folder.writing(file, resume=file.size > _SMALL_BYTES) as partial:
                    self._fill(file, partial, stream)
                    if not partial.finish():
                        # What an earlier try left may be at fault, so the file gets a fresh start.
                        stream.close()
                        self._fill(file, partial, stream)
                        if not partial.finish():
                            raise DownloadFailed(
                                f"{quoted(file.path)} arrived twice with the wrong SHA-256;"
                                " its stored copy may be damaged"
                            )
                files.popleft()

    def _fill(self, file: OutputFile, partial: PartialFile, stream: "_Stream") -> None:
        failing_since, pause = None, _FIRST_PAUSE
        self._count(file, partial.size)
        while partial.size < file.size:
            if self._stopping.is_set():
                raise _Stopped
            try:
                piece = stream.read(partial.size)
            except (DatabaseUnavailable, StorageUnavailable) as error:
                stream.close()
                failing_since = self._endure(error, failing_since)
                self._stopping.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
                continue
            failing_since, pause = None, _FIRST_PAUSE
            partial.append(piece)
            self._count(file, partial.size, fetched=len(piece))

    def _endure(self, error: PcmError, failing_since: float | None) -> float:
        """Return when the outage began, or raise its error if waiting is unlikely to help."""
        # Storage that has never answered is more likely to be set up wrongly than to be away.
        never_worked = isinstance(error, StorageUnavailable) and not self.transferred
        if never_worked or isinstance(error, MissingObject):
            raise error
        if failing_since is None:
            log.info("%s; trying again for up to a minute", error)
            return time.monotonic()
        if time.monotonic() - failing_since >= _PATIENCE_SECONDS:
            raise error.prefixed("the download broke off, and can be resumed by repeating it")
        return failing_since

    def _count(self, file: OutputFile, done: int, *, fetched: int = 0) -> None:
        with self._counting:
            self._done_bytes += done - self._done.get(file.path, 0)
            self._done[file.path] = done
            self.transferred += fetched


class _Stream:
    """The bytes of the files that are still in `files`. It connects when it is read."""

    def __init__(self, fetch: Fetch, files: deque[OutputFile]) -> None:
        self._fetch, self._files = fetch, files
        self._pieces: Generator[bytes, None, None] | None = None
        self._rest = memoryview(b"")

    def read(self, offset: int) -> memoryview:
        """Return the next bytes of the first file, of which `offset` bytes have been written."""
        if self._pieces is None:
            self._pieces = self._fetch([file.path for file in self._files], offset)
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        if not self._rest:
            raise ServerUnavailable(f"the bytes of {quoted(self._files[0].path)} ended too soon")
        wanted = self._files[0].size - offset
        piece, self._rest = self._rest[:wanted], self._rest[wanted:]
        return piece

    def close(self) -> None:
        pieces, self._pieces, self._rest = self._pieces, None, memoryview(b"")
        if pieces:
            pieces.close()


def _batches(files: Sequence[OutputFile]) -> Iterator[list[OutputFile]]:
    """Yield each large file alone, and then the small ones in groups that fit in a request."""
    yield from ([file] for file in files if file.size > _SMALL_BYTES)
    batch, length = list[OutputFile](), 0
    for file in (each for each in files if each.size <= _SMALL_BYTES):
        needed = len(f"&path={quote_plus(file.path, errors='replace')}")
        if batch and (len(batch) == MAX_FILES_AT_ONCE or length + needed > _MAX_QUERY_BYTES):
            yield batch
            batch, length = [], 0
        batch.append(file)
        length += needed
    if batch:
        yield batch
