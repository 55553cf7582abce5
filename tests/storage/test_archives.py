import random
import stat
import tarfile
import zipfile
from io import BytesIO

import pytest

from pcm.domain.transfers.files import File, Skipped, chunks
from pcm.storage.archives import DamagedArchive, read_tar, read_zip, write_tar, write_zip

WEIGHTS = random.Random(0).randbytes(3 * 2**20)
UNSAFE = ["../up", "/absolute", "a/../../up", "back\\slash", "line\nbreak", "x" * 256]
each_format = pytest.mark.parametrize(
    ("write", "read"), [(write_tar, read_tar), (write_zip, read_zip)], ids=["tar", "zip"]
)


def archive_of(write):
    files = [
        File("模型/weights.pt", BytesIO(WEIGHTS), len(WEIGHTS)),
        File("run.sh", BytesIO(b"true"), 4, executable=True),
        File("nothing", size=0),
    ]
    write(files, target := BytesIO())
    return target.getvalue()


def contents(entries):
    return {
        x.path: x.why if isinstance(x, Skipped) else (b"".join(chunks(x.data)), x.executable)
        for x in entries
    }


@each_format
def test_files_come_back_with_their_run_bits(write, read):
    assert contents(read(BytesIO(archive_of(write)))) == {
        "模型/weights.pt": (WEIGHTS, False),
        "run.sh": (b"true", True),
        "nothing": (b"", False),
    }


def test_a_tar_keeps_an_empty_folder():
    write_tar([File("empty", is_folder=True)], target := BytesIO())

    assert [(x.path, x.is_folder) for x in read_tar(BytesIO(target.getvalue()))] == [
        ("empty", True)
    ]


@each_format
@pytest.mark.parametrize("length", [0, 100, 2**20])
def test_an_archive_that_is_cut_short_is_damaged(write, read, length):
    with pytest.raises(DamagedArchive):
        contents(read(BytesIO(archive_of(write)[:length])))


@pytest.mark.parametrize("into_the_header", [0, 100])
def test_a_tar_that_is_cut_between_two_files_is_damaged(into_the_header):
    whole = archive_of(write_tar)

    with pytest.raises(DamagedArchive):
        contents(read_tar(BytesIO(whole[: whole.index(b"run.sh") + into_the_header])))


def test_a_tar_is_whole_even_if_its_files_arrive_in_small_pieces():
    class Trickle(BytesIO):
        def read(self, size):
            return super().read(min(size, 1000))

    write_tar([File("weights", Trickle(WEIGHTS), len(WEIGHTS))], target := BytesIO())

    assert contents(read_tar(BytesIO(target.getvalue()))) == {"weights": (WEIGHTS, False)}


def test_the_size_of_a_huge_file_is_in_its_own_header_where_busybox_looks_for_it():
    huge = File("huge", BytesIO(WEIGHTS), 9 * 2**30)
    with pytest.raises(OSError, match="unexpected end of data"):
        write_tar([huge], target := BytesIO())

    header = tarfile.TarInfo.frombuf(target.getvalue()[:512], "utf-8", "strict")
    assert (header.name, header.size) == ("huge", huge.size)


def test_a_zip_with_a_changed_byte_is_damaged():
    changed = bytearray(archive_of(write_zip))
    changed[2**20] ^= 1

    with pytest.raises(DamagedArchive):
        contents(read_zip(BytesIO(changed)))


def test_a_tars_links_special_files_and_unsafe_paths_are_skipped():
    kinds = {"soft": tarfile.SYMTYPE, "hard": tarfile.LNKTYPE, "pipe": tarfile.FIFOTYPE}
    with tarfile.open(fileobj=(target := BytesIO()), mode="w") as archive:
        for name in [*UNSAFE, *kinds, "./fine"]:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kinds.get(name, tarfile.REGTYPE), "fine"
            archive.addfile(entry)

    entries = list(read_tar(BytesIO(target.getvalue())))

    assert [each.path for each in entries if isinstance(each, Skipped)] == [*UNSAFE, *kinds]
    assert [each.path for each in entries if isinstance(each, File)] == ["fine"]


def test_a_zips_links_and_unsafe_paths_are_skipped():
    with zipfile.ZipFile(target := BytesIO(), "w") as archive:
        for name in [*UNSAFE, "soft", "fine"]:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK if name == "soft" else stat.S_IFREG) << 16
            archive.writestr(entry, "fine")

    entries = list(read_zip(target))

    assert [each.path for each in entries if isinstance(each, Skipped)] == [*UNSAFE, "soft"]
    assert [each.path for each in entries if isinstance(each, File)] == ["fine"]
