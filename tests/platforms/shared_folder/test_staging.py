import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pcm.platforms import File, Folder, PlatformError, Rejected
from tests.support.folder_contents import files
from tests.support.namespaces import SmallDisk, run_isolated
from tests.support.shared_folders import GROUP, JOBS, WORKER, Share, acting_as, needs_root, tree


class Crash(BaseException):
    pass


def test_run_bits_and_empty_folders_are_kept_whatever_the_umask(share):
    before = os.umask(0o777)
    try:
        share.stage(workdir={"bin/run*": "", "bin/deep/data": "", "empty/": "", "top": ""})
    finally:
        os.umask(before)

    modes = {path: (share.workdir / path).stat().st_mode & 0o777 for path in tree(share.workdir)}
    assert modes == dict.fromkeys(("bin", "bin/run", "bin/deep", "empty"), 0o755) | dict.fromkeys(
        ("bin/deep/data", "top"), 0o644
    )


def test_nothing_shows_until_all_is_written_and_an_error_from_storage_passes(share):
    def failing():
        yield File("first")
        assert not share.workdir.exists()
        raise OSError(errno.EIO, "storage failed")

    with pytest.raises(OSError, match="storage failed"):
        share.stage(workdir={"a": "1"}, checkpoint=failing)

    assert tree(share.run) == {}


def test_a_repeat_reads_nothing_and_leaves_the_running_jobs_files_alone(share):
    share.stage(workdir={"a": "sent"})
    (share.workdir / "a").write_text("edited")

    share.stage(workdir=lambda: pytest.fail("the files were read again"))

    assert tree(share.workdir) == {"a": "edited"}


def test_a_call_that_is_overtaken_halfway_changes_nothing(share):
    def slow():
        yield File("a")
        share.stage(workdir={"a": "fast", "b": "fast"})
        (share.workdir / "b").unlink()
        yield File("b")

    share.stage(workdir=slow)

    assert tree(share.workdir) == {"a": "fast"}
    assert [each.name for each in share.run.iterdir()] == ["files"]


def test_many_calls_at_once_all_succeed(share):
    texts, together = {f"{n % 7}/{n}": str(n) for n in range(100)}, threading.Barrier(8)

    def stage(_):
        together.wait()
        share.stage(workdir=texts, checkpoint=texts)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(stage, range(8)))

    assert share.collect(Folder.CHECKPOINT) == texts


@pytest.mark.parametrize("old", [None, [], ["stale"]], ids=["none", "empty", "stale"])
@pytest.mark.parametrize("crashes", [True, False], ids=["crash", "pause"])
@pytest.mark.parametrize("step", range(4))
def test_a_checkpoint_survives_a_crash_or_a_pause_before_any_rename(
    share, monkeypatch, old, crashes, step
):
    if old is not None:
        share.checkpoint.mkdir()
        for name in old:
            (share.checkpoint / name).touch()
    real_rename, steps = os.rename, iter(range(4))

    def another_worker_starts_the_job():
        share.stage(checkpoint={"epoch": "7"})
        (share.checkpoint / "progress").touch()

    def rename(*names, **folders):
        if next(steps) == step:
            monkeypatch.undo()
            if crashes:
                raise Crash
            another_worker_starts_the_job()
        real_rename(*names, **folders)

    monkeypatch.setattr(os, "rename", rename)
    try:
        share.stage(checkpoint={"epoch": "7"})
    except Crash:
        another_worker_starts_the_job()

    assert tree(share.checkpoint) == {"epoch": "7", "progress": ""}


@pytest.mark.parametrize("paths", [("a", "a"), ("a", "a/b"), ("a/b", "a")])
def test_entries_that_collide_are_rejected(share, paths):
    with pytest.raises(Rejected, match="two entries"):
        share.stage(workdir=lambda: map(File, paths))


def test_a_link_in_place_of_the_runs_folder_is_not_followed(share, outside):
    share.run.symlink_to(outside)

    with pytest.raises(PlatformError, match="cannot write"):
        share.stage(workdir={"token": "mine"})
    share.discard()

    assert not share.run.is_symlink()


def test_a_link_in_place_of_the_checkpoint_is_replaced(share, outside):
    share.checkpoint.symlink_to(outside)

    share.stage(checkpoint={"token": "mine"})
    share.discard()

    assert tree(share.root) == {
        share.checkpoint.name: None,
        f"{share.checkpoint.name}/token": "mine",
    }


@pytest.mark.parametrize(("link", "target"), [("sub", "."), ("token", "token")])
def test_a_link_that_is_planted_during_the_writing_is_not_followed(share, outside, link, target):
    def planting():
        (draft,) = share.run.iterdir()
        (draft / "workdir" / link).symlink_to(outside / target)
        yield from files({"sub/token": "mine", "token": "mine"})()

    with pytest.raises(PlatformError):
        share.stage(workdir=planting)


def stage_on_a_full_disk(folder):
    SmallDisk(folder / "jobs")
    share = Share(folder)
    for too_much in ({"big": "x" * 5 * 2**20}, dict.fromkeys(map(str, range(300)), "")):
        with pytest.raises(PlatformError, match="No space left"):
            share.stage(workdir=too_much)
        assert tree(share.run) == {}
    share.stage(workdir={"fits": "x" * 3 * 2**20})


def test_a_full_disk_leaves_nothing_and_gets_its_room_back(tmp_path):
    run_isolated(stage_on_a_full_disk, tmp_path)


@needs_root
@pytest.mark.parametrize(
    ("worker", "mode"), [(0, 0o700), (JOBS, 0o700), (WORKER, 0o770), (WORKER, 0o777)]
)
def test_the_jobs_account_can_change_what_any_worker_staged(folder, worker, mode):
    share, groups = Share(folder, account=JOBS), [GROUP] if mode == 0o770 else []
    os.chown(share.root, JOBS, GROUP)
    share.root.chmod(mode)
    with acting_as(JOBS):
        share.checkpoint.mkdir()

    with acting_as(worker, *groups):
        share.stage(workdir={"src/a": "sent"}, checkpoint={"epoch": "1"})
    with acting_as(JOBS, *groups):
        for path in (
            share.workdir / "src/a",
            share.workdir / "src/new",
            share.checkpoint / "epoch",
        ):
            path.write_text("2")
    with acting_as(worker, *groups):
        assert share.collect(Folder.CHECKPOINT) == {"epoch": "2"}
        share.discard()

    assert list(share.root.iterdir()) == [share.checkpoint]


@needs_root
def test_other_users_of_the_cluster_cannot_read_what_was_staged(folder):
    share = Share(folder, account=JOBS)
    share.stage(workdir={"a": "sent"})

    with acting_as(WORKER), pytest.raises(PermissionError):
        (share.workdir / "a").read_text()


def test_discarding_follows_no_link_and_is_stopped_by_no_depth(share, outside):
    share.stage(workdir={})
    (share.workdir / "link").symlink_to(outside)
    os.mkfifo(share.workdir / "pipe")
    level = os.open(share.workdir, os.O_RDONLY)
    for _ in range(1500):
        os.mkdir("d", dir_fd=level)
        outer, level = level, os.open("d", os.O_RDONLY, dir_fd=level)
        os.close(outer)
    os.close(level)

    share.discard()

    assert tree(share.root) == {}


@needs_root
def test_a_worker_that_is_not_root_discards_read_only_folders(folder):
    share = Share(folder, account=JOBS)
    os.chown(share.root, JOBS, -1)
    with acting_as(JOBS):
        share.stage(workdir={"cache/module": ""})
        (share.workdir / "cache").chmod(0o500)
        share.discard()

    assert tree(share.root) == {}
