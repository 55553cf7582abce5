"""Reads the files below a folder that a job could write, and may still be changing."""

import os
import stat
from collections.abc import Generator, Iterator

from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import File, Skipped, path_problem
from pcm.platforms.errors import PlatformError, Rejected
from pcm.platforms.shared_folder.descriptors import entry_status, open_folder, open_plain_file

MAX_ENTRIES = 1_000_000
"""How many entries one collection looks at, whether or not they are the job's."""

_PUBLIC = stat.S_IROTH | stat.S_IXOTH
# A visit yields what it finds, and returns why the entry was left out, if it was.
_Visit = Generator[File | Skipped, None, str | None]


class Collector:
    """Walks a folder that PCM gave one job, so that whatever the job put there is its own."""

    def __init__(self, account: int | None) -> None:
        self._account = account
        self._entries = 0

    def is_wanted(self, found: os.stat_result) -> bool:
        """Return whether an entry concerns the job at all. If not, even its name is withheld."""
        return True

    def objection(self, found: os.stat_result) -> str | None:
        """Return why a plain file is not handed over, or None if it is."""
        if found.st_uid == self._account:
            return None
        if found.st_nlink > 1:
            return "is a hard link, and may be another account's file"
        # A job can move a file that it may not read. One that everybody may read is harmless, and
        # is what a container leaves when it runs as root.
        if self._account is not None and not found.st_mode & stat.S_IROTH:
            return "belongs to another account"
        return None

    def may_enter(self, found: os.stat_result) -> bool:
        """Return whether the job could read this folder. It may have moved one that it cannot."""
        return self._account in (None, found.st_uid) or found.st_mode & _PUBLIC == _PUBLIC

    def walk(self, folder: int, path: str = "") -> Iterator[File | Skipped]:
        names = self._names_in(folder)
        if path and not names and self.is_wanted(os.fstat(folder)):
            yield File(path, size=0, is_folder=True)
        for name in names:
            try:
                found = entry_status(folder, name)
                yield from self._visit(folder, name, f"{path}/{name}" if path else name, found)
            except FileNotFoundError:
                continue

    def _visit(
        self, folder: int, name: str, path: str, found: os.stat_result
    ) -> Iterator[File | Skipped]:
        is_folder = stat.S_ISDIR(found.st_mode)
        if not (is_folder or self.is_wanted(found)):
            return
        try:
            if problem := path_problem(path):
                why: str | None = problem
            elif is_folder:
                why = yield from self._visit_folder(folder, name, path)
            elif stat.S_ISLNK(found.st_mode):
                why = "is a link"
            else:
                why = yield from self._visit_file(folder, name, path)
        except PermissionError:
            why = "cannot be read by the worker"
        if why and (not is_folder or self.is_wanted(found)):
            yield Skipped(os.fsencode(path).decode(errors="replace"), why)

    def _visit_folder(self, parent: int, name: str, path: str) -> _Visit:
        with open_folder(parent, name) as folder:
            found = os.fstat(folder)
            if found.st_dev != os.fstat(parent).st_dev:
                return "is on another file system"
            if not self.may_enter(found):
                return "belongs to another account"
            yield from self.walk(folder, path)
        return None

    def _visit_file(self, folder: int, name: str, path: str) -> _Visit:
        if (data := open_plain_file(folder, name)) is None:
            return "is not a plain file"
        with data:
            # Only what the open file says counts, since the name may have been given to another.
            found = os.fstat(data.fileno())
            if not self.is_wanted(found):
                return None
            if why := self.objection(found):
                return why
            yield File(path, data, found.st_size, bool(found.st_mode & stat.S_IXUSR))
            after = os.fstat(data.fileno())
        if (after.st_size, after.st_mtime_ns) != (found.st_size, found.st_mtime_ns):
            raise PlatformError(f"{quoted(path)} changed while it was being read")
        return None

    def _names_in(self, folder: int) -> list[str]:
        names = []
        with os.scandir(folder) as entries:
            for entry in entries:
                self._entries += 1
                if self._entries > MAX_ENTRIES:
                    raise Rejected(f"the folder has more than {MAX_ENTRIES:,} entries")
                names.append(entry.name)
        return sorted(names)
