"""What is particular to storage in a folder."""

from io import BytesIO

import pytest

from pcm.domain.errors import StorageUnavailable
from pcm.storage.folder import FolderStorage
from tests.support.namespaces import SmallDisk, run_isolated


def fill_the_disk(folder):
    disk = SmallDisk(folder / "disk")
    storage = FolderStorage(disk.path / "storage")
    storage.put("a/b", BytesIO(b"earlier"))

    with pytest.raises(StorageUnavailable, match="No space left"):
        storage.put("a/b", BytesIO(bytes(5 * 2**20)))
    with disk.full(), pytest.raises(StorageUnavailable, match="No space left"):
        storage.put("a/c", BytesIO(b"x"))

    assert {x.name: x.read_bytes() for x in disk.path.glob("storage/a/*")} == {"b": b"earlier"}
    storage.put("a/c", BytesIO(bytes(3 * 2**20)))


def test_a_full_disk_leaves_nothing_behind(tmp_path):
    run_isolated(fill_the_disk, tmp_path)


def test_a_new_storage_is_closed_to_other_users(tmp_path):
    FolderStorage(tmp_path / "storage").put("a", BytesIO())

    assert (tmp_path / "storage").stat().st_mode & 0o777 == 0o700
