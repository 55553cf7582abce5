"""Turns files into tar and zip archives and back, trusting nothing that an archive says.

The readers only yield files. They write nothing, so whoever stores the files sets the limits.
"""

import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Literal, Self, cast

from pcm.domain.transfers.files import CHUNK_BYTES, File, Readable, Skipped, chunks, path_problem

_NOT_A_FILE = "is a link or a special file"


class DamagedArchive(ValueError):
    """An archive is cut short, or is not an archive."""


def write_tar(files: Iterable[File], target: IO[bytes]) -> None:
    """Write an uncompressed tar. The target need not be seekable. Each size must be known."""
    # BusyBox reads the size of a file of 8 GiB or more only in GNU's format.
    with tarfile.open(
        fileobj=target, mode="w|", bufsize=CHUNK_BYTES, format=tarfile.GNU_FORMAT, encoding="utf-8"
    ) as archive:
        # Smaller pieces would each be appended to a copy of the stream's buffer.
        archive.copybufsize = CHUNK_BYTES  # type: ignore[attr-defined]
        for file in files:
            entry = tarfile.TarInfo(file.path)
            entry.type = tarfile.DIRTYPE if file.is_folder else tarfile.REGTYPE
            entry.size, entry.mode = file.size or 0, mode_of(file)
            archive.addfile(entry, _FullReads(file.data))


def write_zip(files: Iterable[File], target: IO[bytes]) -> None:
    with zipfile.ZipFile(target, "w") as archive:
        for file in files:
            entry = zipfile.ZipInfo(file.path + "/" * file.is_folder)
            kind = stat.S_IFDIR if file.is_folder else stat.S_IFREG
            entry.external_attr = (kind | mode_of(file)) << 16
            entry.compress_type, entry.file_size = zipfile.ZIP_DEFLATED, file.size or 0
            with archive.open(entry, "w") as member:
                member.writelines(chunks(file.data))


def read_tar(
    source: Readable, mode: Literal["r|", "r|gz"] = "r|", *, concatenated: bool = False
) -> Iterator[File | Skipped]:
    """Yield the files and folders of a tar as it streams by. Raise `DamagedArchive`.

    With `concatenated`, the source may hold several archives in a row.
    """
    stream = cast(IO[bytes], source)
    with (
        _reporting(),
        tarfile.open(
            fileobj=stream, mode=mode, tarinfo=_StrictHeader, ignore_zeros=concatenated
        ) as archive,
    ):
        while entry := archive.next():
            # `tarfile` would otherwise remember every entry, and every global header.
            archive.members.clear()  # type: ignore[attr-defined]
            archive.pax_headers.clear()  # type: ignore[attr-defined]
            if (path := entry.name.removeprefix("./")) == ".":
                continue
            if problem := path_problem(path):
                yield Skipped(path, problem)
            elif entry.isdir():
                yield File(path, size=0, is_folder=True)
            elif entry.isreg():
                data = _Member(cast(IO[bytes], archive.extractfile(entry)))
                yield File(path, data, entry.size, bool(entry.mode & stat.S_IXUSR))
            else:
                yield Skipped(path, _NOT_A_FILE)


def read_zip(source: IO[bytes]) -> Iterator[File | Skipped]:
    """Yield the files of a zip, which must be seekable. Raise `DamagedArchive`."""
    with _reporting(), zipfile.ZipFile(source) as archive:
        for entry in (each for each in archive.infolist() if not each.is_dir()):
            path, mode = entry.filename.removeprefix("./"), entry.external_attr >> 16
            if problem := path_problem(path):
                yield Skipped(path, problem)
            elif stat.S_IFMT(mode) not in (0, stat.S_IFREG):
                yield Skipped(path, _NOT_A_FILE)
            else:
                with archive.open(entry) as data:
                    yield File(path, _Member(data), entry.file_size, bool(mode & stat.S_IXUSR))


def mode_of(file: File) -> int:
    return 0o755 if file.executable or file.is_folder else 0o644


class _StrictHeader(tarfile.TarInfo):
    """`tarfile` takes a missing or garbled header for the end, which would lose files silently."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.EOFHeaderError:  # type: ignore[attr-defined]
            raise
        except tarfile.HeaderError as error:
            raise tarfile.ReadError(str(error)) from None


class _FullReads:
    """`tarfile` takes a short read for the end of a file, and a `Readable` may make one."""

    def __init__(self, data: Readable) -> None:
        self._data = data

    def read(self, size: int = CHUNK_BYTES, /) -> bytes:
        data = self._data.read(size)
        while len(data) < size and (more := self._data.read(size - len(data))):
            data += more
        return data


class _Member:
    def __init__(self, data: IO[bytes]) -> None:
        self._data = data

    def read(self, size: int, /) -> bytes:
        with _reporting():
            return self._data.read(size)


@contextmanager
def _reporting() -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise DamagedArchive(f"the archive is damaged: {error}") from None
