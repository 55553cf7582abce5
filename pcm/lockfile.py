"""File locks, which let only one process of a machine do something at a time.

An installation with no broker runs one worker process, which owns the workers' lock. Releases
recognise each other's workers by that lock, so its path must never change.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pcm.domain.errors import WorkersFailed

if TYPE_CHECKING:
    from pcm.services.upkeep.installation import Installation


def lock_path(installation: "Installation", home: Path) -> Path:
    """Return the path of the workers' lock."""
    if installation.file:
        return sqlite_lock_path(installation.file)
    return home / f"workers-{installation.id}.lock"


def sqlite_lock_path(database_file: Path) -> Path:
    """Return the path of the workers' lock for a SQLite database."""
    return database_file.with_name(f"{database_file.name}.lock")


def try_lock(path: Path) -> int | None:
    """Take the lock and return its file descriptor, or return None if it is taken already.

    The lock lasts until every copy of the descriptor is closed, including a child process's.
    """
    return _lock(path, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: Path, *, wait: bool) -> Iterator[bool]:
    """Own the lock during the block. Without `wait`, yield False if it is taken already."""
    descriptor = _lock(path, fcntl.LOCK_EX) if wait else try_lock(path)
    try:
        yield descriptor is not None
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _lock(path: Path, operation: int) -> int | None:
    descriptor = None
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, operation)
    except OSError as error:
        if descriptor is not None:
            os.close(descriptor)
        if isinstance(error, BlockingIOError):
            return None
        raise WorkersFailed(f"cannot lock {path}: {error.strerror}") from None
    return descriptor
