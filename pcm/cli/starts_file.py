"""Writes the CSV file of `pcm simulate --starts`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pcm.cli.errors import OutputFailed
from pcm.domain.errors import InvalidInput
from pcm.domain.simulation.jobs import Start
from pcm.files import STANDARD_INPUT


@contextmanager
def starts_file(path: str, trace_path: str) -> Iterator[Callable[[Sequence[Start]], None]]:
    """Check that the file can be written, and yield the function that writes it.

    A replay may take minutes, so a bad path raises `InvalidInput` at once. If the block ends
    before it has written, the path is left as it was.
    """
    if path in ("", STANDARD_INPUT):
        raise InvalidInput("--starts: expected a file name")
    if _is_the_trace(path, trace_path):
        raise InvalidInput(f"--starts: {path} is the trace itself; name another file")
    target, is_new = Path(path), not os.path.lexists(path)
    try:
        # It stays open until the end, because the reader of a named pipe would stop at a close.
        opened = target.open("a")
    except OSError as error:
        raise InvalidInput(f"--starts: cannot write {path}: {error.strerror}") from None

    def write(starts: Sequence[Start]) -> None:
        # The file has only numbers, so it needs none of the precautions of `spreadsheet.as_csv`.
        rows = "".join(f"{job.number},{_format_seconds(at)}\n" for job, at in starts)
        try:
            target.write_text(f"job,start\n{rows}", encoding="ascii")
        except OSError as error:
            raise OutputFailed(f"--starts: cannot write {path}: {error.strerror}") from None

    try:
        with opened:
            yield write
    finally:
        with suppress(OSError):
            if is_new and not target.stat().st_size:
                target.unlink()


def _is_the_trace(path: str, trace_path: str) -> bool:
    """Return whether both name one file, even through a link or a redirected standard input."""
    try:
        trace = os.fstat(0) if trace_path == STANDARD_INPUT else Path(trace_path).stat()
        return os.path.samestat(Path(path).stat(), trace)
    except OSError:
        return False


def _format_seconds(seconds: float) -> str:
    return f"{seconds:.6f}".rstrip("0").removesuffix(".")
