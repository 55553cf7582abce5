"""Reads a folder that a job named as its `output`. It may be anywhere, and hold anybody's files.

A file there is the job's if the jobs' account owns it, and it last changed while the job ran. That
is its change time, which no program can set. A folder is refused whole if that test could pass for
a file of PCM's or of another job's.
"""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pcm.domain.transfers.files import File, Skipped
from pcm.platforms.errors import Rejected
from pcm.platforms.shared_folder.collecting import Collector
from pcm.platforms.shared_folder.descriptors import open_folder, open_plain_file
from pcm.platforms.shared_folder.marks import SECOND, Use, read_use, uses_around
from pcm.platforms.shared_folder.names import OUTPUT_PATH

_MAX_PATH_BYTES = 4096
# Installations may share a folder, so this matches the names of any of them.
_NAMED_BY_PCM = re.compile(r"pcm[a-z0-9]+(\.marks|-\d+\.checkpoint|\.replaced)|pcm[a-z0-9]{22,23}")


class NamedOutput(Collector):
    """Walks a named `output`, and takes what changed between two times by that folder's clock."""

    def __init__(self, account: int, start: int, end: int) -> None:
        super().__init__(account)
        self._start, self._end = start, end
        self._changed_later = 0

    def is_wanted(self, found: os.stat_result) -> bool:
        if found.st_uid != self._account or found.st_ctime_ns < self._start:
            return False
        self._changed_later += found.st_ctime_ns >= self._end and stat.S_ISREG(found.st_mode)
        return found.st_ctime_ns < self._end

    def may_enter(self, found: os.stat_result) -> bool:
        return True

    def files(self, folder: int) -> Iterator[File | Skipped]:
        yield from self.walk(folder)
        if count := self._changed_later:
            # These may be a later job's, so they are counted and not named.
            files = "1 file" if count == 1 else f"{count:,} files"
            yield Skipped(files, "changed after the job ended")


def recorded_path(attempt_folder: int) -> PurePosixPath | None:
    """Return the real path of the attempt's named `output`, or None if it recorded none.

    The job wrote this, so it deserves no more trust than its `output` does.
    """
    with suppress(FileNotFoundError):
        if file := open_plain_file(attempt_folder, OUTPUT_PATH):
            with file:
                path = PurePosixPath(os.fsdecode(file.read(_MAX_PATH_BYTES).removesuffix(b"\n")))
            if path.root == "/" and ".." not in path.parts and "\0" not in str(path):
                return path
    return None


def run_times(
    marks: int, path: PurePosixPath, attempt: str, job_id: str, *, is_jobs_own: bool
) -> tuple[int, int]:
    """Return when the attempt began and ceased to use the folder, by that folder's clock.

    Raises `Rejected` if another job used it in that time, unless it `is_jobs_own`.
    """
    with open_folder(marks, *path.parts[1:]) as folder:
        own = read_use(folder, attempt)
    around = () if is_jobs_own else uses_around(marks, path.parts[1:])
    others = [use for use in around if use.attempt != attempt]
    # The replicas of one job may share a folder. An attempt's name contains its job's id.
    if any(own.overlaps(use) and job_id not in use.attempt for use in others):
        raise Rejected(
            "another job used that folder, or one in or around it, at the same time, so its files "
            "cannot be told from this job's; leave output out, or give each job its own"
        )
    return own.start + own.clock_offset, _latest_change(own, others)


def refuse_pcms_folders(path: Path, root: Path, private: Sequence[Path]) -> None:
    """Raise `Rejected` if the path is, contains or lies in a folder of PCM's or of a job's."""
    for each in private:
        if _is_within(path, each) or _is_within(each.resolve(), path):
            raise Rejected("it is, contains or lies in a folder where PCM keeps its own files")
    in_root = (each for each in (path, *path.parents) if _is_same(each.parent, root))
    if _is_within(root, path) or any(_NAMED_BY_PCM.fullmatch(each.name) for each in in_root):
        raise Rejected("it is, contains or lies in a folder where PCM keeps other jobs' files")


def _latest_change(own: Use, others: Sequence[Use]) -> int:
    """Return the end, with a margin for comparing two clocks that stops short of the next use."""
    next_starts = (use.start + use.clock_offset for use in others if use.start >= own.end)
    return min([own.end + own.clock_offset + SECOND, *next_starts])


def _is_within(path: Path, folder: Path) -> bool:
    return any(_is_same(each, folder) for each in (path, *path.parents))


def _is_same(first: Path, second: Path) -> bool:
    """Compare by inode, since a folder may be mounted twice or be spelt in another letter case."""
    try:
        return first.samefile(second)
    except OSError:
        return first == second
