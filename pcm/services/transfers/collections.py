"""Finds the collection of a job's outputs, asks for it if there is none, and reads its files."""

import hashlib
import json
import threading
from collections.abc import Iterator
from datetime import datetime

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.transfers.files import File, Files, Readable, chunks
from pcm.domain.transfers.outputs import (
    Collection,
    Folder,
    OutputState,
    OutputSummary,
    StoredFile,
    collection_id,
)
from pcm.domain.transfers.results import runs_of
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.storage import MissingObject, Storage
from pcm.store import attempts, collections, platforms

_EXPIRED_AT_ONCE = 100


class DamagedObject(MissingObject):
    """Storage has other bytes than PCM put there."""


def current(
    context: Context, job_id: str, replica: int = 0, *, retry: bool = False
) -> Collection | OutputSummary:
    """Return the collection of the outputs of a replica's latest run, as `request` does.

    If no run has ended, return only the state and why. The caller checks permissions.
    """
    run = _ended_run(context, job_id, replica)
    if isinstance(run, OutputSummary):
        return run
    return request(context, run, Folder.OUTPUT, retry=retry)


def peek(context: Context, job_id: str, replica: int) -> Collection | OutputSummary | None:
    """Return what `current` does, but start nothing. None means that nobody has asked yet."""
    run = _ended_run(context, job_id, replica)
    if isinstance(run, OutputSummary):
        return run
    wanted = collection_id(run.remote_name, Folder.OUTPUT)
    with context.db.read() as tx:
        found = collections.get(tx, [wanted]).get(wanted)
        if found and found.state is not OutputState.COLLECTING:
            return found
        platform = platforms.get(tx, run.platform)
    if found and not platform.retired:
        return found
    why = why_not_collectable(platform, Folder.OUTPUT)
    return OutputSummary(state=OutputState.UNAVAILABLE, message=why) if why else None


def _ended_run(context: Context, job_id: str, replica: int) -> AttemptRecord | OutputSummary:
    """Return a replica's latest run if it has ended, or else why there are no outputs."""
    with context.db.read() as tx:
        (job,) = lookups.require_jobs(tx, [job_id])
        runs = runs_of(attempts.of_jobs(tx, [job_id])[job_id], replica)
    if not 0 <= replica < job.replicas:
        raise NotFound(f"the job {job_id} has no replica {replica}")
    if runs and not runs[0].active:
        return runs[0]
    if job.state.final:
        return OutputSummary(state=OutputState.UNAVAILABLE, message="PCM never ran the job")
    message = f"the job is {job.state}, and its outputs are collected when it ends"
    return OutputSummary(state=OutputState.NOT_COLLECTED, message=message)


def request(
    context: Context, attempt: AttemptRecord, folder: Folder, *, retry: bool = False
) -> Collection | OutputSummary:
    """Return the collection of an ended attempt's folder, which is made due if it is new.

    With `retry`, one that was given up is made due too. If the platform cannot hand the folder
    over, nothing is stored, because a change to its settings may make that possible.
    """
    wanted = collection_id(attempt.remote_name, folder)
    with context.db.read() as tx:
        found = collections.get(tx, [wanted]).get(wanted)
        is_pending = found is not None and found.state is OutputState.COLLECTING
        if found and not (is_pending or (retry and found.state is OutputState.FAILED)):
            return found
        platform = platforms.get(tx, attempt.platform)
    # No worker will finish the collections of a platform that has left the configuration.
    if found and is_pending and not platform.retired:
        return found
    if why := why_not_collectable(platform, folder):
        return OutputSummary(state=OutputState.UNAVAILABLE, message=why)
    with context.db.write() as tx:
        if folder is Folder.OUTPUT:
            collections.mark_attempt(tx, attempt.remote_name)
        collections.add(tx, [attempt], folder)
        if retry:
            collections.try_again(tx, wanted)
        found = collections.get(tx, [wanted])[wanted]
    context.wake([WakeUp(Duty.COLLECT, attempt.platform)])
    return found


def why_not_collectable(platform: PlatformRecord, folder: Folder) -> str | None:
    """Return why this folder of a job cannot be collected from the platform, or None."""
    if platform.retired:
        return f"{platform.name} is no longer configured"
    if not (platform.abilities and folder in platform.abilities.collects):
        return f"{platform.name} cannot hand over a job's {folder}"
    return None


def manifest(storage: Storage, collection: Collection) -> list[StoredFile]:
    """Return the files of a collection that is ready, in the order of their paths."""
    if collection.manifest is None:
        return []
    with storage.open(collection.manifest) as data:
        text = b"".join(chunks(data))
    try:
        return [StoredFile(**entry) for entry in json.loads(text)]
    except (ValueError, TypeError):
        raise DamagedObject("the stored copy of the list of files is damaged") from None


def files_of(storage: Storage, collection: Collection) -> Files:
    """Return the files of a collection that is ready. Reading one checks its checksum."""

    def files() -> Iterator[File]:
        for stored in manifest(storage, collection):
            with storage.open(stored.key) as data:
                yield File(stored.path, _Checked(data, stored), stored.size, stored.executable)

    return files


def prune(context: Context, now: datetime, closing: threading.Event) -> int:
    """Delete the outputs and checkpoints that are past their retention, and return how many."""
    before, count = now - context.config.retention.outputs, 0
    while not closing.is_set():
        with context.db.write() as tx:
            expired = collections.expire(tx, before, _EXPIRED_AT_ONCE)
        if not expired:
            break
        for collection in expired:
            context.storage.delete_under(collection.location)
            with context.db.write() as tx:
                collections.forget_files(tx, collection.id)
        count += len(expired)
    return count


class _Checked:
    """Raises `DamagedObject` in place of returning the last bytes of a file that has changed."""

    def __init__(self, data: Readable, stored: StoredFile) -> None:
        self._data, self._stored = data, stored
        self._hash, self._left = hashlib.sha256(), stored.size

    def read(self, size: int, /) -> bytes:
        # `tarfile` takes a short read for the end of the file.
        chunk, wanted = b"", min(size, self._left)
        while len(chunk) < wanted and (more := self._data.read(wanted - len(chunk))):
            chunk += more
        self._hash.update(chunk)
        self._left -= len(chunk)
        is_over = len(chunk) < wanted or not self._left
        if is_over and self._hash.hexdigest() != self._stored.sha256:
            raise DamagedObject(f"the stored copy of {self._stored.path} is damaged")
        return chunk
