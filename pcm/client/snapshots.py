"""Packs a job's `workdir` into a snapshot, and uploads that unless it is stored already."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Generic, TypeVar

from pcm import arguments
from pcm.client.connection import Connection, current_folder, services
from pcm.client.operations import operation
from pcm.domain.errors import InvalidInput, NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec, owner
from pcm.domain.jobs.warnings import JobWarning, WarningCode
from pcm.domain.transfers.snapshots import SnapshotLimits, WorkdirSnapshot
from pcm.home import expand_home, home_folder

if TYPE_CHECKING:
    from pcm.client.workdir.listing import Listing

Document = TypeVar("Document", bound=JobSpec)
Answer = TypeVar("Answer", bound=Any)

UPLOAD_PATH = "/v1/snapshots"
# Compressing this much costs less than opening thousands of small files a second time. A larger
# folder is first only hashed, to find out whether it has to be packed at all.
_PACKED_AT_ONCE_BYTES = 8 * 2**20


@dataclass(frozen=True)
class Outgoing(Generic[Document]):
    """A document that is ready to be sent, and the warnings about its files."""

    document: Document
    own_warnings: tuple[JobWarning, ...] = ()

    def warnings(self, answered: Iterable[JobWarning]) -> tuple[JobWarning, ...]:
        """Return all of the job's warnings, given those in the answer to the request."""
        return (*self.own_warnings, *filter(self._applies, answered))

    def with_warnings(self, answer: Answer) -> Answer:
        """Return a `Job`, a `Sweep` or a `Plan` with all of the job's warnings."""
        warnings = self.warnings(answer.warnings)
        return answer if warnings == answer.warnings else replace(answer, warnings=warnings)

    def _applies(self, warning: JobWarning) -> bool:
        # Admission knows where the job may go, but not whether the script is here or in its image.
        if warning.code is not WarningCode.SCRIPT_NOT_SENT:
            return True
        from pcm.client.workdir.review import has_local_script

        return has_local_script(self.document)


class Snapshots(Connection):
    @operation("GET /v1/snapshot-limits", Action.SUBMIT_JOBS)
    def snapshot_limits(self) -> SnapshotLimits:
        """Return the `SnapshotLimits`: the most that a job's `workdir` may have.

        Raises nothing of its own.
        """
        return services.workdirs.limits(self._context)

    @operation("POST /v1/snapshots/{digest}/renew", Action.SUBMIT_JOBS)
    def _renew_snapshot(self, digest: str, user: str | None = None) -> WorkdirSnapshot:
        """Start a snapshot's retention again, and return it. `user` defaults to the caller.

        The status is 404 if that user has no such snapshot, which then has to be uploaded.
        """
        digest, user = arguments.digest(digest), arguments.optional_label("user", user)
        return services.workdirs.renew(self._context, user, digest)

    def _with_snapshots(
        self, documents: Sequence[Document], *, upload: bool = True
    ) -> list[Outgoing[Document]]:
        """Return the documents in order, each with the `snapshot` of its `workdir`, if it has one.

        Each folder is read once, and uploaded at most once for each user. A document that already
        has a `snapshot` keeps it. Without `upload`, the folders are only checked.
        """
        outgoing = [Outgoing(each) for each in documents]
        by_folder: dict[Path, list[int]] = {}
        for index, document in enumerate(documents):
            if document.workdir and not document.snapshot:
                by_folder.setdefault(_folder_of(document), []).append(index)
        if not by_folder:
            return outgoing
        from pcm.client.workdir import listing, review

        # Every folder is checked before any is uploaded.
        limits, private = self.snapshot_limits(), self._own_files()
        listings = {folder: listing.list_folder(folder, limits, private) for folder in by_folder}
        for folder, indexes in by_folder.items():
            found, users = listings[folder], {self._owner(documents[x]) for x in indexes}
            update = {"snapshot": self._upload(found, limits, users)} if upload else {}
            shared, paths = tuple(review.about_files(found)), {x.path for x in found.entries}
            for index in indexes:
                warnings = (*shared, *review.about_scripts(documents[index], found.root, paths))
                outgoing[index] = Outgoing(documents[index].model_copy(update=update), warnings)
        return outgoing

    def _upload(self, found: "Listing", limits: SnapshotLimits, users: set[str | None]) -> str:
        """See that each of these users has the folder's snapshot, and return its digest."""
        from pcm.client.workdir import packing
        from pcm.client.workdir.progress import progress
        from pcm.storage import snapshot_archives

        if found.size > _PACKED_AT_ONCE_BYTES:
            with progress("Reading workdir", found.size) as advance:
                digest = packing.fingerprint(found, limits, advance).digest
            if all(self._has_snapshot(user, digest) for user in users):
                return digest
        with snapshot_archives.temporary_file() as archive:
            with progress("Packing workdir", found.size) as advance:
                snapshot = packing.pack(found, limits, archive, advance)
            size = archive.tell()
            for user in (each for each in users if not self._has_snapshot(each, snapshot.digest)):
                with progress("Uploading workdir", size) as advance:
                    body = _Upload(archive, size, advance)
                    if self._remote:
                        self._remote.upload(UPLOAD_PATH, {"user": user}, body)
                    else:
                        services.workdirs.store(self._context, user, snapshot, body)
        return snapshot.digest

    def _has_snapshot(self, user: str | None, digest: str) -> bool:
        with suppress(NotFound):
            self._renew_snapshot(digest, user)
            return True
        return False

    def _owner(self, document: JobSpec) -> str | None:
        return document.user if self._remote else owner(document)

    def _own_files(self) -> list[Path]:
        return [home_folder()] if self._remote else self._config.own_files


class _Upload:
    """An archive that is being sent. It reports how much has been read, and can start again."""

    def __init__(self, file: IO[bytes], size: int, advance: Callable[[int], None]) -> None:
        self._file, self._size, self._advance = file, size, advance
        file.seek(0)

    def read(self, size: int = -1, /) -> bytes:
        data = self._file.read(size)
        self._advance(len(data))
        return data

    def rewind(self) -> None:
        self._advance(-self._file.tell())
        self._file.seek(0)

    def __len__(self) -> int:
        return self._size


def _folder_of(document: JobSpec) -> Path:
    folder = expand_home(document.workdir or "")
    if folder.is_absolute():
        return folder
    if (start := document.folder or current_folder()) is None:
        raise InvalidInput("workdir: the current folder has been deleted", field="workdir")
    return start / folder
