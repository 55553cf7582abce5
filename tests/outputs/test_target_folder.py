"""Nothing that a server says, and nothing that a folder already has, leads a file astray."""

import fcntl
import hashlib
import os

import pytest

from pcm import DownloadFailed, OutputFile
from pcm.client.downloading import Downloader
from pcm.client.target_folder import TargetFolder
from tests.support.namespaces import SmallDisk, run_isolated


def listed(path, data, **changes):
    facts = {"size": len(data), "sha256": hashlib.sha256(data).hexdigest(), "executable": False}
    return OutputFile(path=path, **facts | changes)


def download(folder, files, extra=b"", **changes):
    def fetch(paths, offset):
        yield b"".join(files[path] for path in paths)[offset:] + extra

    items = [listed(path, data, **changes) for path, data in files.items()]
    Downloader(TargetFolder(folder), items, fetch).run(lambda *_: None)


@pytest.fixture
def target(tmp_path):
    """A folder, beside which nothing may change."""
    outside = tmp_path / "outside"
    for folder in (outside, tmp_path / "target"):
        folder.mkdir()
    (outside / "precious").write_bytes(b"old")
    yield tmp_path / "target"
    assert sorted(os.listdir(tmp_path)) == ["outside", "target"]  # noqa: PTH208
    assert {x.name: x.read_bytes() for x in outside.iterdir()} == {"precious": b"old"}
    assert not (outside / "precious").stat().st_mode & 0o111


@pytest.mark.parametrize(
    "path", ["../outside/precious", "a/../../outside/new", "OUTSIDE/new", "", "a\0", "a\ud800"]
)
def test_an_unsafe_path_in_the_list_is_refused_before_anything_is_written(target, path):
    path = path.replace("OUTSIDE", str(target.parent / "outside"))

    with pytest.raises(DownloadFailed, match="refusing the file"):
        download(target, {"fine": b"new", path: b"new"})
    assert list(target.iterdir()) == []


@pytest.mark.parametrize("changes", [{"size": -1}, {"sha256": "../x"}])
def test_a_malformed_entry_is_refused(target, changes):
    with pytest.raises(DownloadFailed, match="not valid"):
        download(target, {"a": b"new"}, **changes)


def test_no_more_is_written_than_the_list_says(target):
    download(target, {"a": b"new"}, extra=b"and much more")

    assert (target / "a").read_bytes() == b"new"


def test_a_link_to_a_folder_is_not_followed(target):
    (target / "plots").symlink_to("../outside")

    with pytest.raises(DownloadFailed, match="plots: a link or a file is in the way"):
        download(target, {"plots/deep/precious": b"new"})


@pytest.mark.parametrize("data", [b"new", b"old"])
@pytest.mark.parametrize("make", [os.symlink, os.link, lambda _, path: os.mkfifo(path)])
@pytest.mark.parametrize("name", ["final", "hidden"])
def test_a_link_or_pipe_in_a_files_place_is_replaced(target, name, make, data):
    with TargetFolder(target).writing(listed("a", data), resume=False):
        (hidden,) = target.iterdir()
    make(target.parent / "outside/precious", target / "a" if name == "final" else hidden)

    download(target, {"a": data}, executable=True)

    assert {x.name: x.read_bytes() for x in target.iterdir()} == {"a": data}
    assert not (target / "a").is_symlink()


def test_the_chosen_folder_may_itself_be_a_link(target):
    (target / "real").mkdir()
    (target / "link").symlink_to("real")

    download(target / "link", {"a": b"new"})

    assert (target / "real/a").read_bytes() == b"new"


def test_a_folder_in_a_files_place_is_left_alone(target):
    (target / "a/mine").mkdir(parents=True)

    with pytest.raises(DownloadFailed, match="a folder of that name is in the way"):
        download(target, {"a": b"new"})


def test_a_second_download_does_not_disturb_the_first(target):
    with TargetFolder(target).writing(listed("a", b"new"), resume=False) as first:
        first.append(memoryview(b"new"))
        with pytest.raises(DownloadFailed, match="another download is writing it"):
            download(target, {"a": b"new"})
        assert first.finish()

    assert (target / "a").read_bytes() == b"new"


def fill_the_disk(folder):
    disk, files = SmallDisk(folder / "disk"), {"model": os.urandom(3 * 2**20)}
    (disk.path / "other").write_bytes(bytes(2 * 2**20))

    with pytest.raises(DownloadFailed, match="model: No space left"):
        download(disk.path / "out", files)
    assert not (disk.path / "out/model").exists()

    (disk.path / "other").unlink()
    download(disk.path / "out", files)
    assert {x.name: x.read_bytes() for x in (disk.path / "out").iterdir()} == files


def test_a_full_disk_shows_no_half_file_and_the_download_can_be_resumed(tmp_path):
    run_isolated(fill_the_disk, tmp_path)


def test_a_file_that_another_download_has_just_finished_is_not_emptied(target, monkeypatch):
    real_flock = fcntl.flock

    def finish_the_other_first(*arguments):
        monkeypatch.setattr(fcntl, "flock", real_flock)
        download(target, {"a": b"new"})
        real_flock(*arguments)

    monkeypatch.setattr(fcntl, "flock", finish_the_other_first)

    with pytest.raises(DownloadFailed, match="another download"):
        download(target, {"a": b"new"})
    assert {each.name: each.read_bytes() for each in target.iterdir()} == {"a": b"new"}
