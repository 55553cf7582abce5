"""Copies the files that an adapter hands over into storage, within limits, and lists them.

Each file is stored under its number, so no name that a job chose is ever part of a key.
"""

import hashlib
import json
import threading
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO

from pcm.config import OutputLimits
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.quantities import describe_bytes
from pcm.domain.transfers.files import CHUNK_BYTES, File, Readable, Skipped
from pcm.domain.transfers.metrics import MAX_METRICS_BYTES, METRICS_FILE, Metrics, read_metrics
from pcm.domain.transfers.outputs import StoredFile
from pcm.platforms import PlatformError
from pcm.services.transfers.transfer_loop import UntilClosing
from pcm.storage import Storage

# A file that fits in one chunk is stored in the background, because the time is all in waiting.
_SMALL_FILES_AT_ONCE = 8
_SMALL_FILE_BYTES = max(CHUNK_BYTES, MAX_METRICS_BYTES + 1)


class OverLimit(Exception):
    """The folder has more files or bytes than PCM collects."""


@dataclass(frozen=True)
class Copied:
    manifest: str | None
    """None if there are no files."""
    files: int
    bytes: int
    metrics: Metrics
    left_out: str | None


class Copy:
    """One try at copying a folder to `destination`, which no other try uses."""

    def __init__(
        self, storage: Storage, destination: str, limits: OutputLimits, closing: threading.Event
    ) -> None:
        self._storage, self._destination = storage, destination
        self._limits, self._closing = limits, closing
        self._stored: dict[str, StoredFile] = {}
        self._folders: set[str] = set()
        self._bytes = 0
        self._metrics = Metrics({})
        self._first_skipped: Skipped | None = None
        self._skipped = 0
        self._pending: deque[Future[None]] = deque()

    def run(self, entries: Iterable[File | Skipped]) -> Copied:
        """Store the files, and last the manifest. Raise `OverLimit` as soon as one is passed."""
        with ThreadPoolExecutor(_SMALL_FILES_AT_ONCE, thread_name_prefix="pcm-copy") as pool:
            for count, entry in enumerate(entries, 1):
                if count > self._limits.max_files:
                    raise OverLimit(f"there are more than {self._limits.max_files:,} files")
                if isinstance(entry, Skipped):
                    self._skip(entry)
                elif not entry.is_folder:
                    self._add(entry, pool)
            self._wait_until_pending(0)
        manifest = f"{self._destination}/manifest.json" if self._stored else None
        if manifest:
            listed = [vars(self._stored[path]) for path in sorted(self._stored)]
            self._storage.put(manifest, BytesIO(json.dumps(listed).encode()))
        return Copied(manifest, len(self._stored), self._bytes, self._metrics, self._left_out())

    def _add(self, file: File, pool: ThreadPoolExecutor) -> None:
        parts = file.path.split("/")
        parents = ["/".join(parts[:depth]) for depth in range(1, len(parts))]
        if file.path in self._folders or any(x in self._stored for x in (file.path, *parents)):
            self._skip(Skipped(file.path, "has the name of another file or folder"))
            return
        self._folders.update(parents)
        key = f"{self._destination}/{len(self._stored)}"
        data = _Measured(UntilClosing(file.data, self._closing), self._limits, self._bytes)
        data.refuse_over(file.size or 0)
        start = data.read_ahead(_SMALL_FILE_BYTES)
        if file.path == METRICS_FILE:
            self._metrics = read_metrics(start)
        if len(start) < _SMALL_FILE_BYTES:
            self._wait_until_pending(_SMALL_FILES_AT_ONCE)
            self._pending.append(pool.submit(self._storage.put, key, BytesIO(start)))
        else:
            self._storage.put(key, data)
        if file.size not in (None, data.size):
            sizes = f"{data.size:,} bytes of {quoted(file.path)} arrived, and not {file.size:,}"
            raise PlatformError(sizes)
        self._bytes += data.size
        self._stored[file.path] = StoredFile(
            path=file.path,
            size=data.size,
            sha256=data.hash.hexdigest(),
            executable=file.executable,
            key=key,
        )

    def _wait_until_pending(self, most: int) -> None:
        while len(self._pending) > most:
            self._pending.popleft().result()

    def _skip(self, entry: Skipped) -> None:
        self._first_skipped = self._first_skipped or entry
        self._skipped += 1

    def _left_out(self) -> str | None:
        if (first := self._first_skipped) is None:
            return None
        others = f", and {self._skipped - 1:,} more" if self._skipped > 1 else ""
        return f"left out {quoted(first.path)}, which {first.why}{others}"


class _Measured:
    """Counts and hashes what is read, and raises `OverLimit` when the total gets too large."""

    def __init__(self, data: Readable, limits: OutputLimits, bytes_before: int) -> None:
        self._data, self._limits, self._bytes_before = data, limits, bytes_before
        self._ahead = BytesIO()
        self.size = 0
        self.hash = hashlib.sha256()

    def refuse_over(self, size: int) -> None:
        if self._bytes_before + size > self._limits.max_size:
            raise OverLimit(f"the files total more than {describe_bytes(self._limits.max_size)}")

    def read_ahead(self, size: int) -> bytes:
        """Return the first `size` bytes, or all if there are fewer. `read` gives them again."""
        start = b""
        while len(start) < size and (chunk := self._next(size - len(start))):
            start += chunk
        self._ahead = BytesIO(start)
        return start

    def read(self, size: int, /) -> bytes:
        return self._ahead.read(size) or self._next(size)

    def _next(self, size: int) -> bytes:
        chunk = self._data.read(size)
        self.size += len(chunk)
        self.refuse_over(self.size)
        self.hash.update(chunk)
        return chunk
