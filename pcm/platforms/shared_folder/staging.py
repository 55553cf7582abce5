"""Writes a run's files into the shared folder.

They are written to a draft, which one rename turns into `RUN/files`. So a job sees all of them or
none, and of two overlapping calls the first to finish wins.
"""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import File, Files, Readable, chunks
from pcm.platforms.contract import Inbound
from pcm.platforms.errors import Rejected
from pcm.platforms.shared_folder.access import Access
from pcm.platforms.shared_folder.descriptors import (
    NEW_FILE,
    has_entry,
    is_empty,
    names_in,
    open_folder,
    remove,
)
from pcm.platforms.shared_folder.names import FILES, INPUTS, WORKDIR
from pcm.storage.archives import mode_of

_CHECKPOINT, _PLACEHOLDER, _DRAFT = "checkpoint", "placeholder", "draft-"
# A rename fails with one of these if its source has gone or its target is occupied.
_ALREADY_MOVED = (errno.ENOENT, errno.ENOTEMPTY, errno.EEXIST, errno.ENOTDIR, errno.EISDIR)


class SourceError(Exception):
    """Carries an `OSError` from reading the files, so that it is not blamed on the platform."""

    def __init__(self, error: OSError) -> None:
        self.error = error


def stage_run(root: int, run_name: str, files: Inbound, account: int | None) -> None:
    """Make `RUN/files`, unless an earlier call has."""
    Access().make_folder(root, run_name)
    with open_folder(root, run_name) as run:
        if not has_entry(run, FILES):
            _write_and_publish(root, run, files, account)
        # Any other draft is a crashed worker's, or that of a call which is no longer needed.
        for name in names_in(run):
            if name.startswith(_DRAFT):
                with suppress(OSError):
                    remove(run, name)


def install_checkpoint(root: int, run_name: str, checkpoint: str, replaced: str) -> None:
    """Move the run's staged checkpoint to the name `checkpoint`, unless an earlier call has.

    A slow call may make any of these renames while the job already runs. None can succeed then:
    `replaced` is occupied before the new checkpoint is in place, and the other sources are gone.
    """
    with open_folder(root, run_name, FILES) as staged:
        if not has_entry(staged, _CHECKPOINT):
            return
        _move_once(root, checkpoint, root, replaced)
        _move_once(staged, _PLACEHOLDER, root, replaced)
        with suppress(FileNotFoundError):
            os.rename(_CHECKPOINT, checkpoint, src_dir_fd=staged, dst_dir_fd=root)


def _write_and_publish(root: int, run: int, files: Inbound, account: int | None) -> None:
    name = _DRAFT + secrets.token_hex(8)
    try:
        os.mkdir(name, 0o700, dir_fd=run)
        with open_folder(run, name) as draft:
            if not is_empty(draft):
                raise OSError(errno.EEXIST, "another program replaced a folder")
            access = Access.choose(account, root, draft)
            _fill(draft, files, access)
            # Until here, only the worker could enter the draft.
            access.grant(draft, 0o700)
        os.rename(name, FILES, src_dir_fd=run, dst_dir_fd=run)
    except BaseException as error:
        with suppress(OSError):
            remove(run, name)
        if not (isinstance(error, OSError) and has_entry(run, FILES)):
            raise


def _fill(draft: int, files: Inbound, access: Access) -> None:
    # This folder is made in any case, because a rename would replace an empty `RUN/files`.
    access.make_folder(draft, INPUTS)
    if files.workdir:
        _write_folder(draft, WORKDIR, files.workdir, access)
    with open_folder(draft, INPUTS) as inputs:
        for name, contents in files.inputs.items():
            _write_folder(inputs, name, contents, access)
    if files.checkpoint:
        _write_folder(draft, _CHECKPOINT, files.checkpoint, access)
        _write_folder(draft, _PLACEHOLDER, lambda: iter([File("empty")]), access)


def _write_folder(parent: int, name: str, files: Files, access: Access) -> None:
    access.make_folder(parent, name)
    with open_folder(parent, name) as top, ExitStack() as opened:
        # Files arrive folder by folder, so the latest folder is kept open.
        folder, folder_names = top, list[str]()
        for file in _entries(files):
            names = file.path.split("/")
            try:
                if (wanted := names if file.is_folder else names[:-1]) != folder_names:
                    opened.close()
                    folder, folder_names = _make_path(top, wanted, access, opened), wanted
                if not file.is_folder:
                    _write_file(folder, names[-1], file, access)
            except (FileExistsError, NotADirectoryError):
                raise Rejected(
                    f"{name} has two entries that are both {quoted(file.path)} on this file system"
                ) from None


def _make_path(folder: int, names: list[str], access: Access, opened: ExitStack) -> int:
    for name in names:
        access.make_folder(folder, name)
        folder = opened.enter_context(open_folder(folder, name))
    return folder


def _write_file(folder: int, name: str, file: File, access: Access) -> None:
    with os.fdopen(os.open(name, NEW_FILE, 0o600, dir_fd=folder), "wb") as target:
        target.writelines(_chunks(file.data))
        target.flush()
        access.grant(target.fileno(), mode_of(file))


def _move_once(source_folder: int, source: str, target_folder: int, target: str) -> None:
    try:
        os.rename(source, target, src_dir_fd=source_folder, dst_dir_fd=target_folder)
    except OSError as error:
        if error.errno not in _ALREADY_MOVED:
            raise


def _entries(files: Files) -> Iterator[File]:
    with _reading():
        yield from files()


def _chunks(data: Readable) -> Iterator[bytes]:
    with _reading():
        yield from chunks(data)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SourceError(error) from None
