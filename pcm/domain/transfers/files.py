"""Files on their way to or from a job. They are streamed, so no process holds a whole one."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import Protocol

from pcm.domain.parsing.field_errors import quoted

CHUNK_BYTES = 2**20
MAX_PATH_BYTES = 1024
MAX_NAME_BYTES = 255
MAX_DEPTH = 64

_BACKSLASH_OR_CONTROL = re.compile(r"[\x00-\x1f\\\x7f]")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes:
        """Return at most `size` bytes. The result is empty only at the end."""


class UnsafePath(ValueError):
    """A path could lead out of its folder, or could not be written on another machine."""


@dataclass(frozen=True)
class File:
    """One entry of a folder. Making one raises `UnsafePath` unless `check_path` accepts it."""

    path: str
    """Relative to the folder, with `/` between its parts."""
    data: Readable = field(default_factory=BytesIO, repr=False)
    """It can be read once, and only until the next entry is asked for."""
    size: int | None = None
    """It is always known for files that come from PCM's storage."""
    executable: bool = False
    is_folder: bool = False
    """Whether this is an empty folder. Other folders are implied by the paths of their files."""

    def __post_init__(self) -> None:
        check_path(self.path)


@dataclass(frozen=True)
class Skipped:
    """An entry that was left out of a folder's files, such as a link."""

    path: str
    why: str
    """It follows the path in a sentence: "is a link"."""


Files = Callable[[], Iterator[File]]
"""The files of one folder. Each call starts again from the first."""


def check_path(path: str) -> str:
    """Return the path, or raise `UnsafePath` unless it stays inside its folder everywhere."""
    if problem := path_problem(path):
        raise UnsafePath(f"the path {quoted(path)} {problem}")
    return path


def path_problem(path: str) -> str | None:
    """Return what is wrong with a path, in the form of `Skipped.why`, or None if it is safe."""
    try:
        encoded = path.encode()
    except UnicodeEncodeError:
        return "has a name that is not UTF-8"
    parts = encoded.split(b"/")
    if any(part in (b"", b".", b"..") for part in parts):
        return "is not a plain path inside the folder"
    # Some readers of zip archives take a backslash for a separator.
    if _BACKSLASH_OR_CONTROL.search(path):
        return "has a backslash or a control character in its name"
    if len(encoded) > MAX_PATH_BYTES or max(map(len, parts)) > MAX_NAME_BYTES:
        return "has too long a name"
    if len(parts) > MAX_DEPTH:
        return f"is more than {MAX_DEPTH} folders deep"
    return None


def chunks(data: Readable) -> Iterator[bytes]:
    while chunk := data.read(CHUNK_BYTES):
        yield chunk
