"""Keeps users' snapshots: stores them, hands out their files, and deletes those that are unused.

A snapshot belongs to one user. Another user who has the same files uploads them again, so a digest
gives nobody access to anything, and does not tell who else has it.
"""

import secrets
import threading
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from pcm.domain.errors import (
    Forbidden,
    InvalidInput,
    NotFound,
    PcmError,
    Refused,
    StorageUnavailable,
)
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec, owner
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import File, Files, Readable
from pcm.domain.transfers.snapshots import SnapshotLimits, WorkdirSnapshot
from pcm.services.shared.context import Context
from pcm.storage import MissingObject, snapshot_archives
from pcm.store import snapshots
from pcm.store.database import Transaction
from pcm.store.snapshots import UserDigest

_LONGEST_UPLOAD = timedelta(days=1)
_EXPIRED_AT_ONCE = 100
_NOT_UPLOADED = (
    "workdir: the folder has not been uploaded, and PCM reads no path on a server or a worker;"
    " submit the job with the pcm command or the Python client, or send the folder to"
    " POST /v1/snapshots and give its digest as snapshot"
)


def limits(context: Context) -> SnapshotLimits:
    context.require(Action.SUBMIT_JOBS)
    settings = context.config.snapshots
    return SnapshotLimits(settings.max_size, settings.max_files)


def owner_for(context: Context, user: str | None) -> str:
    """Return whose snapshot a request is about. The caller must be able to submit as that user."""
    owners, caller = context.require(Action.SUBMIT_JOBS), context.principal
    if user is None and caller.direct:
        raise InvalidInput("user: is required; say whose snapshot this is", field="user")
    if owners and user not in (None, owners.user):
        raise Forbidden(
            f"user: {quoted(caller.user)} may not submit a job for {quoted(user or '')};"
            " leave user out"
        )
    return user or caller.user


def renew(context: Context, user: str | None, digest: str) -> WorkdirSnapshot:
    """Start a snapshot's retention again, and return it. Raise `NotFound` if there is none."""
    user = owner_for(context, user)
    with context.db.write() as tx:
        found = snapshots.renew(tx, user, digest)
    # After a restore, the database may list an archive that has since been deleted.
    if found is None or not list(context.storage.under(_folder(found[0]))):
        raise NotFound(_missing(user, digest))
    return found[1]


def store(context: Context, user: str | None, snapshot: WorkdirSnapshot, archive: Readable) -> None:
    """Store an archive that is known to contain this snapshot. Repeating this does no harm."""
    user = owner_for(context, user)
    with context.db.write() as tx:
        existing = snapshots.renew(tx, user, snapshot.digest)
        snapshot_id = existing[0] if existing else secrets.token_hex(16)
        if not existing:
            snapshots.begin_upload(tx, snapshot_id, user, snapshot)
    context.storage.put(_key(snapshot_id), archive)
    if existing:
        return
    with context.db.write() as tx:
        finished = snapshots.finish_upload(tx, snapshot_id)
    if not finished:
        context.storage.delete_under(_folder(snapshot_id))
        raise StorageUnavailable("storing the snapshot took more than a day, and was given up")


def files_of(context: Context, user: str, digest: str) -> Files:
    """Return a snapshot's files and empty folders, for a worker. Raise `NotFound` if it is gone.

    Reading them raises `NotFound` if the archive is missing, `DamagedArchive` if it is damaged, and
    `StorageUnavailable`.
    """
    wanted = UserDigest(user, digest)
    with context.db.read() as tx:
        snapshot_id = snapshots.stored_ids(tx, [wanted]).get(wanted)
    if snapshot_id is None:
        raise NotFound(_missing(user, digest))

    def files() -> Iterator[File]:
        try:
            with context.storage.open(_key(snapshot_id)) as archive:
                yield from snapshot_archives.read(archive)
        except MissingObject:
            raise NotFound(
                f"the snapshot {digest[:12]} is not in the storage that this worker uses;"
                " every client, server and worker must have the same storage_url"
            ) from None

    return files


class Needed:
    """The snapshots that some documents name. With `lock`, none expires during the transaction."""

    def __init__(self, tx: Transaction, documents: Iterable[JobSpec], *, lock: bool) -> None:
        self._tx = tx
        named = {_named_by(each) for each in documents if each.snapshot}
        self.ids = snapshots.stored_ids(tx, named, lock=lock)

    def problem(self, document: JobSpec) -> PcmError | None:
        """Return the error for a job whose working folder is not stored, or None."""
        if document.snapshot is None:
            return InvalidInput(_NOT_UPLOADED, field="workdir") if document.workdir else None
        if _named_by(document) in self.ids:
            return None
        return Refused(
            f"snapshot: {_missing(*_named_by(document))};"
            " submit the job from its folder, with workdir and without snapshot"
        )

    def keep_for(self, jobs: Iterable[tuple[str, JobSpec]]) -> None:
        """Keep the snapshots for these new jobs, each given as its id and its document."""
        if self.ids:
            uses = ((self.ids[_named_by(doc)], job_id) for job_id, doc in jobs if doc.snapshot)
            snapshots.add_jobs(self._tx, uses)


def pin(tx: Transaction, holder: str, documents: Sequence[JobSpec]) -> None:
    """Keep these documents' snapshots until `unpin`, in place of those that `holder` had pinned.

    `holder` is any text that is unique to what needs them, such as a schedule's id. Raise as
    submitting the documents would, if a snapshot is not stored.
    """
    needed = Needed(tx, documents, lock=True)
    if problem := next(filter(None, map(needed.problem, documents)), None):
        raise problem
    snapshots.remove_pins(tx, holder)
    snapshots.add_pins(tx, holder, needed.ids.values())


def unpin(tx: Transaction, holder: str) -> None:
    snapshots.remove_pins(tx, holder)


def prune(context: Context, now: datetime, closing: threading.Event) -> int:
    """Delete unused snapshots and abandoned uploads, and return how many.

    A row is marked first and deleted last, so a later run finishes what this one leaves.
    """
    kept_for, deleted = context.config.retention.snapshots, 0
    while True:
        with context.db.write() as tx:
            snapshots.expire_uploads(tx, now - _LONGEST_UPLOAD)
            snapshots.expire_unused(tx, now - kept_for, _EXPIRED_AT_ONCE)
            expired = snapshots.expired_ids(tx, _EXPIRED_AT_ONCE)
        for snapshot_id in expired:
            if closing.is_set():
                return deleted
            context.storage.delete_under(_folder(snapshot_id))
            with context.db.write() as tx:
                snapshots.delete(tx, snapshot_id)
            deleted += 1
        if len(expired) < _EXPIRED_AT_ONCE:
            return deleted


def _named_by(document: JobSpec) -> UserDigest:
    return UserDigest(owner(document), document.snapshot or "")


def _missing(user: str, digest: str) -> str:
    return f"{quoted(user)} has no snapshot {digest[:12]}: it has expired, or was never uploaded"


def _folder(snapshot_id: str) -> str:
    return f"snapshots/{snapshot_id}"


def _key(snapshot_id: str) -> str:
    return f"{_folder(snapshot_id)}/files.tar.gz"
