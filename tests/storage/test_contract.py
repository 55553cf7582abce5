"""What every kind of storage must do. S3 is a real server."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest

from pcm.domain.transfers.files import UnsafePath, chunks
from pcm.storage import MissingObject
from pcm.storage.folder import FolderStorage

MIB = 2**20


@pytest.fixture(params=["folder", "s3"])
def storage(request, tmp_path):
    if request.param == "folder":
        made = FolderStorage(tmp_path / "storage")
    else:
        store, bucket = request.getfixturevalue("object_store"), request.getfixturevalue("bucket")
        made = store.storage(bucket, "some/prefix")
    with closing(made):
        yield made


def read(storage, key, offset=0):
    with storage.open(key, offset) as data:
        return b"".join(chunks(data))


def keys(storage, folder):
    return sorted(each.key for each in storage.under(folder))


class Source:
    """Gives its bytes in short reads, calls `at_end`, and then ends."""

    def __init__(self, content, at_end=lambda: None):
        self._content, self._at_end = BytesIO(content), at_end

    def read(self, size):
        piece = self._content.read(min(size, 300_001))
        if not piece:
            self._at_end()
        return piece


@pytest.mark.parametrize("size", [0, 1, 8 * MIB, 33 * MIB + 5])
def test_an_object_comes_back_as_it_was_put(storage, size):
    content = random.Random(size).randbytes(size)
    storage.put("a/b", Source(content))
    assert read(storage, "a/b") == content
    [listed] = storage.under("a")
    assert (listed.key, listed.size) == ("a/b", size)
    assert abs(listed.modified_at - datetime.now(UTC)) < timedelta(minutes=5)


@pytest.mark.parametrize("offset", [1, 9, 10, 11])
def test_an_object_is_read_from_an_offset(storage, offset):
    storage.put("a/b", BytesIO(b"0123456789"))
    assert read(storage, "a/b", offset) == b"0123456789"[offset:]


def test_a_missing_object_is_told_from_an_outage_and_may_be_deleted(storage):
    storage.put("a/b/c", BytesIO(b"x"))
    with pytest.raises(MissingObject, match="has no a/nothing"):
        read(storage, "a/nothing")
    storage.delete("a/nothing")
    storage.delete_under("nothing")
    assert keys(storage, "nothing") == []


@pytest.mark.parametrize("name", ["模型 1.pt", "a+b%20c?d#e&f", "x.unfinished", " <&>'\" "])
def test_any_safe_path_is_a_key(storage, name):
    storage.put(f"a/{name}", BytesIO(b"x"))
    assert keys(storage, "a") == [f"a/{name}"]
    assert read(storage, f"a/{name}") == b"x"
    storage.delete(f"a/{name}")
    assert keys(storage, "a") == []


@pytest.mark.parametrize("key", ["", "/a", "../a", "a/../../b", "a//b"])
def test_a_key_cannot_leave_the_storage(storage, key):
    for use in (
        lambda: storage.put(key, BytesIO()),
        lambda: read(storage, key),
        lambda: keys(storage, key),
        lambda: storage.delete(key),
        lambda: storage.delete_under(key),
    ):
        with pytest.raises(UnsafePath):
            use()


def test_a_folder_is_not_confused_with_one_whose_name_starts_alike(storage):
    for key in ("a/1", "a/deep/2", "ab/3"):
        storage.put(key, BytesIO(b"x"))
    assert keys(storage, "a") == ["a/1", "a/deep/2"]
    storage.delete_under("a")
    assert (keys(storage, "a"), keys(storage, "ab")) == ([], ["ab/3"])


@pytest.mark.parametrize("size", [10, 20 * MIB])
@pytest.mark.parametrize("error", [OSError("the source failed"), KeyboardInterrupt()], ids=repr)
def test_an_interrupted_put_shows_nothing_and_keeps_the_earlier_object(storage, size, error):
    def fail():
        assert keys(storage, "a") == ["a/b"]
        assert read(storage, "a/b") == b"earlier"
        raise error

    storage.put("a/b", BytesIO(b"earlier"))
    for key in ("a/b", "a/new"):
        with pytest.raises(type(error)) as raised:
            storage.put(key, Source(bytes(size), fail))
        assert raised.value is error
    assert keys(storage, "a") == ["a/b"]
    assert read(storage, "a/b") == b"earlier"


def test_of_many_puts_to_one_key_at_once_one_wins_whole(storage):
    contents = [bytes([n]) * MIB for n in range(6)]
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda content: storage.put("a/b", Source(content)), contents))
    assert read(storage, "a/b") in contents
