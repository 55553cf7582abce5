import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from pcm.emulators.c2net import UNKNOWN_JOB
from pcm.emulators.faults import Garbage
from pcm.platforms import Asset, AttemptState, Kind, Load, NoSuchJob, PlatformError, Work
from tests.support.waiting import eventually

UNKNOWN_ERROR = Garbage(b'{"errorCode":7777,"errorMsg":"busy"}')


def answer(rig, operation, **reply):
    rig.faults.inject(Garbage(json.dumps(reply).encode()), on=operation, times=None)


def test_statuses_cost_one_call_for_twenty_jobs(rig):
    jobs = [rig.plant("running") for _ in range(41)]
    assert len(rig.adapter.statuses(jobs)) == 41
    assert (rig.emulator.calls["list"], rig.emulator.calls["get"]) == (3, 0)


def test_an_error_of_unknown_meaning_does_not_lose_a_listed_job(rig):
    job = rig.running()
    rig.faults.inject(UNKNOWN_ERROR, on="get", times=None)
    assert rig.adapter.status(job).state == AttemptState.RUNNING
    rig.faults.inject(UNKNOWN_ERROR, on="list", times=None)
    with pytest.raises(PlatformError) as caught:
        rig.adapter.status(job)
    assert caught.type is not NoSuchJob


def test_with_codes_for_an_unknown_job_no_other_code_means_it(connect):
    rig = connect(unknown_job_codes=[UNKNOWN_JOB])
    job = rig.running()
    rig.emulator.forget(job.id)
    with pytest.raises(NoSuchJob):
        rig.adapter.status(job)
    rig.faults.inject(UNKNOWN_ERROR, on="get")
    with pytest.raises(PlatformError, match="7777") as caught:
        rig.adapter.status(job)
    assert caught.type is not NoSuchJob


def test_a_failed_job_says_why(rig):
    job = rig.running()
    rig.emulator.finish(job.id, "failed", message="out of memory")
    assert "out of memory" in rig.poll([job])[job.id].message


def test_a_job_whose_image_cannot_be_pulled_says_so(rig):
    rig.emulator.unpullable.add("no/such:image")
    job = rig.create(rig.launch(Work(image="no/such:image", command="true")))
    eventually(lambda: "ErrImagePull" in (rig.poll([job])[job.id].message or ""))


def test_a_refused_stop_of_a_running_job_is_an_error(rig):
    job = rig.running()
    rig.emulator.saving_image.add(job.id)
    with pytest.raises(PlatformError, match="5009"):
        rig.adapter.stop(job)


@pytest.mark.parametrize("read", [10, 4096, 5000])
def test_an_expired_token_is_not_taken_for_the_log(rig, read):
    job = rig.running()
    rig.emulator.write_log(job.id, b"x" * read + b"the rest")
    rig.emulator.expire_tokens()
    assert rig.adapter.logs(job, str(read)).data == b"the rest"


def test_the_log_of_several_nodes_is_the_first_nodes(rig):
    job = replace(rig.create(rig.launch(Work(image="img1", command="true", nodes=2))), nodes=2)
    rig.stage.start(job)
    rig.emulator.write_log(job.id, b"rank 0\n")
    assert rig.adapter.logs(job, None).data == b"rank 0\n"


def test_a_notebooks_tokens_are_kept_out_of_its_address(rig):
    job = rig.create(rig.launch(Work(kind=Kind.NOTEBOOK, image="img1")))
    task = {"url": "https://u:p@nb.example.test/c3?token=a", "token": "a&b", "ptoken": "p"}
    answer(rig, "get", otJob={"id": job.id, "name": job.name, "tasks": [task]})
    assert rig.adapter.endpoint(job) == "https://nb.example.test/c3"
    assert rig.adapter.notebook_token(job) == "token=a%26b&ptoken=p"


def test_a_notebooks_tokens_are_kept_out_of_why_it_failed(rig):
    job = rig.create(rig.launch(Work(kind=Kind.NOTEBOOK, image="img1")))
    task = {"token": "t0k", "ptoken": "t0k-2"}
    record = {"id": job.id, "name": job.name, "status": "failed", "tasks": [task]}
    answer(rig, "get", otJob=record, exitDiagnostics="jupyter --token=t0k t0k-2 exited")
    assert rig.adapter.status(job).message == "jupyter --token=*** *** exited"


def test_a_later_stray_check_sees_new_and_ended_jobs_without_reading_old_ones(rig):
    def ago(days):
        return datetime.now(UTC) - timedelta(days=days)

    rig.plant("succeeded", ago(100))
    old, ending = rig.plant("running", ago(99)), rig.plant("running", ago(98))
    for _ in range(800):
        rig.plant("succeeded", ago(50))
    rig.plant("succeeded")
    assert {each.id for each in rig.adapter.active()} == {old.id, ending.id}
    new, before = rig.plant("pending"), rig.emulator.calls["list"]
    rig.stage.finish(ending, "failed")
    assert {each.id for each in rig.adapter.active()} == {old.id, new.id}
    assert rig.emulator.calls["list"] - before == 4


def test_load_is_by_centre_and_an_unreadable_figure_is_unknown(rig):
    resources = [
        {"name": "cpu", "capacity": "512", "allocated": "96"},
        {"name": "memory", "capacity": "2Ti", "allocated": "n/a"},
    ]
    answer(rig, "centres", aiCenterInfos=[{"id": "east", "resource": resources}, 7])
    assert rig.adapter.load() == [
        Load(centre="east", resource="cpu", capacity=512, used=96),
        Load(centre="east", resource="memory", capacity=2 * 2**40),
    ]


def test_each_image_is_listed_once(rig):
    assert rig.adapter.assets("images") == [
        Asset("img1", "torch2"),
        Asset("img-east", "torch2-east"),
        Asset("img-npu", "mindspore2"),
    ]


def test_a_refused_list_of_own_images_leaves_the_public_ones(rig):
    rig.emulator.lists_user_images = False
    assert [each.reference for each in rig.adapter.assets("images")] == [
        "img1",
        "img-east",
        "img-npu",
    ]


def test_someone_elses_unreadable_job_does_not_spoil_a_search(rig):
    wanted = rig.name_of(rig.launch())
    answer(rig, "list", totalSize=1, otJobs=[{"id": "", "name": f"copy-of-{wanted.name}"}])
    assert rig.adapter.find(wanted) == rig.adapter.history(wanted.sent_at) == []


def test_an_unreadable_job_of_the_wanted_name_is_not_taken_for_absent(rig):
    wanted = rig.name_of(rig.launch())
    answer(rig, "list", totalSize=1, otJobs=[{"id": "", "name": wanted.name}])
    with pytest.raises(PlatformError, match="could not be read"):
        rig.adapter.find(wanted)


def test_an_error_in_another_encoding_is_not_taken_for_the_log(rig):
    job = rig.running()
    error = '{"errorCode":7777,"errorMsg":"日志不存在"}'.encode("gbk")
    rig.faults.inject(Garbage(error), on="logs")
    assert rig.adapter.logs(job, None).data == b""


@pytest.mark.parametrize("lines", [1, 1000])
def test_a_log_that_has_been_replaced_is_not_spliced_onto_the_old_one(rig, lines):
    job = rig.running()
    rig.emulator.write_log(job.id, b"first run\n" * lines)
    cursor = rig.adapter.logs(job, None).cursor
    replacement = b"the second run\n" * lines
    rig.faults.inject(Garbage(replacement), on="logs", times=None)
    page = rig.adapter.logs(job, cursor)
    assert page.data == b"\n[C2Net replaced the log, which starts again here]\n" + replacement
    assert rig.adapter.logs(job, page.cursor).data == b""
