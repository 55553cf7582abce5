"""Reads a job's log from the cluster's shared file system. slurmrestd has no call for logs."""

import os
import posixpath
import stat
from collections.abc import Callable
from typing import TypeVar

from pcm.platforms.contract import LOG_PAGE_BYTES, LogTail
from pcm.platforms.errors import PlatformError
from pcm.platforms.log_files import tail_of

T = TypeVar("T")


def log_path(work_dir: str, name: str, job_id: str) -> str:
    return posixpath.join(work_dir, f"{name}-{job_id}.log")


def read_page(file: str, offset: int) -> bytes | None:
    """Return a page of the log from `offset`, or None if this host has no such file."""
    return _read(file, lambda descriptor: os.pread(descriptor, LOG_PAGE_BYTES, offset))


def read_tail(file: str, size: int) -> LogTail | None:
    """Return the last bytes of the log, or None if this host has no such file."""
    return _read(file, lambda descriptor: tail_of(descriptor, size))


def _read(file: str, read: Callable[[int], T]) -> T | None:
    try:
        # The job can replace its log with something else. A link could lead to the worker's secrets
        # and a pipe could hang the worker, so only a plain file with one name is read.
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            found = os.fstat(descriptor)
            if not stat.S_ISREG(found.st_mode):
                raise PlatformError(f"the log at {file} is not a plain file")
            if found.st_nlink > 1:
                raise PlatformError(f"the log at {file} is a hard link, so it may be another file")
            return read(descriptor)
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise PlatformError(f"the worker cannot read the log at {file}: {error.strerror}") from None
