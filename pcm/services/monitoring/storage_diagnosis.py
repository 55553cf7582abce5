"""Finds out whether this process can use storage, and shares it with every worker.

Equal settings prove nothing, because one path may be a different folder on each host. So each
worker leaves an empty object, its *mark*, in its own storage, and the check looks for the marks.
"""

import os
import secrets
import socket
from collections.abc import Sequence
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path

from pcm.config import Config
from pcm.domain.errors import StorageUnavailable
from pcm.domain.identity.policy import Action
from pcm.domain.monitoring.checks import Check, Result
from pcm.domain.monitoring.workers import WorkerRecord
from pcm.domain.transfers.files import chunks
from pcm.services.monitoring.storage_marks import MARKS
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import poll_until
from pcm.storage import Storage
from pcm.storage_settings import storage_at
from pcm.store import workers

# A worker is listed in the database a moment before its mark is written.
_MARK_DELAY_SECONDS = 3
_TRIAL_BYTES = 64 * 2**10
_S3_NEEDS = "the bucket, and keys that may list, read, write and delete there"
_SHARE = (
    "give every worker, server and direct client one `storage_url`: an S3 bucket, or a folder that"
    " they all see; if they have that, the workers' logs say why they cannot write to it"
)


def check_for_caller(context: Context) -> Check:
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        running = workers.running(tx)
    return check(context.config, running)


def check(config: Config, running: Sequence[WorkerRecord]) -> Check:
    """Write, read and delete an object, and look for the mark of each running worker."""
    location = config.storage_location
    is_new_folder = isinstance(location, Path) and not os.path.lexists(location)
    try:
        with closing(storage_at(location)) as storage:
            _try_writing(storage)
            strangers = _without_marks(storage, running)
    except StorageUnavailable as error:
        needs = "room, and be open to this user" if isinstance(location, Path) else _S3_NEEDS
        advice = f"it must have {needs}; or correct `storage_url` (PCM_STORAGE_URL overrides it)"
        # With PostgreSQL, the default folder of this host may be one that no job ever uses.
        is_in_use = config.storage or config.database_url.startswith("sqlite")
        return Check("storage", Result.FAILED if is_in_use else Result.WARNING, str(error), advice)
    finally:
        # A folder that was left here would be closed to workers that run as another user.
        if is_new_folder and isinstance(location, Path):
            with suppress(OSError):
                location.rmdir()
    if not strangers:
        shared = ", shared with every worker" if running else ""
        return Check("storage", Result.OK, f"{storage}{shared}")
    hosts = ", ".join(dict.fromkeys(each.host for each in strangers))
    detail = (
        f"the workers on {hosts} do not use {storage} as {socket.gethostname()} sees it,"
        " so projects and outputs cannot pass between them"
    )
    # An installation that has never set storage up may have no job that needs it.
    return Check("storage", Result.FAILED if config.storage else Result.WARNING, detail, _SHARE)


def _try_writing(storage: Storage) -> None:
    # Zeros would take no room on a file system that compresses.
    folder, content = f"doctor-{secrets.token_hex(8)}", secrets.token_bytes(_TRIAL_BYTES)
    try:
        storage.put(f"{folder}/trial", BytesIO(content))
        with storage.open(f"{folder}/trial") as data:
            if b"".join(chunks(data)) != content:
                raise StorageUnavailable(f"the storage {storage} changed what was written to it")
    except StorageUnavailable:
        with suppress(StorageUnavailable):
            storage.delete_under(folder)
        raise
    storage.delete_under(folder)


def _without_marks(storage: Storage, running: Sequence[WorkerRecord]) -> list[WorkerRecord]:
    missing = list(running)
    for _ in poll_until(_MARK_DELAY_SECONDS):
        marks = {each.key for each in storage.under(MARKS)}
        if not (missing := [each for each in missing if f"{MARKS}/{each.id}" not in marks]):
            break
    return missing
