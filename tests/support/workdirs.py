"""Folders and archives for the tests of snapshots."""

import io
import tarfile

from pcm.domain.transfers.files import chunks
from pcm.services.transfers import snapshots


def make_folder(root, files):
    """Create files from a map of paths to text or bytes. None stands for an empty folder."""
    root.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        path = root / name
        (path if content is None else path.parent).mkdir(parents=True, exist_ok=True)
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def contents_of(files):
    """Return a snapshot's entries in the form that `make_folder` takes, with bytes."""
    return {x.path: None if x.is_folder else b"".join(chunks(x.data)) for x in files}


def stored_files(rig, user, digest):
    return contents_of(snapshots.files_of(rig.context, user, digest)())


def stored_archives(rig):
    return list(rig.context.storage.under("snapshots"))


def archive_of(*entries, **options):
    """Return a tar.gz. Each entry is a name, its bytes, and perhaps a map of header fields."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", **options) as archive:
        for name, data, *fields in entries:
            header = tarfile.TarInfo(name)
            header.size = len(data)
            for field, value in (fields[0] if fields else {}).items():
                setattr(header, field, value)
            archive.addfile(header, io.BytesIO(data))
    return buffer.getvalue()
