"""Snapshots: the copies of users' folders that become their jobs' working folders."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from pcm.domain.errors import InvalidInput, TooLarge
from pcm.domain.json_types import JsonRecord
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.quantities import describe_bytes
from pcm.domain.transfers.files import MAX_DEPTH

# An entry's headers and padding in a tar, with room for the longest path.
_ARCHIVE_BYTES_PER_ENTRY = 3072


class SnapshotState(StrEnum):
    UPLOADING = "uploading"
    STORED = "stored"
    EXPIRED = "expired"
    """No job can use it any more, and its archive is about to be deleted."""


@dataclass(frozen=True)
class SnapshotLimits(JsonRecord):
    """The most that one snapshot may have."""

    max_bytes: int
    """The sum of the files' sizes, before compression."""
    max_files: int
    """An empty folder counts as a file."""

    @property
    def max_folders(self) -> int:
        return self.max_files + MAX_DEPTH

    @property
    def max_archive_bytes(self) -> int:
        """The size of the largest archive. Compression can make data slightly larger."""
        entries = self.max_files + self.max_folders
        return self.max_bytes * 101 // 100 + entries * _ARCHIVE_BYTES_PER_ENTRY

    def exceeded_by(self, files: int, size: int) -> str | None:
        """Return the limit that these totals exceed, in words, or None."""
        if files > self.max_files:
            return f"{self.max_files:,} files"
        return describe_bytes(self.max_bytes) if size > self.max_bytes else None


@dataclass(frozen=True)
class WorkdirSnapshot(JsonRecord):
    """A folder as it was when it was uploaded."""

    digest: str
    """The value for a job's `snapshot`. It covers paths, run bits and contents."""
    files: int
    """How many files and empty folders it has."""
    bytes: int
    """The sum of the files' sizes."""


class Contents:
    """Takes a folder's entries in any order, holds them to the limits, and gives their digest."""

    def __init__(self, limits: SnapshotLimits) -> None:
        self._limits = limits
        self._files: dict[str, bytes] = {}
        self._folders = Folders()
        self._size = 0

    def reserve(self, size: int) -> None:
        """Count a file before it is read. Raise `TooLarge` if it does not fit."""
        self._size += size
        self._check_limits(len(self._files) + 1)

    def add_file(self, path: str, executable: bool, sha256: bytes) -> None:
        if path in self._files:
            raise InvalidInput(f"the snapshot has {quoted(path)} twice")
        self._files[path] = (b"x" if executable else b"f") + sha256
        self._folders.add_parents_of(path)

    def add_folder(self, path: str) -> None:
        """Add a folder. It becomes an entry only if nothing else turns out to be in it."""
        self._folders.add(path)
        self._check_limits(len(self._files))

    def snapshot(self) -> WorkdirSnapshot:
        if clash := next((path for path in self._files if path in self._folders), None):
            raise InvalidInput(f"the snapshot has {quoted(clash)} as both a file and a folder")
        entries = self._files | dict.fromkeys(self._folders.empty(), b"d")
        self._check_limits(len(entries))
        # No path contains a NUL, so no two folders give the same text.
        text = b"".join(path.encode() + b"\0" + entries[path] for path in sorted(entries))
        return WorkdirSnapshot(hashlib.sha256(text).hexdigest(), len(entries), self._size)

    def _check_limits(self, files: int) -> None:
        if limit := self._limits.exceeded_by(files, self._size):
            raise TooLarge(f"a snapshot may have at most {limit}")
        # One deep path implies many folders, and each costs memory here and space on a platform.
        if len(self._folders) > self._limits.max_folders:
            raise TooLarge(f"a snapshot may have at most {self._limits.max_folders:,} folders")


class Folders:
    """Tells which folders of an archive are empty. `tar` lists the others too."""

    def __init__(self) -> None:
        self._named: set[str] = set()
        self._parents: set[str] = set()

    def add(self, path: str) -> None:
        self._named.add(path)
        self.add_parents_of(path)

    def add_parents_of(self, path: str) -> None:
        while (path := path.rpartition("/")[0]) and path not in self._parents:
            self._parents.add(path)

    def empty(self) -> list[str]:
        return sorted(self._named - self._parents)

    def __len__(self) -> int:
        return max(len(self._named), len(self._parents))

    def __contains__(self, path: str) -> bool:
        return path in self._named or path in self._parents
