"""Storage in a bucket of any S3-compatible service.

Adapters use it too, for a site's own object store. Importing it does not import boto3.
"""

import mmap
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from io import BytesIO
from itertools import islice
from typing import Any

from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.files import CHUNK_BYTES, Readable, check_path
from pcm.storage.contract import MissingObject, Storage, StoredObject
from pcm.storage.s3_client import Endpoint, KeysRejected, S3Keys, connect, reporting

__all__ = ["Endpoint", "KeysRejected", "S3Keys", "S3Storage"]

# S3 allows 10,000 parts, and an object's size is not known in advance. Small parts save memory,
# so only the last 2,000 are large. That allows an object of 187 GiB.
_PART_BYTES = 8 * 2**20
_SMALL_PARTS = 8_000
_LARGE_PART_BYTES = 64 * 2**20
_MAX_PARTS = 10_000
_PARTS_AT_ONCE = 2
_DELETES_AT_ONCE = 8

_Part = bytes | mmap.mmap


class S3Storage(Storage):
    """The objects of `bucket` whose keys start with `prefix` and a slash, or all if it is empty.

    `keys` is called before each operation, so that keys can be changed without a restart. An error
    from it is raised unchanged. No other source of credentials is ever tried. If the service
    refuses the keys, the error is `KeysRejected`.
    """

    def __init__(
        self, bucket: str, prefix: str = "", *, endpoint: Endpoint, keys: Callable[[], S3Keys]
    ) -> None:
        self._bucket, self._endpoint, self._keys = bucket, endpoint, keys
        self._prefix = check_path(prefix) + "/" if prefix else ""
        self._connecting = threading.Lock()
        self._connected: tuple[tuple[int, S3Keys], Any] | None = None

    def __str__(self) -> str:
        return f"s3://{self._bucket}/{self._prefix}".rstrip("/")

    def put(self, key: str, data: Readable) -> None:
        name = self._name(key)
        first = _read_part(data, _PART_BYTES)
        if len(first) < _PART_BYTES:
            self._call("put_object", Key=name, Body=first)
            return
        parts = _parts(first, data)
        del first
        upload = {"Key": name}
        upload["UploadId"] = self._call("create_multipart_upload", Key=name)["UploadId"]
        try:
            sent = self._send_parts(upload, parts)
            self._call("complete_multipart_upload", **upload, MultipartUpload={"Parts": sent})
        except BaseException:
            # If this fails too, `delete_under` aborts the upload later.
            with suppress(Exception):
                self._call("abort_multipart_upload", **upload)
            raise

    @contextmanager
    def open(self, key: str, offset: int = 0) -> Iterator[Readable]:
        wanted = {"Range": f"bytes={offset}-"} if offset else {}
        reply = self._call(
            "get_object", ("NoSuchKey", "InvalidRange"), Key=self._name(key), **wanted
        )
        if reply == "NoSuchKey":
            raise MissingObject.named(self, key)
        if reply == "InvalidRange":
            yield BytesIO()
            return
        with closing(reply["Body"]) as body:
            if offset and not reply.get("ContentRange", "").startswith(f"bytes {offset}-"):
                raise StorageUnavailable(f"the storage {self} cannot send a part of an object")
            yield _Reader(str(self), body)

    def under(self, folder: str) -> Iterator[StoredObject]:
        for page in self._pages("list_objects_v2", folder):
            for each in page.get("Contents", ()):
                # Some tools make an empty object whose name ends in a slash, to stand for a folder.
                if not each["Key"].endswith("/"):
                    key = each["Key"].removeprefix(self._prefix)
                    yield StoredObject(key, each["Size"], each["LastModified"])

    def delete(self, key: str) -> None:
        self._call("delete_object", ("NoSuchKey",), Key=self._name(key))

    def delete_under(self, folder: str) -> None:
        # Services disagree on the checksum that a bulk delete needs, so each object gets a request.
        keys = (each.key for each in self.under(folder))
        with ThreadPoolExecutor(_DELETES_AT_ONCE, "s3-delete") as threads:
            while batch := list(islice(keys, 10 * _DELETES_AT_ONCE)):
                list(threads.map(self.delete, batch))
        for page in self._pages("list_multipart_uploads", folder):
            for each in page.get("Uploads", ()):
                upload = {"Key": each["Key"], "UploadId": each["UploadId"]}
                self._call("abort_multipart_upload", ("NoSuchUpload",), **upload)

    def make_folder(self, folder: str) -> None:
        """Store the empty object that stands for a folder, for services that look for one."""
        self._call("put_object", Key=self._name(folder) + "/", Body=b"")

    def close(self) -> None:
        with self._connecting:
            if self._connected:
                self._connected[1].close()
            self._connected = None

    def _send_parts(self, upload: dict[str, str], parts: Iterator[_Part]) -> list[dict[str, Any]]:
        """Send a few parts at a time, while this thread reads the next one."""

        def send(number: int, body: _Part) -> dict[str, Any]:
            reply = self._call("upload_part", **upload, PartNumber=number, Body=body)
            return {"PartNumber": number, "ETag": reply["ETag"]}

        sent = []
        under_way: deque[Future[dict[str, Any]]] = deque()
        with ThreadPoolExecutor(_PARTS_AT_ONCE, "s3-upload") as threads:
            for number, body in enumerate(parts, 1):
                while len(under_way) >= (_PARTS_AT_ONCE if number <= _SMALL_PARTS else 1):
                    sent.append(under_way.popleft().result())
                under_way.append(threads.submit(send, number, body))
            return sent + [each.result() for each in under_way]

    def _name(self, key: str) -> str:
        return self._prefix + check_path(key)

    def _call(self, operation: str, expected: tuple[str, ...] = (), /, **arguments: object) -> Any:
        """Return the reply to a request, or the code of its error if that is in `expected`."""
        client = self._client()
        with reporting(str(self)):
            try:
                return getattr(client, operation)(Bucket=self._bucket, **arguments)
            except client.exceptions.ClientError as error:
                if (code := error.response.get("Error", {}).get("Code")) in expected:
                    return code
                raise

    def _pages(self, operation: str, folder: str) -> Iterator[dict[str, Any]]:
        paginator = self._client().get_paginator(operation)
        prefix = self._name(folder) + "/"
        with reporting(str(self)):
            yield from paginator.paginate(Bucket=self._bucket, Prefix=prefix)

    def _client(self) -> Any:
        """Return the shared client. A forked process needs its own, to share no connection."""
        user = (os.getpid(), self._keys())
        with self._connecting, reporting(str(self)):
            if self._connected is None or self._connected[0] != user:
                self._connected = (user, connect(self._endpoint, user[1]))
            return self._connected[1]


class _Reader:
    def __init__(self, storage: str, body: Readable) -> None:
        self._storage, self._body = storage, body

    def read(self, size: int, /) -> bytes:
        with reporting(self._storage):
            return self._body.read(size)


def _parts(part: _Part, rest: Readable) -> Iterator[_Part]:
    for number in range(1, _MAX_PARTS + 1):
        yield part
        part = _read_part(rest, _PART_BYTES if number < _SMALL_PARTS else _LARGE_PART_BYTES)
        if not part:
            return
    raise StorageUnavailable("S3 storage cannot keep a file of more than 187 GiB")


def _read_part(data: Readable, size: int) -> _Part:
    """Return `size` bytes, or fewer only if the data ends."""
    # Unlike the heap, a mapping is given back to the system as soon as the part has been sent.
    part = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    while (left := size - part.tell()) and (piece := data.read(min(left, CHUNK_BYTES))):
        part.write(piece)
    if left:
        return part[: part.tell()]
    part.seek(0)
    return part
