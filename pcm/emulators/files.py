"""Trees of files that an emulated site keeps in memory, and the zip archives made of them."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False


Tree = dict[str, File]
"""Files by their paths, which have `/` between folders."""


def contents(tree: Tree) -> dict[str, bytes]:
    return {path: file.content for path, file in tree.items()}


def write_tree(tree: Tree, folder: Path) -> None:
    """Write the files into a real folder. Raise ValueError if a path would leave it."""
    folder.mkdir(parents=True, exist_ok=True)
    for path, file in tree.items():
        target = folder / path
        if not target.resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{path!r} is outside the folder")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(file.content)
        target.chmod(0o755 if file.executable else 0o644)


def one_level(paths: Iterable[str], prefix: str) -> list[str]:
    """List paths as an object store does: what follows `prefix`, up to and with the next `/`."""
    parts = (path[len(prefix) :].partition("/") for path in paths if path.startswith(prefix))
    return sorted({name + slash for name, slash, _ in parts})


def unzipped(archive: bytes) -> Tree | None:
    """Return the files in a zip archive, or None if it cannot be read.

    A link becomes a plain file whose content is the link's target.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as reader:
            return {
                posixpath.normpath("/" + entry.filename).lstrip("/"): File(
                    reader.read(entry), executable=bool(entry.external_attr >> 16 & 0o100)
                )
                for entry in reader.infolist()
                if not entry.is_dir()
            }
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError):
        return None


def zipped(entries: Mapping[str, bytes]) -> bytes:
    """Return a zip archive. The same entries always give the same bytes."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in entries.items():
            writer.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()
