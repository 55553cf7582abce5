"""The cases that a real job cannot set up. `local` and Slurm have tests with real ones."""

import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from pcm.platforms import Rejected
from pcm.platforms.local import output_marks
from pcm.platforms.shared_folder import marks
from pcm.platforms.shared_folder.names import FolderNames
from tests.support.namespaces import SmallDisk, run_isolated
from tests.support.shared_folders import JOBS, Share, needs_root
from tests.support.waiting import eventually


@pytest.fixture
def results(folder):
    (folder / "results").mkdir()
    return folder / "results"


def run(share, output, *names):
    job = share.begin(output)
    for name in names:
        (output / name).touch()
    job.end()


def let_the_clock_tick(folder):
    before = folder.stat().st_ctime_ns
    eventually(lambda: folder.touch() or folder.stat().st_ctime_ns > before + 10**7)


@needs_root
def test_not_even_the_name_of_another_accounts_file_is_given(folder, results):
    share = Share(folder, account=JOBS)
    job = share.begin(results)
    for name in ("roots", "jobs"):
        (results / name).touch()
    (results / "link").symlink_to("jobs")
    os.chown(results / "jobs", JOBS, -1)
    job.end()

    assert share.collect() == {"jobs": ""}


def test_an_old_file_is_not_the_jobs_whatever_its_modification_time_says(share, results):
    (results / "old").touch()
    os.utime(results / "old", (2**33, 2**33))
    let_the_clock_tick(results)
    run(share, results, "new")

    assert share.collect() == {"new": ""}


def test_the_clock_of_the_outputs_own_file_system_decides(share, results):
    run(share, results, "early")
    # This is the mark of a file system whose clock is an hour ahead.
    (start,) = share.root.rglob("*.start")
    os.utime(start, (0, start.stat().st_mtime + 3600))

    assert share.collect() == {}


@pytest.mark.parametrize(("beat", "is_refused"), [(marks.BEAT_SECONDS, True), (0, False)])
def test_a_job_that_was_killed_holds_its_folder_for_two_beats(
    folder, share, results, monkeypatch, beat, is_refused
):
    assert output_marks.BEAT_SECONDS == marks.BEAT_SECONDS
    monkeypatch.setattr(marks, "BEAT_SECONDS", beat)
    Share(folder, "killed").begin(results).beat()
    let_the_clock_tick(results)
    run(share, results, "model")

    if is_refused:
        with pytest.raises(Rejected, match="another job used that folder"):
            share.collect()
    else:
        assert share.collect() == {"model": ""}


def test_replicas_of_one_job_may_share_a_folder(folder, share, results):
    other = Share(folder)
    other.launch = replace(other.launch, name=f"{share.launch.name}2", replica=1)
    other.begin(results).beat()
    run(share, results, "model")

    assert share.collect() == {"model": ""}


def test_another_job_cannot_spoil_an_output_in_the_jobs_own_workdir(folder, share):
    Share(folder, "other").begin(folder).beat()
    share.stage(workdir={})
    run(share, share.workdir, "model")

    assert share.collect() == {"model": ""}


@pytest.mark.parametrize("output", [".", "storage", "storage/objects", "alias"])
def test_the_workers_own_folders_are_refused_under_any_name(folder, output):
    (folder / "srv/storage/objects").mkdir(parents=True)
    (folder / "srv/alias").symlink_to("storage")
    (folder / "configured").symlink_to(folder / "srv/storage")
    share = Share(folder, private=(folder / "configured",))
    run(share, folder / "srv" / output, "new")

    with pytest.raises(Rejected, match="where PCM keeps its own files"):
        share.collect()


@pytest.mark.parametrize(
    ("name", "is_refused"),
    [("pcm" + "a" * 22, True), ("pcmjob2-0.checkpoint", True), ("pcm-results", False)],
)
def test_only_the_folders_that_pcm_names_in_the_root_are_other_jobs(share, name, is_refused):
    (output := share.root / name / "output").mkdir(parents=True)
    run(share, output, "model")

    if is_refused:
        with pytest.raises(Rejected, match="other jobs' files"):
            share.collect()
    else:
        assert share.collect() == {"model": ""}


def test_a_folder_that_becomes_a_link_after_the_start_is_refused(share, results, outside):
    run(share, results)
    results.rmdir()
    results.symlink_to(outside)

    with pytest.raises(Rejected, match="replaced by a link"):
        share.collect()


@pytest.mark.parametrize(("name", "at_once"), [("model", False), ("metrics.json", True)])
def test_the_folder_is_copied_unasked_only_for_its_metrics(share, results, name, at_once):
    run(share, results, name)

    assert share.shared.has_outputs(share.launch.name) is at_once
    assert share.collect() == {name: ""}


@pytest.mark.parametrize("record", ["{results}/../outside", "outside", "/a\0b", None])
def test_a_forged_record_of_the_path_is_ignored(share, results, record):
    run(share, results, "metrics.json")
    (file := share.output.with_name("output-path")).unlink()
    file.write_text(record.format(results=results)) if record else os.mkfifo(file)

    assert not share.shared.has_outputs(share.launch.name)
    with pytest.raises(Rejected, match="left no record"):
        share.collect()


def test_with_the_root_at_another_path_only_listed_mounts_are_the_clusters(share, folder, results):
    run(share, results, "model")
    share.shared = replace(share.shared, names=FolderNames("/on/the/cluster", "pcm"))
    with pytest.raises(Rejected, match="is not mounted on the worker"):
        share.collect()

    (folder / "mount").mkdir()
    results.rename(folder / "mount/results")
    share.shared = replace(share.shared, mounts={str(folder): folder / "mount"})
    assert share.collect() == {"model": ""}


def collect_from_another_file_system(folder):
    results, share = SmallDisk(folder / "results").path, Share(folder)
    (results / "mounted").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", results / "mounted"], check=True)
    run(share, results, "model", "mounted/file")
    with pytest.raises(Rejected, match="is not mounted on the worker"):
        share.collect()

    share.shared = replace(share.shared, mounts={str(results): Path(results)})
    assert [path for path, text in share.collect().items() if text == ""] == ["model"]


def test_a_folder_on_another_file_system_may_be_the_workers_own_unless_it_is_listed(tmp_path):
    run_isolated(collect_from_another_file_system, tmp_path)
