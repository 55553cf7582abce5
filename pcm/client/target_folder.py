"""Writes downloaded files into a folder, and never outside it.

Each folder on a file's path is opened from its parent, without following links, and the file is
named relative to the last. So a link is not followed even if it appears during the download.
"""

import errno
import fcntl
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pcm.domain.errors import DownloadFailed
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import CHUNK_BYTES, path_problem
from pcm.domain.transfers.listings import OutputFile

_PARTIAL = ".pcm-partial"
_FOLDER = os.O_RDONLY | os.O_DIRECTORY
# Without `O_NONBLOCK`, opening a named pipe would wait for its other end.
_NO_SURPRISES = os.O_NOFOLLOW | os.O_NONBLOCK


class TargetFolder:
    """Every method raises `DownloadFailed` if the folder cannot be used. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()

    def prepare(self, files: list[OutputFile]) -> None:
        """Check the whole list, which may come from a server, and then create the folder."""
        for file in files:
            if problem := path_problem(file.path):
                raise DownloadFailed(f"refusing the file {quoted(file.path)}, which {problem}")
            if file.size < 0 or not re.fullmatch(r"[0-9a-f]{64}", file.sha256):
                raise DownloadFailed(f"the size or checksum of {quoted(file.path)} is not valid")
        with _reporting(self.path):
            self.path.mkdir(parents=True, exist_ok=True)

    def has(self, file: OutputFile) -> bool:
        """Return whether the file is there and complete. If so, its run bit is put right too."""
        with self._parent_of(file) as (parent, name), _reporting(self.path / file.path):
            try:
                found = os.stat(name, dir_fd=parent, follow_symlinks=False)
            except FileNotFoundError:
                return False
            if stat.S_ISDIR(found.st_mode):
                raise IsADirectoryError(errno.EISDIR, "a folder of that name is in the way")
            facts = stat.S_ISREG(found.st_mode), found.st_size
            runs = bool(found.st_mode & stat.S_IXUSR)
            # A file with a second name may also lie outside the folder, so it is never changed.
            if facts != (True, file.size) or (runs != file.executable and found.st_nlink > 1):
                return False
            with os.fdopen(os.open(name, os.O_RDONLY | _NO_SURPRISES, dir_fd=parent), "rb") as data:
                if hashlib.file_digest(data, "sha256").hexdigest() != file.sha256:
                    return False
                if runs != file.executable:
                    _set_run_bits(data.fileno(), file.executable)
            return True

    @contextmanager
    def writing(self, file: OutputFile, *, resume: bool) -> Iterator["PartialFile"]:
        """Yield the file under a hidden name. With `resume`, it keeps what an earlier try wrote.

        Unless it is finished, it is left for the next try, or deleted if it is of no use to that.
        """
        path = self.path / file.path
        hidden = f".{hashlib.sha256((file.path + file.sha256).encode()).hexdigest()[:20]}{_PARTIAL}"
        with self._parent_of(file) as (parent, _), ExitStack() as opened:
            with _reporting(path):
                descriptor = _open_hidden(parent, hidden)
                opened.callback(os.close, descriptor)
                _lock(descriptor, parent, hidden)
                hasher = opened.enter_context(ThreadPoolExecutor(1, "pcm-checksum"))
                partial = PartialFile(file, path, parent, hidden, descriptor, hasher)
                partial.begin(resume=resume)
            try:
                yield partial
            finally:
                if not partial.finished and not (resume and partial.size):
                    with suppress(OSError):
                        os.unlink(hidden, dir_fd=parent)

    @contextmanager
    def _parent_of(self, file: OutputFile) -> Iterator[tuple[int, str]]:
        """Yield a descriptor of the file's folder, which is created if need be, and its name."""
        *folders, name = file.path.split("/")
        path = self.path
        with _reporting(path):
            # The user chose this folder, so it may be a link.
            parent = os.open(path, _FOLDER)
        try:
            for folder in folders:
                with _reporting(path := path / folder):
                    outer, parent = parent, _open_folder(parent, folder)
                os.close(outer)
            yield parent, name
        finally:
            os.close(parent)


class PartialFile:
    """A file that is being downloaded. A large piece is hashed while the next one arrives."""

    def __init__(
        self,
        file: OutputFile,
        path: Path,
        parent: int,
        hidden: str,
        descriptor: int,
        hasher: ThreadPoolExecutor,
    ) -> None:
        self._file, self._path, self._parent, self._hidden = file, path, parent, hidden
        self._descriptor, self._hasher = descriptor, hasher
        self._hash = hashlib.sha256()
        self._hashing: Future[None] | None = None
        self.size = 0
        self.finished = False

    def begin(self, *, resume: bool) -> None:
        """Hash what an earlier try wrote, or else empty the file."""
        self._wait_for_hash()
        self._hash, self.size = hashlib.sha256(), 0
        with _reporting(self._path):
            written = os.fstat(self._descriptor).st_size
            if written > (self._file.size if resume else 0):
                os.ftruncate(self._descriptor, 0)
            while written and (piece := os.pread(self._descriptor, CHUNK_BYTES, self.size)):
                self._hash.update(piece)
                self.size += len(piece)

    def append(self, piece: memoryview) -> None:
        self._wait_for_hash()
        if len(piece) > CHUNK_BYTES // 2:
            self._hashing = self._hasher.submit(self._hash.update, piece)
        else:
            self._hash.update(piece)
        with _reporting(self._path):
            while piece:
                written = os.pwrite(self._descriptor, piece, self.size)
                piece, self.size = piece[written:], self.size + written

    def finish(self) -> bool:
        """Give the file its name if its checksum is right, and else empty it. Return which."""
        self._wait_for_hash()
        if self._hash.hexdigest() != self._file.sha256:
            self.begin(resume=False)
            return False
        with _reporting(self._path):
            if self._file.executable:
                _set_run_bits(self._descriptor, True)
            # A network file system may report a full disk only when a descriptor is closed.
            os.close(os.dup(self._descriptor))
            # A link that has the name is replaced, and not followed.
            os.rename(
                self._hidden, self._path.name, src_dir_fd=self._parent, dst_dir_fd=self._parent
            )
        self.finished = True
        return True

    def _wait_for_hash(self) -> None:
        if self._hashing:
            self._hashing.result()


def _open_folder(parent: int, name: str) -> int:
    with suppress(FileExistsError):
        os.mkdir(name, dir_fd=parent)
    try:
        return os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=parent)
    except OSError as error:
        if error.errno not in (errno.ELOOP, errno.ENOTDIR):
            raise
        raise OSError(error.errno, "a link or a file is in the way of that folder") from None


def _open_hidden(parent: int, name: str) -> int:
    """Open the file that an earlier try left, or a new one in place of anything else."""
    with suppress(FileNotFoundError):
        seen = os.stat(name, dir_fd=parent, follow_symlinks=False)
        if stat.S_ISREG(seen.st_mode):
            descriptor = os.open(name, os.O_RDWR | _NO_SURPRISES, dir_fd=parent)
            opened = os.fstat(descriptor)
            if os.path.samestat(seen, opened) and opened.st_nlink == 1:
                return descriptor
            os.close(descriptor)
        os.unlink(name, dir_fd=parent)
    return os.open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=parent)


def _lock(descriptor: int, parent: int, name: str) -> None:
    """Lock the file that was opened under this name, or raise if another download has it."""
    busy = OSError(errno.EBUSY, "another download is writing it")
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise busy from None
    except OSError:
        # Some cluster file systems have no locks. Two downloads would write the same bytes anyway.
        return
    # The last holder of the lock may have finished the file, which must then not be written again.
    with suppress(FileNotFoundError):
        named = os.stat(name, dir_fd=parent, follow_symlinks=False)
        if os.path.samestat(named, os.fstat(descriptor)):
            return
    raise busy


def _set_run_bits(descriptor: int, executable: bool) -> None:
    """Let whoever may read the file run it, or nobody. Some file systems have no such bits."""
    mode = stat.S_IMODE(os.fstat(descriptor).st_mode)
    with suppress(PermissionError):
        os.fchmod(descriptor, mode | (mode & 0o444) >> 2 if executable else mode & ~0o111)


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DownloadFailed(f"cannot write {path}: {error.strerror}") from None
    except UnicodeError:
        raise DownloadFailed(f"cannot write {path}: this locale cannot encode its name") from None
