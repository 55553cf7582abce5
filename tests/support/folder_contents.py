"""Folders as dictionaries, to give to `Adapter.stage` and to compare with what `collect` yields.

A key is a path. It ends in `*` for a file that can be run, and in `/` for an empty folder.
"""

from io import BytesIO

from pcm.domain.transfers.files import chunks
from pcm.platforms import File, Skipped


def files(texts):
    def entries():
        for key, text in texts.items():
            data = text.encode()
            executable, is_folder = key.endswith("*"), key.endswith("/")
            yield File(key.rstrip("*/"), BytesIO(data), len(data), executable, is_folder)

    return entries


def contents(entries):
    found = {}
    for entry in entries:
        if isinstance(entry, Skipped):
            found[entry.path] = ("skipped", entry.why)
        else:
            key = entry.path + "*" * entry.executable + "/" * entry.is_folder
            found[key] = b"".join(chunks(entry.data)).decode()
    return found
