"""Finds what a snapshot of a folder would contain, without reading the files."""

import os
import stat
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from pcm.client.workdir.ignore_rules import IGNORE_FILES, IgnoreFile, is_ignored
from pcm.domain.errors import InvalidInput, TooLarge
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import Skipped, path_problem
from pcm.domain.transfers.snapshots import SnapshotLimits

# Past the limit on files, the walk goes on for this many entries, to find the largest folders.
_EXTRA_ENTRIES = 200_000
_LARGEST_SHOWN = 3
_GIT = ".git"


class Entry(NamedTuple):
    path: str
    """Its path in the snapshot."""
    location: str | None
    """The real path of a file on this machine, or None for an empty folder."""
    size: int = 0


@dataclass
class Listing:
    root: Path
    entries: list[Entry] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    """What is left out although no rule ignores it."""
    size: int = 0


def list_folder(root: Path, limits: SnapshotLimits, private: Collection[Path] = ()) -> Listing:
    """List a folder, leaving out the files and folders in `private`.

    Raise `TooLarge` if it exceeds the limits, and `InvalidInput` if part of it cannot be read.
    """
    with reporting_unreadable(str(root)):
        walk = _Walk(os.path.realpath(root, strict=True), limits, private)
        walk.visit(walk.root, "", (), ())
    listing = walk.listing
    if limits.exceeded_by(len(listing.entries), listing.size) or walk.entries_left < 0:
        raise _too_large(listing, limits, is_whole=walk.entries_left >= 0)
    return listing


@contextmanager
def reporting_unreadable(location: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = error.filename or location
        advice = "" if name == location else "; to leave it out, name it in .pcmignore"
        cause = f"cannot read {name!r}: {error.strerror}{advice}"
        raise InvalidInput(f"workdir: {cause}", field="workdir") from None


class _Walk:
    def __init__(self, root: str, limits: SnapshotLimits, private: Collection[Path]) -> None:
        self.root = root
        self.listing = Listing(Path(root))
        self.entries_left = limits.max_files + _EXTRA_ENTRIES
        self._private = set(map(os.path.realpath, private))
        if root in self._private:
            cause = "is PCM's own folder; keep the project in another"
            raise InvalidInput(f"workdir: {root} {cause}", field="workdir")

    def visit(
        self, folder: str, prefix: str, rules: tuple[IgnoreFile, ...], above: tuple[str, ...]
    ) -> None:
        """Add a folder's entries. `above` has the real paths of the folders that led here."""
        with os.scandir(folder) as found:
            children = sorted(found, key=attrgetter("name"))
        by_name = {each.name: each for each in children if each.name in IGNORE_FILES}
        own = next(
            (by_name[x] for x in IGNORE_FILES if x in by_name and by_name[x].is_file()), None
        )
        if own:
            rules = (IgnoreFile(own.path, prefix), *rules)
        count = len(self.listing.entries)
        for child in children:
            if self.entries_left < 0:
                return
            # An editor's temporary file may be gone by now.
            with suppress(FileNotFoundError):
                self._add(child, prefix + child.name, rules, (*above, folder))
        # Tools hide their caches and environments with an ignore file that ignores itself too.
        if prefix and len(self.listing.entries) == count and not own:
            self.listing.entries.append(Entry(prefix[:-1], None))

    def _add(
        self,
        child: os.DirEntry[str],
        path: str,
        rules: tuple[IgnoreFile, ...],
        above: tuple[str, ...],
    ) -> None:
        location, is_link = child.path, child.is_symlink()
        is_folder = os.path.isdir(location) if is_link else child.is_dir()  # noqa: PTH112
        if child.name == _GIT or location in self._private:
            return
        if is_ignored(rules, path, child.name, is_folder):
            return
        self.entries_left -= 1
        if is_link:
            location = os.path.realpath(location)
        if problem := path_problem(path) or (is_link and self._link_problem(location, above)):
            self.listing.skipped.append(Skipped(path, problem))
        elif is_folder:
            self.visit(location, f"{path}/", rules, above)
        elif stat.S_ISREG((facts := child.stat()).st_mode):
            self.listing.entries.append(Entry(path, location, facts.st_size))
            self.listing.size += facts.st_size
        else:
            self.listing.skipped.append(Skipped(path, "is not a regular file"))

    def _link_problem(self, location: str, above: tuple[str, ...]) -> str | None:
        """Return why a link that leads to this real path is left out, or None."""
        target = Path(location)
        if not target.is_relative_to(self.root):
            return "is a link to outside the folder"
        if not target.exists():
            return "is a broken link"
        if any(Path(each).is_relative_to(target) for each in above):
            return "is a link to a folder that contains it"
        inner = target.relative_to(self.root)
        steps = (str(self.root / each) for each in (inner, *inner.parents))
        if _GIT in inner.parts or not self._private.isdisjoint(steps):
            return "is a link to files of Git or of PCM"
        return None


def _too_large(listing: Listing, limits: SnapshotLimits, *, is_whole: bool) -> TooLarge:
    by_count = len(listing.entries) > limits.max_files or not is_whole
    totals = Counter[str]()
    for entry in listing.entries:
        name, slash, _ = entry.path.partition("/")
        totals[name + slash] += 1 if by_count else entry.size
    amount = "{:,} files".format if by_count else _rounded_size
    largest = ", ".join(
        f"{quoted(name)} ({amount(total)})"
        for name, total in totals.most_common(_LARGEST_SHOWN)
        if name.endswith("/") or not by_count
    )
    limit = limits.exceeded_by(limits.max_files + by_count, listing.size)
    total = amount(totals.total()) if is_whole else "too many files to count"
    return TooLarge(
        f"workdir: {listing.root} has {total}, and a snapshot may have {limit}"
        f"{largest and '; the largest parts are '}{largest};"
        " name what the job does not need in .pcmignore",
        field="workdir",
    )


def _rounded_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, 4)
    return f"{size / 1024**power:.1f}{' KMGT'[power]}i" if power else f"{size}B"
