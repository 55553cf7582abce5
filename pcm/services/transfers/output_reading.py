"""Lists a job's outputs for a caller, and reads their bytes from storage."""

import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import replace

from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import CHUNK_BYTES
from pcm.domain.transfers.listings import OutputFile, Outputs, why_not_ready
from pcm.domain.transfers.outputs import Collection, OutputState, OutputSummary, StoredFile
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.services.transfers import collections
from pcm.storage import Storage

_MAX_FILES_REMEMBERED = 50_000


class _RecentManifests:
    """Saves reading a whole manifest for each request of a download.

    A manifest never changes, and its key has a random part, so one copy serves a whole process.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[str, dict[str, StoredFile]] = {}

    def files(self, storage: Storage, collection: Collection) -> Mapping[str, StoredFile]:
        """Return the collection's files by path, in the order of their paths."""
        if (key := collection.manifest) is None:
            return {}
        if (files := self._kept.get(key)) is None:
            files = {each.path: each for each in collections.manifest(storage, collection)}
            with self._lock:
                room = _MAX_FILES_REMEMBERED - len(files)
                while self._kept and sum(map(len, self._kept.values())) > room:
                    del self._kept[next(iter(self._kept))]
                self._kept[key] = files
        return files


_MANIFESTS = _RecentManifests()


def list_outputs(
    context: Context, job_id: str, replica: int, part: slice, *, retry: bool, timeout: float | None
) -> Waiting[Outputs]:
    """Return the outputs with a part of their files, once they are collected or the time is up."""
    permissions.require_jobs(context, Action.READ_OUTPUTS, [job_id])
    for pause in pauses(timeout):
        yield pause
        found = collections.current(context, job_id, replica, retry=retry)
        if found.state is not OutputState.COLLECTING:
            break
        retry = False
    return _listing(context, job_id, replica, found, part)


def peek_outputs(context: Context, job_id: str, replica: int, part: slice) -> Outputs | None:
    """Return the outputs as they stand, or None if they would be collected only on request."""
    permissions.require_jobs(context, Action.READ_OUTPUTS, [job_id])
    found = collections.peek(context, job_id, replica)
    return None if found is None else _listing(context, job_id, replica, found, part)


def _listing(
    context: Context, job_id: str, replica: int, found: Collection | OutputSummary, part: slice
) -> Outputs:
    outputs = Outputs(job_id=job_id, replica=replica, state=found.state, message=found.message)
    if not (isinstance(found, Collection) and found.state is OutputState.READY):
        return outputs
    stored = list(_MANIFESTS.files(context.storage, found).values())
    items = tuple(
        OutputFile(path=x.path, size=x.size, sha256=x.sha256, executable=x.executable)
        for x in stored[part]
    )
    cursor = str(part.stop) if part.stop < len(stored) else None
    return replace(outputs, files=found.files, bytes=found.bytes, items=items, next=cursor)


def find_files(
    context: Context, job_id: str, replica: int, paths: Sequence[str]
) -> list[StoredFile]:
    """Return these files of a job's outputs. Raise unless they are ready, and have every one."""
    permissions.require_jobs(context, Action.READ_OUTPUTS, [job_id])
    found = collections.current(context, job_id, replica)
    if not (isinstance(found, Collection) and found.state is OutputState.READY):
        raise why_not_ready(job_id, found.state, found.message)
    files = _MANIFESTS.files(context.storage, found)
    for path in paths:
        if path not in files:
            raise NotFound(f"the outputs of {job_id} have no file {quoted(path)}")
    return [files[path] for path in paths]


def read_files(
    storage: Storage, files: Sequence[StoredFile], span: range
) -> Generator[bytes, None, None]:
    """Yield the bytes that lie within `span` when the files are laid end to end.

    This does not use the database. Small files are gathered into one piece.
    """
    gathered, size, position = list[bytes](), 0, 0
    for file in files:
        start, stop = max(span.start - position, 0), min(span.stop - position, file.size)
        position += file.size
        for piece in _read(storage, file, start, stop) if start < stop else ():
            gathered.append(piece)
            if (size := size + len(piece)) >= CHUNK_BYTES:
                yield b"".join(gathered)
                gathered, size = [], 0
    if gathered:
        yield b"".join(gathered)


def _read(storage: Storage, file: StoredFile, start: int, stop: int) -> Iterator[bytes]:
    with storage.open(file.key, start) as data:
        while start < stop:
            if not (piece := data.read(min(stop - start, CHUNK_BYTES))):
                raise collections.DamagedObject(
                    f"the stored copy of {quoted(file.path)} is cut short"
                )
            start += len(piece)
            yield piece
