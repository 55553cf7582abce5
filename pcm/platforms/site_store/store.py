"""Stages, collects and discards jobs' files in a site's object store."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from io import BytesIO

from pcm.domain.jobs.work import Work
from pcm.domain.transfers.files import File, Files, Readable, Skipped, path_problem
from pcm.platforms.contract import Inbound, Launch, Site
from pcm.platforms.errors import Rejected
from pcm.platforms.site_store.bucket import Bucket
from pcm.platforms.site_store.layout import Layout, reaches_jobs_files
from pcm.platforms.site_store.settings import REMEDY, SiteStoreSettings
from pcm.platforms.streams import spool
from pcm.storage.archives import write_zip


@dataclass(frozen=True, kw_only=True)
class SiteRules:
    """How a type of platform differs in what must be staged for it."""

    writes_folders: bool = False
    """Whether jobs write their outputs and checkpoints straight to the store."""
    beside_archive: Mapping[str, bytes] = field(default_factory=dict)
    """Files to put in every run's code folder, by name."""
    max_code_bytes: int | None = None
    limit_setting: str = ""
    """The setting that `max_code_bytes` comes from."""


class SiteStore:
    def __init__(self, settings: SiteStoreSettings, site: Site, rules: SiteRules) -> None:
        self._settings = settings
        self._home = site.home
        self._rules = rules
        self._lock = threading.Lock()
        self._buckets: dict[str, Bucket] = {}

    def check_references(self, work: Work) -> None:
        """Reject a job that asks the platform for other jobs' files. This makes no request."""
        location = self._settings.storage_location()
        if location is None:
            return
        references = work.references()
        for name in ("code", "dataset", "model", "output"):
            if any(reaches_jobs_files(each, *location) for each in references.get(name, ())):
                raise Rejected(f"{name} cannot be in or above the folders of its storage_url")

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        """Do what `Adapter.stage` does.

        An object appears whole or not at all, and has the same content whichever call writes it.
        So a repeated call skips what is there, and the marker keeps it away from the checkpoint
        that the job may be writing by now.
        """
        self.check_references(launch.work)
        layout = Layout.at(*self._location(), launch)
        bucket = self._bucket(layout.bucket)
        present = {each.key for each in bucket.under(layout.run)}
        self._put_code(bucket, layout, files.workdir, present)
        if layout.marker not in present:
            for name, each in files.inputs.items():
                present |= _put_folder(bucket, layout.input(name), each, skip=present)
            if files.checkpoint:
                with suppress(_Overtaken):
                    _replace_checkpoint(bucket, layout, files.checkpoint)
            if self._rules.writes_folders:
                bucket.make_folder(layout.output)
                bucket.make_folder(layout.checkpoint)
            bucket.put(layout.marker, BytesIO())
        filled = frozenset(
            name
            for name in files.inputs
            if any(key.startswith(f"{layout.input(name)}/") for key in present)
        )
        # The platform may still be uploading the checkpoint of the run that has just ended.
        is_expected = self._rules.writes_folders and bool(launch.run)
        has_checkpoint = is_expected or any(bucket.under(layout.checkpoint))
        return replace(layout, filled_inputs=filled, has_checkpoint=has_checkpoint).notes()

    def files(self, bucket_name: str, folder: str) -> Iterator[File | Skipped]:
        """Yield the objects in a folder. The caller must know that they are all the job's own."""
        bucket = self._bucket(bucket_name)
        for each in bucket.under(folder):
            path = each.key.removeprefix(f"{folder}/")
            if problem := path_problem(each.key):
                yield Skipped(path, problem)
                continue
            with bucket.open(each.key) as data:
                yield File(path, data, each.size)

    def fingerprint(self, bucket_name: str, folder: str) -> str:
        """Return a text that changes whenever an object in the folder does."""
        digest = hashlib.sha256()
        for each in self._bucket(bucket_name).under(folder):
            digest.update(repr((each.key, each.size, each.modified_at.timestamp())).encode())
        return digest.hexdigest()

    def discard(self, launch: Launch) -> None:
        if not self._settings.storage_url:
            return
        layout = Layout.of(launch) or Layout.at(*self._location(), launch)
        bucket = self._bucket(layout.bucket)
        # The marker goes first, so that it never vouches for files that are gone.
        bucket.delete(layout.marker)
        bucket.delete_under(layout.run)

    def close(self) -> None:
        with self._lock:
            for bucket in self._buckets.values():
                bucket.close()

    def _put_code(
        self, bucket: Bucket, layout: Layout, workdir: Files | None, present: set[str]
    ) -> None:
        if workdir and layout.archive not in present:
            # The archive goes to disk first, so that its size is known before it is sent.
            with spool(self._home) as archive:
                write_zip(workdir(), archive)
                self._check_code_size(archive.tell())
                archive.seek(0)
                bucket.put(layout.archive, archive)
        for name, content in self._rules.beside_archive.items():
            if (key := f"{layout.code}/{name}") not in present:
                bucket.put(key, BytesIO(content))

    def _check_code_size(self, archive_bytes: int) -> None:
        rules = self._rules
        size = archive_bytes + sum(map(len, rules.beside_archive.values()))
        if rules.max_code_bytes is not None and size > rules.max_code_bytes:
            raise Rejected(
                f"workdir is {size:,} bytes when packed, and the site takes"
                f" {rules.max_code_bytes:,} bytes of code (its {rules.limit_setting});"
                " list large files in .pcmignore, and give them as a dataset"
            )

    def _location(self) -> tuple[str, str]:
        location = self._settings.storage_location()
        if location is None:
            raise Rejected(f"it has no object store ({REMEDY})")
        return location

    def _bucket(self, name: str) -> Bucket:
        self._location()
        with self._lock:
            if name not in self._buckets:
                self._buckets[name] = Bucket(name, self._settings)
            return self._buckets[name]


def _put_folder(bucket: Bucket, folder: str, files: Files, skip: set[str]) -> set[str]:
    """Store the files whose keys are not in `skip`, and return the keys of all of them."""
    keys = set()
    for file in files():
        if not file.is_folder:
            keys.add(key := f"{folder}/{file.path}")
            if key not in skip:
                bucket.put(key, file.data)
    return keys


def _replace_checkpoint(bucket: Bucket, layout: Layout, files: Files) -> None:
    """Make the checkpoint hold only these files. Two calls at once delete none of each other's.

    Once another call has finished the staging, the job may be writing there. So this looks for the
    marker just before each change takes effect, and raises `_Overtaken` if it is there.
    """

    def require_unstaged() -> None:
        if bucket.has(layout.marker):
            raise _Overtaken

    def checked() -> Iterator[File]:
        return (replace(x, data=_CheckedAtEnd(x.data, require_unstaged)) for x in files())

    earlier = {each.key for each in bucket.under(layout.checkpoint) if not path_problem(each.key)}
    for key in earlier - _put_folder(bucket, layout.checkpoint, checked, skip=set()):
        require_unstaged()
        bucket.delete(key)


class _Overtaken(Exception):
    """Another call has finished staging the run."""


class _CheckedAtEnd:
    """Makes a check when its data has all been read, which is before an upload is completed."""

    def __init__(self, data: Readable, check: Callable[[], None]) -> None:
        self._data, self._check = data, check

    def read(self, size: int, /) -> bytes:
        if not (chunk := self._data.read(size)):
            self._check()
        return chunk
