"""Makes the requests to one bucket of a site's object store.

Every failure there is raised as a plain `PlatformError`. `StorageUnavailable` would be taken for a
failure of PCM's own storage, and `Unavailable` would put the platform on hold for all its jobs.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.files import Readable, path_problem
from pcm.platforms.errors import BadCredentials, PlatformError, Rejected
from pcm.platforms.site_store.settings import SiteStoreSettings
from pcm.storage.contract import MissingObject, StoredObject
from pcm.storage.s3 import Endpoint, S3Keys, S3Storage


class Bucket:
    def __init__(self, name: str, settings: SiteStoreSettings) -> None:
        self._settings = settings
        endpoint = Endpoint(
            settings.storage_address(),
            settings.storage_region,
            settings.storage_ca_file,
            settings.storage_addressing,
        )
        self._storage = S3Storage(name, endpoint=endpoint, keys=self._keys)

    def put(self, key: str, data: Readable) -> None:
        """Store an object. An error from reading `data` is raised unchanged."""
        if problem := path_problem(key):
            raise Rejected(f"one of its files {problem} once it is in the site's object store")
        source = _Source(data)
        try:
            self._storage.put(key, source)
        except (StorageUnavailable, BadCredentials) as error:
            if source.failed:
                raise
            raise _failure(error) from None

    @contextmanager
    def open(self, key: str) -> Iterator[Readable]:
        with ExitStack() as stack:
            with _reporting():
                data = stack.enter_context(self._storage.open(key))
            yield _Download(data)

    def has(self, key: str) -> bool:
        with _reporting():
            try:
                with self._storage.open(key):
                    return True
            except MissingObject:
                return False

    def under(self, folder: str) -> Iterator[StoredObject]:
        with _reporting():
            yield from self._storage.under(folder)

    def make_folder(self, folder: str) -> None:
        with _reporting():
            self._storage.make_folder(folder)

    def delete(self, key: str) -> None:
        with _reporting():
            self._storage.delete(key)

    def delete_under(self, folder: str) -> None:
        with _reporting():
            self._storage.delete_under(folder)

    def close(self) -> None:
        self._storage.close()

    def _keys(self) -> S3Keys:
        return S3Keys(*(key.reveal() if key else "" for key in self._settings.storage_keys()))


class _Source:
    """Remembers whether a read failed, since PCM's storage raises the same errors as the site's."""

    def __init__(self, data: Readable) -> None:
        self._data = data
        self.failed = False

    def read(self, size: int, /) -> bytes:
        try:
            return self._data.read(size)
        except Exception:
            self.failed = True
            raise


class _Download:
    def __init__(self, data: Readable) -> None:
        self._data = data

    def read(self, size: int, /) -> bytes:
        with _reporting():
            return self._data.read(size)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (StorageUnavailable, BadCredentials) as error:
        raise _failure(error) from None


def _failure(error: Exception) -> PlatformError:
    return PlatformError(f"the site's object store cannot be used: {error}")
