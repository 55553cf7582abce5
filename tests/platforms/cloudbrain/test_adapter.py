import json
import os
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from pcm.emulators.faults import ErrorReply, Garbage
from pcm.platforms import (
    AttemptState,
    BadCredentials,
    Kind,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Unreachable,
    Work,
)
from pcm.platforms.errors import QueueRejected

WORK = Work(image="images.example.test/ml/torch:2.1", script="train.py")
NOTEBOOK = replace(WORK, kind=Kind.NOTEBOOK, script=None)


def answer(rig, operation, payload=None, code="S000", msg=""):
    body = json.dumps({"code": code, "msg": msg, "payload": payload}).encode()
    rig.faults.inject(Garbage(body), on=operation, times=None)


def test_the_spec_and_the_references_land_in_their_fields(rig):
    work = replace(WORK, code="/mnt/src", datasets=("/mnt/a", "/mnt/猫 b/"), output="/mnt/out")
    job = rig.emulator.job(rig.create(rig.launch(work)).id)
    (role,) = job.request["taskRoles"]
    sizes = [role[key] for key in ("gpuNumber", "cpuNumber", "memoryMB", "shmMB")]
    assert sizes == [1, 8, 64 * 1024, 8 * 1024]
    assert (job.request["gpuType"], job.request["retryCount"]) == ("a100", 0)
    assert [tuple(each["hostPath"].values()) for each in job.request["volumes"]] == [
        ("/mnt/src", "/code", False),
        ("/mnt/a", "/dataset/0", True),
        ("/mnt/猫 b/", "/dataset/1", True),
        ("/mnt/out", "/model", False),
    ]
    assert job.command.startswith("cd /code || exit; export ")
    assert job.command.endswith("PCM_DATASET=/dataset PCM_OUTPUT=/model; exec python train.py")


@pytest.mark.parametrize("path", ["src", "/", "/mnt/../etc", "/mnt/..", "s3://bucket/key"])
def test_a_reference_must_be_a_plain_absolute_path(rig, path):
    with pytest.raises(Rejected, match="absolute path"):
        rig.create(rig.launch(replace(WORK, datasets=(path,))))


@pytest.mark.parametrize(
    ("code", "message", "error"),
    [
        ("S410", "Resources overload", NoCapacity),
        ("S202", "over the resource Limit", NoCapacity),
        ("S202", "no such gpuType", QueueRejected),
        ("S202", "bad image", Rejected),
        ("S203", "INCOMPLETE INFO", BadCredentials),
        ("S400", "Path not found!", Unreachable),
        ("S402", "handle user policy error when login", Unreachable),
        ("S402", "forbidden", Rejected),
        *((code, "over the limit", OutcomeUnknown) for code in ("S100", "S409", "S500", "S505")),
    ],
)
def test_only_a_failed_check_means_that_nothing_was_created(rig, code, message, error):
    answer(rig, "create", code=code, msg=message)
    with pytest.raises(error, match=message) as caught:
        rig.create()
    assert caught.type is error


@pytest.mark.parametrize("quirk", ["cluster_refuses", "omits_job_id"])
def test_a_create_that_gives_no_id_has_an_unknown_outcome_and_is_then_found(rig, quirk):
    setattr(rig.emulator, quirk, True)
    launch = rig.launch()
    with pytest.raises(OutcomeUnknown):
        rig.create(launch)
    assert [each.name for each in rig.adapter.find(rig.name_of(launch))] == [launch.name]


def test_a_server_that_ignores_the_name_filter_is_read_back_to_the_send(rig):
    rig.emulator.ignores_name_filter, rig.emulator.count_key = True, "total_size"
    for _ in range(200):
        rig.plant("succeeded", datetime.now(UTC) - timedelta(days=3))
    job = rig.plant("running")
    for _ in range(50):
        rig.plant("running")
    duplicate = rig.emulator.add_job(job.name)
    assert [each.id for each in rig.adapter.find(job)] == [job.id, duplicate.id]
    assert rig.emulator.calls["list"] <= 4


def test_an_empty_reply_does_not_lose_a_listed_job(rig):
    job = rig.running()
    answer(rig, "get", None)
    assert rig.adapter.status(job).state == AttemptState.RUNNING


def test_an_ended_job_is_timed_by_its_task_and_says_why_it_failed(rig):
    job = rig.running()
    events = {"podEvents": {"task1-0": [{"reason": "OOMKilled", "message": "too big"}]}}
    status = {
        "state": "FAILED",
        "appLaunchedTime": 1767225000000,
        "completedTime": 1767225900000,
        "appExitCode": "137",
        "appExitDiagnostics": json.dumps(events),
    }
    task = {"startAt": "2026-01-01T00:00:00Z", "finishedAt": "0001-01-01T00:00:00Z"}
    roles = {"task1": {"taskStatuses": [task]}}
    answer(rig, "get", {"id": job.id, "name": job.name, "jobStatus": status, "taskRoles": roles})
    rig.stage.finish(job, "failed")
    seen = rig.poll([job])[job.id]
    assert (seen.ended_at - seen.started_at).total_seconds() == 300
    assert (seen.exit_code, seen.message) == (137, "OOMKilled: too big")


def test_a_refused_stop_is_an_error(rig):
    job = rig.running()
    rig.faults.inject(ErrorReply("S505"), on="stop")
    with pytest.raises(PlatformError, match="S505"):
        rig.adapter.stop(job)


def test_each_notebook_starts_with_its_own_token_which_any_worker_can_fetch(connect, tmp_path):
    rig = connect(notebook_url="https://debug.example.test/")
    job, other = (rig.create(rig.launch(NOTEBOOK)) for _ in range(2))
    query = connect().adapter.notebook_token(job)
    assert len(query) > 48
    assert query != rig.adapter.notebook_token(other)
    assert rig.adapter.endpoint(job) == f"https://debug.example.test/jpylab_{job.id}_task1"

    jupyter = tmp_path / "jupyter"
    jupyter.write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    jupyter.chmod(0o755)
    line = f"{rig.emulator.job(job.id).command} --LabApp.base_url=/x"
    path = f"{tmp_path}:{os.environ['PATH']}"
    arguments = subprocess.check_output(["sh", "-c", line], env={"PATH": path}, text=True).split()
    assert arguments[-3:] == [f"--LabApp.{query}", f"--ServerApp.{query}", "--LabApp.base_url=/x"]


def test_a_notebooks_token_is_hidden_in_its_log_and_its_diagnostics(rig):
    job = rig.create(rig.launch(NOTEBOOK))
    token = rig.adapter.notebook_token(job).removeprefix("token=")
    rig.stage.start(job)
    rig.emulator.write_log(job.id, f"302 GET /lab?token={token}\n".encode())
    rig.emulator.finish(job.id, "failed", message=f"cannot run {token}")
    assert rig.adapter.logs(job, None).data == b"302 GET /lab?token=***\n"
    assert rig.adapter.status(job).message.endswith("cannot run ***")


def test_notebooks_are_offered_only_on_their_queues(connect):
    offers = connect(notebook_queues=["openidebug"]).adapter.specs().offers
    assert [each.card for each in offers if Kind.NOTEBOOK in each.kinds] == ["T4"]


def test_a_log_is_read_over_scroll_pages_which_are_released(connect):
    rig = connect(log_lines=2)
    job = rig.running()
    rig.emulator.write_log(job.id, b"1\n\n3\n4\n5\n")
    page = rig.adapter.logs(job, None)
    rig.emulator.write_log(job.id, b"6\n")
    assert (page.data, rig.adapter.logs(job, page.cursor).data) == (b"1\n\n3\n4\n5\n", b"6\n")
    assert rig.emulator.open_scrolls == 0


def test_forbidden_logs_concern_the_job_and_not_the_platform(rig):
    rig.emulator.logs_allowed = False
    with pytest.raises(PlatformError, match="may not read logs") as caught:
        rig.adapter.logs(rig.running(), None)
    assert caught.type is PlatformError


def test_load_counts_each_queues_jobs(rig):
    rig.running(), rig.create(), rig.create()
    load = {each.queue: (each.running, each.waiting) for each in rig.adapter.load()}
    assert load == {"a100": (1, 2), "openidgx": (0, 0), "openidebug": (0, 0)}


def test_an_images_reference_is_its_address(rig):
    assert rig.adapter.assets("images")
    answer(rig, "images", {"count": 2, "rows": [{"name": "torch", "place": WORK.image}, {}]})
    assert [(a.reference, a.name) for a in rig.adapter.assets("images")] == [(WORK.image, "torch")]


def test_the_stray_check_asks_by_id_for_a_job_far_down_the_list_and_survives_a_refusal(rig):
    old = rig.plant("running", datetime.now(UTC) - timedelta(days=9))
    for _ in range(100):
        rig.plant("succeeded", datetime.now(UTC) - timedelta(days=3))
    new = rig.plant("running")
    for _ in range(2):
        assert {each.id for each in rig.adapter.active()} == {old.id, new.id}
    assert (rig.emulator.calls["list"], rig.emulator.calls["get"]) == (6 + 2, 1)
    rig.faults.inject(ErrorReply("S505"), on="get")
    assert [each.id for each in rig.adapter.active()] == [new.id]


def test_a_size_over_the_limit_for_one_job_is_refused_for_good_and_explained(rig):
    rig.emulator.job_limits = {"gpuNumber": 8, "cpuNumber": 4, "memoryMB": 1024}
    with pytest.raises(QueueRejected, match="more than one job may have: cpuNumber,memoryMB"):
        rig.create()


def run(rig, **fields):
    line = rig.emulator.job(rig.create(rig.launch(replace(WORK, **fields))).id).command
    return subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=False)


def test_a_command_runs_in_the_shell_that_it_names_whatever_env_holds(rig):
    command = "words=(a b)  # an array\necho ${words[1]}\nexit 7"
    done = run(rig, command=command, shell="bash", env=(("PATH", "${PATH}"),))
    assert (done.stdout, done.returncode) == ("b\n", 7)


def test_dollar_signs_survive_the_kubelet(rig):
    done = run(rig, command='echo "$KEY"', env=(("KEY", "a$$b$$$(c)"),), params=(("p", "$$"),))
    assert done.stdout == "a$$b$$$(c) --p=$$\n"


def test_the_kubelet_puts_none_of_its_variables_into_a_value(rig):
    done = run(rig, command='echo "$KEY"', env=(("KEY", "$(KUBERNETES_SERVICE_HOST)"),))
    assert done.stdout == "$(KUBERNETES_SERVICE_HOST)\n"


def test_a_job_is_told_that_it_is_its_own_master(rig):
    done = run(rig, command="echo $PCM_NUM_NODES $PCM_NODE_RANK $PCM_MASTER_ADDR $PCM_MASTER_PORT")
    *known, port = done.stdout.split()
    assert (known, 1024 < int(port) < 32768) == (["1", "0", "127.0.0.1"], True)


def test_a_line_that_was_shipped_twice_is_read_once(rig):
    rig.emulator.ships_lines_twice = True
    job = rig.running()
    rig.emulator.write_log(job.id, b"same\nsame\nlast\n")
    assert rig.adapter.logs(job, None).data == b"same\nsame\nlast\n"


def test_the_cursor_does_not_pass_the_lines_of_a_failed_shard(rig):
    rig.emulator.failed_shards = 1
    job = rig.running()
    rig.emulator.write_log(job.id, b"from a shard that works\n")
    with pytest.raises(Unreachable, match="may have left lines out"):
        rig.adapter.logs(job, None)
    assert rig.emulator.open_scrolls == 0


def test_someone_elses_unreadable_job_does_not_spoil_a_search(rig):
    wanted = rig.name_of(rig.launch())
    answer(rig, "list", {"totalSize": 1, "jobs": [{"id": None, "name": "theirs"}]})
    assert rig.adapter.find(wanted) == rig.adapter.history(wanted.sent_at) == []


def test_an_unreadable_job_of_the_wanted_name_is_not_taken_for_absent(rig):
    wanted = rig.name_of(rig.launch())
    answer(rig, "list", {"totalSize": 1, "jobs": [{"id": None, "name": wanted.name}]})
    with pytest.raises(Unreachable, match="could not be read"):
        rig.adapter.find(wanted)


def test_an_expired_token_is_recognised_in_another_encoding(rig):
    rig.faults.inject(Garbage('{"code":"S401","msg":"令牌无效"}'.encode("gbk")), on="list")
    rig.adapter.probe()
    assert rig.emulator.calls["login"] == 2


def test_a_start_in_the_wrong_zone_is_not_paired_with_the_servers_end(rig):
    job = rig.running()
    status = {"state": "STOPPED", "completedTime": 1767225900000}  # At 00:05 UTC.
    roles = {"task1": {"taskStatuses": [{"startAt": "2026-01-01T08:00:00Z"}]}}
    answer(rig, "get", {"id": job.id, "name": job.name, "jobStatus": status, "taskRoles": roles})
    assert rig.adapter.status(job).ended_at is None
