"""Pages through a pod's log, and keeps a copy of the log of a pod that is deleted.

The API cannot read from a byte offset, only from a time in whole seconds, and the node rotates the
file. So a position in the log is a line's time stamp and a count of bytes from that line on.
"""

import io
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Self
from urllib.parse import quote

from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage

MAX_LOG_BYTES = 64 * 2**20
GAP_MARK = b"\npcm: the node rotated the log here, so lines may be missing\n"

_STAMP = re.compile(rb"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d{1,9})?(Z|[+-]\d\d:\d\d) ")


@dataclass(frozen=True)
class LogPosition:
    stamp: bytes = b""
    """The time stamp of the first line in the latest second that has been read."""
    offset: int = 0
    """How many bytes have been read from the start of that line, including time stamps."""

    @classmethod
    def from_cursor(cls, cursor: str | None) -> Self:
        stamp, _, offset = (cursor or "0").rpartition("|")
        return cls(stamp.encode(), int(offset))

    @property
    def cursor(self) -> str:
        return f"{self.stamp.decode()}|{self.offset}"

    @property
    def since(self) -> datetime | None:
        match = _STAMP.match(self.stamp)
        return _parse_second(*match.groups()) if match else None


def page_after(position: LogPosition, stamped: bytes, size: int | None = None) -> LogPage:
    """Return up to `size` bytes that follow `position`, without time stamps.

    `stamped` is the log with its time stamps, and must start no later than `position.since`.
    """
    size = size or LOG_PAGE_BYTES
    data, skip, rotated = bytearray(), None, False
    anchor, latest, offset = position.stamp, position.since, position.offset
    for stamp, second, text in _stamped_lines(stamped, position.since):
        if skip is None:
            # If the first line is not the expected one, the file was rotated and all of it is new,
            # so nothing is skipped. What the old file got after the last read cannot be had.
            rotated = bool(anchor) and stamp != anchor
            skip = offset if stamp == anchor else 0
            anchor, latest, offset = stamp, second, 0
        seen = max(0, skip - len(stamp))
        skip = max(0, seen - len(text))
        text = text[: seen + size - len(data)]
        data += text[seen:]
        if latest is None or second > latest:
            anchor, latest, offset = stamp, second, 0
        # Standard output and standard error are stamped separately, so a line can be older than the
        # one before it. The next read will not include such a line, so it is not counted.
        if second == latest:
            offset += len(stamp) + len(text)
        if len(data) == size:
            break
    if not data:
        return LogPage(b"", position.cursor)
    return LogPage((GAP_MARK if rotated else b"") + data, LogPosition(anchor, offset).cursor)


def without_stamps(stamped: bytes) -> bytes:
    return b"".join(text for _, _, text in _stamped_lines(stamped, None))


def _stamped_lines(
    stamped: bytes, since: datetime | None
) -> Iterator[tuple[bytes, datetime, bytes]]:
    """Yield the stamp, the second and the text of each line from `since` on.

    A line without a stamp is skipped. It is the end of an earlier line, a stamp that was cut off,
    or a message from the kubelet.
    """
    for line in io.BytesIO(stamped):
        match = _STAMP.match(line)
        if match and (second := _parse_second(*match.groups())) and (not since or second >= since):
            yield match[0], second, line[match.end() :]


@lru_cache(maxsize=64)
def _parse_second(clock: bytes, zone: bytes) -> datetime | None:
    try:
        return datetime.fromisoformat((clock + zone).decode()).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


@dataclass(frozen=True)
class SavedLogs:
    """Copies of logs with their time stamps, by job id. Only the worker's user can read them."""

    folder: Path
    keep: timedelta | None

    def save(self, job_id: str, stamped: bytes) -> None:
        if not _STAMP.match(stamped):
            return
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(dir=self.folder)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(stamped)
            Path(name).replace(self._file(job_id))
        finally:
            Path(name).unlink(missing_ok=True)
        if self.keep:
            self._remove_older_than(time.time() - self.keep.total_seconds())

    def read(self, job_id: str) -> bytes:
        try:
            return self._file(job_id).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            return b""

    def _file(self, job_id: str) -> Path:
        return self.folder / f"{quote(job_id, safe='')}.log"

    def _remove_older_than(self, cutoff: float) -> None:
        for file in self.folder.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < cutoff:
                    file.unlink()
