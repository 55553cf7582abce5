"""Storage in a folder, which every worker and server must see."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.files import Readable, check_path, chunks
from pcm.storage.contract import MissingObject, Storage, StoredObject

_UNFINISHED = ".pcm-unfinished"


class FolderStorage(Storage):
    def __init__(self, root: Path) -> None:
        self._root = root

    def __str__(self) -> str:
        return str(self._root)

    def put(self, key: str, data: Readable) -> None:
        path = self._path(key)
        unfinished = path.with_name(secrets.token_hex(8) + _UNFINISHED)
        with self._reporting():
            self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.parent.mkdir(parents=True, exist_ok=True)
            file = unfinished.open("xb")
        try:
            # The reads are outside `_reporting`, so that their errors are not blamed on storage.
            for chunk in chunks(data):
                with self._reporting():
                    file.write(chunk)
            with self._reporting():
                file.flush()
                os.fsync(file.fileno())
                unfinished.replace(path)
                _sync_folder(path.parent)
        finally:
            with suppress(OSError):
                file.close()
            with suppress(OSError):
                unfinished.unlink()

    @contextmanager
    def open(self, key: str, offset: int = 0) -> Iterator[Readable]:
        with self._reporting():
            try:
                file = self._path(key).open("rb")
            except FileNotFoundError:
                raise MissingObject.named(self, key) from None
        with file:
            file.seek(offset)
            yield _Reader(self, file)

    def under(self, folder: str) -> Iterator[StoredObject]:
        with self._reporting():
            for path in self._path(folder).rglob("*"):
                with suppress(FileNotFoundError):
                    if path.is_file() and path.suffix != _UNFINISHED:
                        facts = path.stat()
                        modified_at = datetime.fromtimestamp(facts.st_mtime, UTC)
                        key = path.relative_to(self._root).as_posix()
                        yield StoredObject(key, facts.st_size, modified_at)

    def delete(self, key: str) -> None:
        with self._reporting():
            self._path(key).unlink(missing_ok=True)

    def delete_under(self, folder: str) -> None:
        with self._reporting(), suppress(FileNotFoundError):
            shutil.rmtree(self._path(folder))

    def _path(self, key: str) -> Path:
        return self._root / check_path(key)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageUnavailable(f"cannot use the storage {self}: {error.strerror}") from None


def _sync_folder(folder: Path) -> None:
    """Put a file's new name on the disk, because a row is about to say that the file is there."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class _Reader:
    def __init__(self, storage: FolderStorage, file: BinaryIO) -> None:
        self._storage, self._file = storage, file

    def read(self, size: int, /) -> bytes:
        with self._storage._reporting():
            return self._file.read(size)
