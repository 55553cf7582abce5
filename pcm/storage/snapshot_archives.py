"""Reads a snapshot's archive, which is a tar.gz of regular files and folders."""

import gzip
import hashlib
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from pcm.domain.errors import InvalidInput, PcmError, StorageUnavailable, TooLarge
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import File, Readable, Skipped, chunks
from pcm.domain.transfers.snapshots import Contents, Folders, SnapshotLimits, WorkdirSnapshot
from pcm.storage.archives import DamagedArchive, read_tar

# `tarfile` reads an entry's extended headers into memory, whatever size they claim. This allows
# for honest headers, the padding at the end of a tar, and what `tarfile` reads ahead.
_MAX_BYTES_BETWEEN_FILES = 64 * 1024


@contextmanager
def temporary_file() -> Iterator[IO[bytes]]:
    """Yield a file without a name, for an archive on its way to storage."""
    try:
        with tempfile.TemporaryFile() as file:
            yield file
    except PcmError:
        # `WaitTimeout` is an `OSError` too.
        raise
    except OSError as error:
        raise StorageUnavailable(
            f"cannot keep the snapshot in a temporary file: {error.strerror};"
            " set TMPDIR to a folder that has room"
        ) from None


def verify(archive: Readable, limits: SnapshotLimits) -> WorkdirSnapshot:
    """Return the snapshot in an untrusted archive, or raise `InvalidInput`. Nothing is written."""
    contents, tar = Contents(limits), _Decompressed(archive)
    try:
        for entry in _entries(tar):
            if tar.position > limits.max_archive_bytes:
                raise TooLarge("the snapshot's archive has more entries than a snapshot may have")
            if entry.is_folder:
                contents.add_folder(entry.path)
                continue
            contents.reserve(entry.size or 0)
            sha256 = hashlib.sha256()
            for chunk in chunks(entry.data):
                sha256.update(chunk)
            contents.add_file(entry.path, entry.executable, sha256.digest())
    # `tarfile` lets these errors through for some malformed headers.
    except (ValueError, IndexError, OverflowError) as error:
        raise InvalidInput(f"the snapshot is not a usable tar.gz: {error}") from None
    return contents.snapshot()


def read(archive: Readable) -> Iterator[File]:
    """Yield a stored archive's files, and then its empty folders. Raise `DamagedArchive`."""
    folders = Folders()
    for entry in _entries(_Decompressed(archive)):
        if entry.is_folder:
            folders.add(entry.path)
        else:
            folders.add_parents_of(entry.path)
            yield entry
    for path in folders.empty():
        yield File(path, size=0, is_folder=True)


def _entries(tar: "_Decompressed") -> Iterator[File]:
    for entry in read_tar(tar):
        if isinstance(entry, Skipped):
            raise DamagedArchive(f"{quoted(entry.path)} {entry.why}")
        if (entry.size or 0) < 0:
            raise DamagedArchive(f"{quoted(entry.path)} has a negative size")
        tar.allow(entry.size or 0)
        yield entry
        # Each file's allowance ends with it, even if it is sparse and used little of that.
        for _ in chunks(entry.data):
            pass
        tar.allow(0)
    # The checksum is at the end of the compressed stream, and is compared only when it is reached.
    while tar.read(_MAX_BYTES_BETWEEN_FILES):
        pass


class _Decompressed:
    """The bytes of a gzip stream, of which only as many can be read as have been allowed."""

    def __init__(self, archive: Readable) -> None:
        self._stream = gzip.GzipFile(fileobj=cast(IO[bytes], archive), mode="rb")
        self.position = 0
        self.allow(0)

    def allow(self, size: int) -> None:
        self._end = self.position + size + _MAX_BYTES_BETWEEN_FILES

    def read(self, size: int, /) -> bytes:
        try:
            data = self._stream.read(size)
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise DamagedArchive(f"the archive is damaged: {error}") from None
        self.position += len(data)
        if self.position > self._end:
            raise DamagedArchive("the archive has too much data that belongs to no file")
        return data
