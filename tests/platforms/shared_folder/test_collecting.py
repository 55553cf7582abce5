import os
import socket
import stat
import threading
from pathlib import Path

import pytest

from pcm.platforms import PlatformError, Rejected
from pcm.platforms.shared_folder import collecting, descriptors, glances
from tests.support.folder_contents import contents
from tests.support.shared_folders import JOBS, WORKER, Share, acting_as, needs_root
from tests.support.waiting import eventually


@pytest.fixture
def output(share):
    share.output.mkdir(parents=True)
    return share.output


def test_links_and_special_files_are_named_and_left_out(share, output, outside):
    (output / "to file").symlink_to(outside / "token")
    (output / "to folder").symlink_to(outside)
    os.mkfifo(output / "pipe")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(output / "socket"))
    (output / "empty").mkdir()
    (output / "run").touch(0o700)

    assert share.collect() == {
        "empty/": "",
        "run*": "",
        **dict.fromkeys(("to file", "to folder"), ("skipped", "is a link")),
        **dict.fromkeys(("pipe", "socket"), ("skipped", "is not a plain file")),
    }


def test_names_that_could_not_be_written_elsewhere_are_left_out(share, output):
    for name in (b"latin\xe9", b"two\nlines"):
        (output / os.fsdecode(name)).touch()
    output.joinpath(*["d"] * 70).mkdir(parents=True)

    assert [why for _, why in share.collect().values()] == [
        "is more than 64 folders deep",
        "has a name that is not UTF-8",
        "has a backslash or a control character in its name",
    ]


@pytest.mark.parametrize("level", [0, 1])
def test_a_link_in_place_of_the_jobs_folder_is_refused(share, folder, level):
    (folder / "other/output/output").mkdir(parents=True)
    share.output.parents[level].mkdir(exist_ok=True)
    (share.output, share.output.parent)[level].symlink_to(folder / "other/output")

    assert not share.shared.has_outputs(share.launch.name)
    with pytest.raises(Rejected, match="replaced by a link"):
        share.collect()


def test_a_folder_that_is_swapped_for_a_link_during_the_walk_is_not_left(share, output, outside):
    (output / "sub").mkdir()
    for name in ("a", "token"):
        (output / "sub" / name).write_text("mine")
    entries = share.entries()
    next(entries)

    (output / "sub").rename(output / "moved")
    (output / "sub").symlink_to(outside)

    assert contents(entries) == {"sub/token": "mine"}


@pytest.mark.parametrize("swap", ["link", "pipe"])
def test_a_file_that_is_swapped_after_the_last_look_is_not_read(
    share, output, outside, monkeypatch, swap
):
    (file := output / "model").touch()
    look = descriptors.entry_status

    def look_and_swap(folder, name):
        found = look(folder, name)
        file.unlink()
        file.symlink_to(outside / "token") if swap == "link" else os.mkfifo(file)
        return found

    monkeypatch.setattr(descriptors, "entry_status", look_and_swap)

    assert share.collect() == {"model": ("skipped", "is not a plain file")}


def test_a_file_that_changes_while_it_is_read_fails_the_try(share, output):
    (output / "model").write_text("half")
    entries = share.entries()
    next(entries).data.read(2)
    (output / "model").write_text("another")

    with pytest.raises(PlatformError, match="changed while it was being read"):
        next(entries)


def test_an_empty_mount_point_is_not_taken_for_a_job_that_wrote_nothing(share):
    with pytest.raises(PlatformError, match="may not be mounted") as caught:
        share.collect()

    assert caught.type is PlatformError


def test_a_walk_is_bounded(share, output, monkeypatch):
    monkeypatch.setattr(collecting, "MAX_ENTRIES", 3)
    (output / "a/b/c/d").mkdir(parents=True)

    with pytest.raises(Rejected, match="more than 3 entries"):
        share.collect()


@needs_root
def test_another_accounts_files_are_handed_over_only_if_anybody_may_read_them(folder, outside):
    share = Share(folder, account=JOBS)
    (output := share.output).mkdir(parents=True)
    os.link(outside / "token", output / "linked")
    os.mknod(output / "device", stat.S_IFCHR | 0o666, Path(os.devnull).stat().st_rdev)
    (output / "closed").mkdir(0o700)
    for name, mode in [("private", 0o600), ("public", 0o644), ("closed/a", 0o644), ("own", 0o600)]:
        (output / name).touch(mode)
    os.chown(output / "own", JOBS, -1)
    os.link(output / "own", output / "own again")

    assert share.collect() == {
        **dict.fromkeys(("public", "own", "own again"), ""),
        **dict.fromkeys(("private", "closed"), ("skipped", "belongs to another account")),
        "linked": ("skipped", "is a hard link, and may be another account's file"),
        "device": ("skipped", "is not a plain file"),
    }
    output.chmod(0o700)
    with pytest.raises(Rejected, match="belongs to another account"):
        share.collect()


@needs_root
def test_a_file_that_the_worker_may_not_read_is_named(folder):
    share = Share(folder, account=JOBS)
    os.chown(share.root, JOBS, -1)
    with acting_as(JOBS):
        share.output.mkdir(parents=True)
        (share.output / "model").touch(0o600)

    with acting_as(WORKER):
        assert share.collect() == {"model": ("skipped", "cannot be read by the worker")}


def test_a_mount_that_hangs_costs_one_thread_and_no_answer(monkeypatch):
    monkeypatch.setattr(glances, "_PATIENCE_SECONDS", 0)
    glance, mount, looks = glances.Glances(), threading.Event(), []

    def look():
        looks.append(threading.current_thread())
        return mount.wait()

    assert [glance(look) for _ in range(3)] == [False] * 3
    monkeypatch.setattr(glances, "_PATIENCE_SECONDS", 60)
    assert not glance(look)
    mount.set()
    eventually(lambda: glance(look))
    assert len(looks) == 2
