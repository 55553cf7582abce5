"""Electing the one worker process of an installation that has no broker."""

import fcntl
import os
from pathlib import Path
from typing import TYPE_CHECKING

from pcm.domain.errors import WorkersFailed

if TYPE_CHECKING:
    from pcm.services.upkeep.installation import Installation


def lock_path(installation: "Installation", home: Path) -> Path:
    if file := installation.file:
        return file.with_name(f"{file.name}.lock")
    return home / f"workers-{installation.id}.lock"


def try_lock(path: Path) -> int | None:
    """A descriptor that holds the lock until every copy is closed, or None if another has it."""
    descriptor = None
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if descriptor is not None:
            os.close(descriptor)
        if isinstance(error, BlockingIOError):
            return None
        raise WorkersFailed(f"cannot lock {path}: {error.strerror}") from None
    return descriptor
