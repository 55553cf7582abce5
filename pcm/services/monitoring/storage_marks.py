"""Each worker keeps an empty object, its *mark*, in its storage, for `pcm doctor` to look for."""

import logging
import threading
from contextlib import suppress
from datetime import timedelta
from io import BytesIO

from pcm.domain.errors import StorageUnavailable
from pcm.storage import Storage

log = logging.getLogger(__name__)

MARKS = "workers"
_RENEW_SECONDS = 600
_RETRY_SECONDS = 30
_SIGN_OFF_SECONDS = 2
_ABANDONED_AFTER = timedelta(days=1)


class StorageMark:
    """Keeps one worker's mark in storage. It has a thread, so that an outage delays no duty."""

    def __init__(self, storage: Storage, worker_id: str) -> None:
        self._storage, self._key = storage, f"{MARKS}/{worker_id}"
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="pcm-storage-mark", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(_SIGN_OFF_SECONDS)

    def _keep(self) -> None:
        pause = 0
        while not self._stopping.wait(pause):
            try:
                self._renew()
                pause = _RENEW_SECONDS
            except StorageUnavailable as error:
                if pause != _RETRY_SECONDS:
                    log.warning("%s; jobs that send or collect files will wait or fail", error)
                pause = _RETRY_SECONDS
        with suppress(StorageUnavailable):
            self._storage.delete(self._key)

    def _renew(self) -> None:
        """Write the mark, and delete those of workers that were killed."""
        self._storage.put(self._key, BytesIO())
        marks = list(self._storage.under(MARKS))
        for mark in marks:
            if max(each.modified_at for each in marks) - mark.modified_at > _ABANDONED_AFTER:
                self._storage.delete(mark.key)
