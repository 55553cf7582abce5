"""Reads when each job used the folder that it named as its `output`.

Nothing may be left in that folder, because some programs refuse one that is not empty. So the marks
are in the shared folder, below `PREFIX.marks` and the output's real path. The job's own account
writes them, in `local/output_marks.py` or in Slurm's `scripts/mark_output.sh`:

- `ATTEMPT.start` is made just before the command. Its modification time is copied from a file that
  was briefly in the output, so it is by that file system's clock. Its change time is the same
  moment by the shared folder's clock.
- `ATTEMPT.seen` is rewritten every `BEAT_SECONDS` while the job runs, and emptied when it ends. So
  the end is roughly known even of a job that was killed outright.
"""

import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pcm.domain.transfers.files import MAX_DEPTH
from pcm.platforms.shared_folder.descriptors import entry_status, names_in, open_folder

BEAT_SECONDS = 10
SECOND = 10**9
_START, _SEEN = ".start", ".seen"


@dataclass(frozen=True)
class Use:
    """One attempt's use of a folder. Times are nanoseconds by the shared folder's clock."""

    attempt: str
    start: int
    end: int
    clock_offset: int
    """How far the clock of the output's file system is ahead."""

    def overlaps(self, other: "Use") -> bool:
        return self.start < other.end and other.start < self.end


def uses_around(marks: int, names: Sequence[str]) -> Iterator[Use]:
    """Yield each use of the folder at this path, of a folder above it, or of one below it."""
    for depth in range(len(names) + 1):
        with (
            suppress(FileNotFoundError, NotADirectoryError),
            open_folder(marks, *names[:depth]) as folder,
        ):
            yield from _uses_in(folder, levels=MAX_DEPTH if depth == len(names) else 0)


def read_use(folder: int, attempt: str) -> Use:
    """Return the use whose marks are in this folder, or raise `FileNotFoundError`."""
    started = entry_status(folder, attempt + _START)
    start, end = started.st_ctime_ns, started.st_ctime_ns + 2 * BEAT_SECONDS * SECOND
    with suppress(FileNotFoundError):
        seen = entry_status(folder, attempt + _SEEN)
        end = seen.st_ctime_ns + (2 * BEAT_SECONDS * SECOND if seen.st_size else 0)
    return Use(attempt, start, end, started.st_mtime_ns - start)


def _uses_in(folder: int, levels: int) -> Iterator[Use]:
    for name in names_in(folder):
        with suppress(FileNotFoundError):
            if not levels and not name.endswith(_START):
                continue
            if stat.S_ISDIR(entry_status(folder, name).st_mode):
                if levels:
                    with open_folder(folder, name) as inner:
                        yield from _uses_in(inner, levels - 1)
            elif name.endswith(_START):
                yield read_use(folder, name.removesuffix(_START))
