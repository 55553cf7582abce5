"""What PCM needs of a place that keeps bytes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Self

from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.files import Readable


class MissingObject(StorageUnavailable):
    """Storage answered, and has nothing under this key."""

    @classmethod
    def named(cls, storage: "Storage", key: str) -> Self:
        advice = "`pcm doctor` checks that the workers use the same storage"
        return cls(f"the storage {storage} has no {key}; {advice}")


class StoredObject(NamedTuple):
    key: str
    size: int
    modified_at: datetime


class Storage(ABC):
    """Objects by key. A key is a relative path that `check_path` accepts.

    Methods are called from many threads at once. Each of them, and each read of an opened object,
    raises `StorageUnavailable` if storage cannot be reached or is full.
    """

    @abstractmethod
    def put(self, key: str, data: Readable) -> None:
        """Store all that `data` gives, or nothing. An error from `data` is raised unchanged."""

    @abstractmethod
    def open(self, key: str, offset: int = 0) -> AbstractContextManager[Readable]:
        """Return the object's bytes from `offset` on. Raise `MissingObject` if there is none."""

    @abstractmethod
    def under(self, folder: str) -> Iterator[StoredObject]:
        """Yield each object whose key starts with `folder` and a slash, in no particular order."""

    @abstractmethod
    def delete(self, key: str) -> None:
        """Delete an object, if there is one."""

    @abstractmethod
    def delete_under(self, folder: str) -> None:
        """Delete the objects that `under` yields, and what is left of unfinished writes there."""

    def close(self) -> None:  # noqa: B027
        """Close any idle connections. The storage may still be used afterwards."""
