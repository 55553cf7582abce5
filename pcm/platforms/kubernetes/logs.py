"""Pages of a pod's log, and the copy that outlives a stopped pod.

The API has no byte offset, only a time in whole seconds, and the node rotates the file. So a
position is a line's time stamp and a count of bytes from that line on.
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

_STAMP = re.compile(rb"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.\d{1,9})?(Z|[+-]\d\d:\d\d) ")


@dataclass(frozen=True)
class Position:
    stamp: bytes = b""
    """That of the first line in the latest second that has been read."""
    offset: int = 0
    """How much has been read from the start of that line, stamps included."""

    @classmethod
    def of(cls, cursor: str | None) -> Self:
        stamp, _, offset = (cursor or "0").rpartition("|")
        return cls(stamp.encode(), int(offset))

    @property
    def cursor(self) -> str:
        return f"{self.stamp.decode()}|{self.offset}"

    @property
    def since(self) -> datetime | None:
        match = _STAMP.match(self.stamp)
        return _second(*match.groups()) if match else None


def page_after(position: Position, stamped: bytes) -> LogPage:
    """What follows the position in a log that starts no later than `position.since`."""
    data, skip = bytearray(), None
    anchor, latest, offset = position.stamp, position.since, position.offset
    for stamp, second, text in _lines(stamped, position.since):
        if skip is None:
            # Under another first line, the file was rotated and all of this one is new.
            skip = offset if stamp == anchor else 0
            anchor, latest, offset = stamp, second, 0
        seen = max(0, skip - len(stamp))
        skip = max(0, seen - len(text))
        text = text[: seen + LOG_PAGE_BYTES - len(data)]
        data += text[seen:]
        if latest is None or second > latest:
            anchor, latest, offset = stamp, second, 0
        # Output and errors are stamped apart, so a line can be older than the one before it.
        if second == latest:
            offset += len(stamp) + len(text)
        if len(data) == LOG_PAGE_BYTES:
            break
    return LogPage(bytes(data), (Position(anchor, offset) if data else position).cursor)


def _lines(stamped: bytes, since: datetime | None) -> Iterator[tuple[bytes, datetime, bytes]]:
    """What has no stamp is the end of an earlier line, a cut stamp or the kubelet's own words."""
    for line in io.BytesIO(stamped):
        match = _STAMP.match(line)
        if match and (second := _second(*match.groups())) and (not since or second >= since):
            yield match[0], second, line[match.end() :]


@lru_cache(maxsize=64)
def _second(clock: bytes, zone: bytes) -> datetime | None:
    try:
        return datetime.fromisoformat((clock + zone).decode()).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


@dataclass(frozen=True)
class SavedLogs:
    """Stamped logs by job id, which only the worker's user can read."""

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

    def _remove_older_than(self, moment: float) -> None:
        for file in self.folder.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < moment:
                    file.unlink()
