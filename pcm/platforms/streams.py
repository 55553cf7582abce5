"""The bodies of large requests and replies, and the temporary files in which they wait."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import SEEK_END
from pathlib import Path
from typing import IO, Self

from pcm.platforms.errors import PlatformError

# Each chunk has `request_timeout` to leave, so a small one allows for a slow link.
_UPLOAD_CHUNK_BYTES = 64 * 1024


@dataclass(frozen=True)
class Upload:
    size: int
    chunks: Iterable[bytes]

    @classmethod
    def of(cls, file: IO[bytes]) -> Self:
        """Return the whole of a file, from its start."""
        size = file.seek(0, SEEK_END)
        file.seek(0)
        return cls(size, iter(lambda: file.read(_UPLOAD_CHUNK_BYTES), b""))


class Download:
    """A reply whose body is read as it arrives."""

    def __init__(self, status: int, headers: Mapping[str, str], chunks: Iterator[bytes]) -> None:
        self.status = status
        self.headers = headers
        self._chunks = chunks
        self._unread = b""

    def read(self, size: int, /) -> bytes:
        """Return at most `size` bytes. The result is empty only at the end."""
        chunk = self._unread or next(filter(None, self._chunks), b"")
        self._unread = chunk[size:]
        return chunk[:size]


@contextmanager
def spool(folder: Path) -> Iterator[IO[bytes]]:
    """Give a temporary file that has no name, so that a crash cannot leave it behind.

    An `OSError` in the block, such as that of a full disk, is raised as `PlatformError`.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:
            yield file
    except OSError as error:
        raise PlatformError(f"the worker cannot use a temporary file: {error.strerror}") from None
