"""Reads the files of a listing, to compute their digest and to write their archive.

Each file is opened once, and the digest is of the very bytes that go into the archive. So it is
right even if the folder changes meanwhile.
"""

import gzip
import hashlib
import io
import os
import stat
from collections.abc import Callable, Iterator
from tarfile import BLOCKSIZE
from typing import IO

from pcm.client.workdir.listing import Listing, reporting_unreadable
from pcm.client.workdir.tar_headers import Header
from pcm.domain.errors import Refused
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import CHUNK_BYTES
from pcm.domain.transfers.snapshots import Contents, SnapshotLimits, WorkdirSnapshot

Advance = Callable[[int], None]
"""Is told each number of bytes that has been dealt with."""

# On source code, this is three times as fast as gzip's default, and the archive is a fifth larger.
_COMPRESSION = 1
# A file may have been replaced with a link or a pipe since it was listed.
_OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


def fingerprint(listing: Listing, limits: SnapshotLimits, advance: Advance) -> WorkdirSnapshot:
    """Return the snapshot that `pack` would make, at a fraction of the cost."""
    contents = Contents(limits)
    for _ in _read(listing, contents, advance):
        pass
    return contents.snapshot()


def pack(
    listing: Listing, limits: SnapshotLimits, target: IO[bytes], advance: Advance
) -> WorkdirSnapshot:
    """Write the files as a tar.gz, and return the snapshot that it contains."""
    contents, position = Contents(limits), 0
    compressed = gzip.GzipFile("", "wb", _COMPRESSION, target, mtime=0)
    with io.BufferedWriter(compressed, CHUNK_BYTES) as tar:
        for piece in _read(listing, contents, advance):
            if isinstance(piece, Header):
                position += tar.write(bytes(-position % BLOCKSIZE))
                position += tar.write(piece.to_bytes())
            else:
                position += tar.write(piece)
        tar.write(bytes(-position % BLOCKSIZE + 2 * BLOCKSIZE))
    return contents.snapshot()


def _read(listing: Listing, contents: Contents, advance: Advance) -> Iterator[Header | bytes]:
    """Yield each entry's header and then its bytes, and add the entry to `contents`."""
    with reporting_unreadable(str(listing.root)):
        for path, location, _ in listing.entries:
            if location is None:
                contents.add_folder(path)
                yield Header(path, is_folder=True)
                continue
            try:
                descriptor = os.open(location, _OPEN_FLAGS)
            except FileNotFoundError:
                continue
            try:
                yield from _read_file(descriptor, path, contents, advance)
            finally:
                os.close(descriptor)


def _read_file(
    descriptor: int, path: str, contents: Contents, advance: Advance
) -> Iterator[Header | bytes]:
    before, sha256 = os.fstat(descriptor), hashlib.sha256()
    if not stat.S_ISREG(before.st_mode):
        raise _changed(path)
    executable, left = bool(before.st_mode & stat.S_IXUSR), before.st_size
    contents.reserve(left)
    yield Header(path, left, executable)
    # Of a file that grows, such as a log, the snapshot gets what was there when it was opened.
    while left:
        if not (chunk := os.read(descriptor, min(left, CHUNK_BYTES))):
            raise _changed(path)
        left -= len(chunk)
        sha256.update(chunk)
        advance(len(chunk))
        yield chunk
    contents.add_file(path, executable, sha256.digest())


def _changed(path: str) -> Refused:
    return Refused(
        f"workdir: {quoted(path)} changed while it was being read;"
        " submit the job again, or name the file in .pcmignore"
    )
