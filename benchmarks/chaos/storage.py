"""The run's storage: a folder that can be made unavailable, and whose contents can be listed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.chaos.evidence import Collected, StoredFile
from pcm import Client
from pcm.services.transfers import collections, snapshots
from pcm.store import collections as stored_collections

_PAST_EVERY_RETENTION = timedelta(days=3650)


class Storage:
    """PCM reaches the folder through a link, so that an outage begins and ends in one step."""

    def __init__(self, folder: Path) -> None:
        self.link, self._real = folder / "storage", folder / "stored"
        self._not_a_folder = folder / "unavailable"
        self._real.mkdir()
        self._not_a_folder.touch()
        self._point_at(self._real)

    @contextmanager
    def unavailable(self) -> Iterator[None]:
        self._point_at(self._not_a_folder)
        try:
            yield
        finally:
            self._point_at(self._real)

    def files(self) -> list[StoredFile]:
        """Return every file, even an unfinished one, except those by which workers show up."""
        return [
            StoredFile(key, path.stat().st_mtime)
            for path in sorted(self._real.rglob("*"))
            if path.is_file()
            and not (key := path.relative_to(self._real).as_posix()).startswith("workers/")
        ]

    def _point_at(self, target: Path) -> None:
        draft = self.link.with_suffix(".new")
        draft.symlink_to(target)
        draft.replace(self.link)


def read_collections(client: Client, job_ids: list[str]) -> list[Collected]:
    with client._context.db.read() as tx:
        rows = stored_collections.of_jobs(tx, job_ids)
    return [
        Collected(
            attempt=row.attempt,
            folder=row.folder.value,
            platform=row.platform,
            state=row.state.value,
            location=row.location,
            manifest=row.manifest,
            asked_at=row.asked_at.timestamp(),
            ready_at=row.ready_at.timestamp() if row.ready_at else float("inf"),
        )
        for row in rows
    ]


def prune_everything(client: Client) -> None:
    """Run PCM's own clean-up of storage as if every retention had ended."""
    later = datetime.now(UTC) + _PAST_EVERY_RETENTION
    for prune in (snapshots.prune, collections.prune):
        prune(client._context, later, threading.Event())
