"""Writes files as a Git commit, in the pack format that a push sends.

dulwich's own writer holds each file in memory, so the files' objects are compressed here.
"""

import hashlib
import stat
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

from dulwich.index import commit_tree
from dulwich.object_format import SHA1
from dulwich.object_store import MemoryObjectStore
from dulwich.objects import Blob, Commit, ObjectID
from dulwich.pack import pack_header_chunks, pack_object_header, write_pack_object

from pcm.domain.transfers.files import File, chunks
from pcm.platforms.streams import Upload
from pcm.storage.archives import mode_of

_AUTHOR = b"PCM <pcm@localhost>"


class Pack:
    """One commit with no parent. The same files always give the same commit."""

    def __init__(self, files: Iterable[File], spool: IO[bytes]) -> None:
        self._spool = spool
        self._blobs: set[ObjectID] = set()
        entries = [(x.path.encode(), self._add_blob(x), stat.S_IFREG | mode_of(x)) for x in files]
        others, commit = MemoryObjectStore(), Commit()
        commit.tree = commit_tree(others, entries)
        commit.author = commit.committer = _AUTHOR
        commit.author_time = commit.commit_time = 0
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = b"Add a job's working folder\n"
        others.add_object(commit)
        ids = list(others)
        for each in (others[id] for id in ids):
            write_pack_object(spool.write, each.type_num, each.as_raw_chunks(), SHA1)
        self._header = b"".join(pack_header_chunks(len(self._blobs) + len(ids)))
        self.commit = commit.id

    def after(self, commands: bytes) -> Upload:
        """Return the body of a push: these commands, and then the pack."""
        objects = Upload.of(self._spool)

        def body() -> Iterator[bytes]:
            checksum = hashlib.sha1(self._header, usedforsecurity=False)
            yield commands + self._header
            for chunk in objects.chunks:
                checksum.update(chunk)
                yield chunk
            yield checksum.digest()

        return Upload(len(commands) + len(self._header) + objects.size + SHA1.oid_length, body())

    def _add_blob(self, file: File) -> ObjectID:
        spool, size = self._spool, file.size or 0
        start, compressor = spool.tell(), zlib.compressobj()
        digest = hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)
        spool.write(pack_object_header(Blob.type_num, None, size, SHA1))
        for chunk in chunks(file.data):
            digest.update(chunk)
            spool.write(compressor.compress(chunk))
        spool.write(compressor.flush())
        id = ObjectID(digest.hexdigest().encode())
        if id in self._blobs:
            # A strict server refuses a pack that has the same object twice.
            spool.seek(start)
            spool.truncate()
        self._blobs.add(id)
        return id
