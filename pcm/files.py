"""Reading the files that people write, never more of one than its limit."""

import sys
from pathlib import Path

from pcm.domain.document import JobSpec
from pcm.domain.errors import InvalidInput
from pcm.domain.tree import MAX_BYTES

STANDARD_INPUT = "-"


def read_job(path: str | Path) -> JobSpec:
    """Read a job document from a file, or from standard input for `-`."""
    if str(path) == STANDARD_INPUT:
        data = _read_standard_input()
        return JobSpec.from_bytes(data, source="<stdin>", folder=str(Path.cwd()))
    data = read_bounded(path)
    return JobSpec.from_bytes(data, source=str(path), folder=str(Path(path).parent.resolve()))


def read_bounded(path: str | Path) -> bytes:
    """A file's bytes, up to one past the limit, which is enough for the reader to refuse it."""
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise InvalidInput(f"{str(path)!r} is not a valid file name") from None


def _read_standard_input() -> bytes:
    if sys.stdin is None:
        raise InvalidInput("cannot read standard input: it is closed")
    try:
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidInput(f"cannot read standard input: {error.strerror}") from None
