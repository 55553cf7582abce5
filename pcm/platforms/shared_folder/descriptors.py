"""Works in folders that somebody else can change at any moment, without following a link.

A folder is an open descriptor, and each step names one entry in it. So replacing a folder with a
link cannot redirect a later step. Errors are `OSError`.
"""

import errno
import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from pcm.domain.transfers.files import MAX_DEPTH

NOT_A_FOLDER = (errno.ENOTDIR, errno.ELOOP)
"""The errors from opening a link or a file as a folder."""

NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW

_FOLDER = os.O_RDONLY | os.O_DIRECTORY
# An account may be allowed to pass through a folder, such as /home, but not to list it.
_ON_THE_WAY = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW


@contextmanager
def open_root(path: Path) -> Iterator[int]:
    """Open a folder that the operator configured. Only this path may have links in it."""
    with _closing(os.open(path, _FOLDER)) as folder:
        yield folder


@contextmanager
def open_folder(parent: int, *names: str) -> Iterator[int]:
    """Open the folder that these names lead to, one level each."""
    if any("/" in name or name in ("", "..") for name in names):
        raise OSError(errno.EINVAL, "a path leads out of its folder")
    folder = os.dup(parent)
    try:
        for depth, name in enumerate(names or ["."], 1):
            flags = _ON_THE_WAY if depth < len(names) else _FOLDER | os.O_NOFOLLOW
            outer, folder = folder, os.open(name, flags, dir_fd=folder)
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


def open_plain_file(folder: int, name: str) -> FileIO | None:
    """Open a file for reading. Return None if it is a link, a pipe or anything but a plain file."""
    # Merely opening a device can have an effect, so the entry is looked at first. The flags and the
    # second look are for an entry that is swapped in between.
    if not stat.S_ISREG(entry_status(folder, name).st_mode):
        return None
    flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
    try:
        descriptor = os.open(name, flags, dir_fd=folder)
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENXIO):
            return None
        raise
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        return FileIO(descriptor)
    os.close(descriptor)
    return None


def entry_status(folder: int, name: str) -> os.stat_result:
    return os.stat(name, dir_fd=folder, follow_symlinks=False)


def has_entry(folder: int, name: str) -> bool:
    try:
        entry_status(folder, name)
    except FileNotFoundError:
        return False
    return True


def is_empty(folder: int) -> bool:
    with os.scandir(folder) as entries:
        return next(entries, None) is None


def names_in(folder: int) -> list[str]:
    return sorted(os.listdir(folder))


def remove(parent: int, name: str, keep: Sequence[str] | None = None) -> None:
    """Remove an entry and all that is in it, if it exists. A link is removed, and not followed.

    `keep` is a path below the entry, which is left in place with the folders that lead to it.
    """
    if keep is None:
        too_deep = [name]
        while too_deep:
            _remove(parent, too_deep.pop(), parent, too_deep, MAX_DEPTH)
    elif keep:
        with suppress(FileNotFoundError, NotADirectoryError), open_folder(parent, name) as folder:
            for each in names_in(folder):
                remove(folder, each, keep[1:] if each == keep[0] else None)


def _remove(parent: int, name: str, top: int, too_deep: list[str], levels: int) -> None:
    """Remove `levels` levels. Deeper folders are moved to `top`, so that no depth is too much."""
    with suppress(FileNotFoundError):
        found = entry_status(parent, name)
        if not stat.S_ISDIR(found.st_mode):
            os.unlink(name, dir_fd=parent)
            return
        if found.st_uid == os.geteuid() != 0 and found.st_mode & 0o700 != 0o700:
            # Package managers make read-only folders. Root needs no permission to empty them.
            with suppress(ValueError, NotImplementedError):
                os.chmod(name, 0o700, dir_fd=parent, follow_symlinks=False)
        if not levels:
            too_deep.append(f".removing-{secrets.token_hex(8)}")
            os.rename(name, too_deep[-1], src_dir_fd=parent, dst_dir_fd=top)
            return
        with open_folder(parent, name) as folder:
            if os.fstat(folder).st_dev != os.fstat(top).st_dev:
                raise OSError(errno.EBUSY, "another file system is mounted in it")
            for each in names_in(folder):
                _remove(folder, each, top, too_deep, levels - 1)
        os.rmdir(name, dir_fd=parent)


@contextmanager
def _closing(descriptor: int) -> Iterator[int]:
    try:
        yield descriptor
    finally:
        os.close(descriptor)
