import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from pydantic import ValidationError

from pcm.emulators.faults import ErrorReply, Garbage
from pcm.platforms import (
    AttemptState,
    BadCredentials,
    Kind,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    RemoteJob,
    Unreachable,
    Work,
)
from tests.support.leaks import error_text
from tests.support.scripted_server import ScriptedServer, reply

WORK = Work(image="img1", script="train.py")


def answer(rig, operation, payload):
    body = json.dumps({"success": True, "payload": payload, "error": None}).encode()
    rig.faults.inject(Garbage(body), on=operation, times=None)


def created(rig, **fields):
    return rig.emulator.job(rig.create(rig.launch(replace(WORK, **fields))).id)


def test_references_land_in_their_fields(rig):
    job = created(rig, code="algo-7f3a:V1", datasets=("ds-19c2:V3",), models=("m1:V1",))
    expected = {
        "imageId": "img1",
        "algorithmId": "algo-7f3a",
        "algorithmVersion": "V1",
        "dataSetId": "ds-19c2",
        "dataSetVersion": "V3",
        "preTrainModelId": "m1",
        "preTrainModelVersion": "V1",
    }
    assert expected.items() <= job.request.items()
    paths = [job.env[name] for name in ("PCM_DATASET", "PCM_MODEL", "PCM_OUTPUT")]
    assert paths == ["/dataset", "/pretrainmodel", "/model"]


def test_a_job_on_several_nodes_succeeds_only_if_all_of_them_do(rig):
    request = created(rig, nodes=3).request
    counts = {"taskNumber": 3, "minSucceededTaskCount": 3, "minFailedTaskCount": 1}
    assert request["isDistributed"] is True
    assert counts.items() <= request["config"][0].items()


def test_an_image_with_a_slash_is_a_url(rig):
    job = created(rig, image="images.example.test/ml/torch:2.1")
    assert job.request["imageUrl"] == "images.example.test/ml/torch:2.1"
    assert "PCM_DATASET" not in job.env


def test_a_script_runs_in_its_folder_of_the_algorithm(rig, tmp_path):
    job = created(rig, code="algo-7f3a:V1/my src", params=(("lr", "1e-4"),))
    line = job.request["config"][0]["command"]
    (tmp_path / "python").symlink_to(sys.executable)
    (tmp_path / "train.py").write_text("print('the wrong one')")

    def run():
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        done = subprocess.run(["sh", "-c", line], cwd=tmp_path, env=env, capture_output=True)
        return done.returncode == 0, done.stdout

    assert run() == (False, b"")
    (tmp_path / "my src").mkdir()
    (tmp_path / "my src/train.py").write_text("import sys; print(*sys.argv[1:])")
    assert run() == (True, b"--lr=1e-4\n")


@pytest.mark.parametrize(
    "fields",
    [
        {"image": None},
        {"script": None},
        {"code": "no-version"},
        {"datasets": ("a:V1", "b:V1")},
        {"output": "results"},
        {"internet": True},
    ],
)
def test_what_cannot_be_honoured_is_rejected_unsent(rig, fields):
    with pytest.raises(Rejected):
        created(rig, **fields)
    assert rig.emulator.calls["create"] == 0


@pytest.mark.parametrize(
    ("subcode", "error"),
    [
        (10001, OutcomeUnknown),
        (10057, OutcomeUnknown),
        (15006, NoCapacity),
        (13004, Rejected),
        (15008, Rejected),
        (15023, Rejected),
        (16002, BadCredentials),
    ],
)
def test_a_refused_create_is_read_by_its_subcode(rig, subcode, error):
    rig.faults.inject(ErrorReply(subcode))
    with pytest.raises(error, match=str(subcode)):
        rig.create()
    assert rig.emulator.calls["create"] == 1


@pytest.mark.parametrize("payload", [None, {}, {"jobId": ""}, {"jobId": 7}])
def test_a_success_without_an_id_leaves_the_outcome_unknown(rig, payload):
    answer(rig, "create", payload)
    with pytest.raises(OutcomeUnknown):
        rig.create()


@pytest.mark.parametrize("subcode", [16001, 10051])
def test_a_refusal_about_one_job_blames_neither_the_platform_nor_its_absence(rig, subcode):
    job = rig.create()
    rig.faults.inject(ErrorReply(subcode), on="get")
    with pytest.raises(PlatformError) as caught:
        rig.adapter.status(job)
    assert type(caught.value) is PlatformError


def test_a_malformed_entry_affects_no_other_and_proves_no_absence(rig):
    job, other = rig.create(), rig.create()
    good = {"id": job.id, "name": job.name, "status": "failed", "startedAt": "x", "runSec": 42}
    answer(rig, "list", {"totalSize": 3, "trainJobs": [None, {"name": other.name}, good]})
    [seen] = rig.adapter.statuses([job, other])
    assert (seen.state, seen.started_at, seen.run_seconds) == (AttemptState.FAILED, None, 42)
    assert rig.adapter.find(job) == [seen]
    with pytest.raises(Unreachable):
        rig.adapter.find(other)


def test_a_malformed_entry_under_another_name_spoils_no_look_up(rig):
    wanted = rig.name_of(rig.launch())
    answer(rig, "list", {"totalSize": 1, "trainJobs": [{"name": f"copy-of-{wanted.name}"}]})
    assert rig.adapter.find(wanted) == rig.adapter.history(wanted.sent_at) == []


def test_a_list_with_text_that_is_not_valid_json_is_still_read(rig):
    job = rig.create()
    entry = {"id": job.id, "name": job.name, "status": "failed", "exitMsg": "cut \ud83d"}
    answer(rig, "list", {"totalSize": 1, "trainJobs": [entry]})
    assert [each.message for each in rig.adapter.statuses([job])] == ["cut \ufffd"]


def test_a_poll_of_jobs_whose_names_start_alike_lists_no_others(rig):
    now, prefix = datetime.now(UTC), rig.create().name[:8]
    wanted = [rig.emulator.add_job(f"{prefix}-a{n}") for n in range(2)]
    for n in range(300):
        rig.emulator.add_job(f"{prefix}-b{n}")
    jobs = [RemoteJob(id=x.id, name=x.name, kind=Kind.TRAIN, sent_at=now) for x in wanted]
    assert {each.id for each in rig.adapter.statuses(jobs)} == {job.id for job in jobs}
    assert rig.emulator.calls["list"] == 1


def test_times_are_read_as_utc(rig):
    job = rig.create()
    times = {"startedAt": 1767225630, "completedAt": 1767225690}
    answer(rig, "get", {"trainJob": {"id": job.id, "name": job.name, "status": "failed", **times}})
    seen = rig.adapter.status(job)
    assert seen.started_at == datetime(2026, 1, 1, 0, 0, 30, tzinfo=UTC)
    assert seen.ended_at == datetime(2026, 1, 1, 0, 1, 30, tzinfo=UTC)


def test_ended_jobs_come_in_bulk_beside_one_very_old_job(rig):
    now = datetime.now(UTC)
    old = rig.plant("running", now - timedelta(days=90))
    for _ in range(1000):
        rig.plant("succeeded", now - timedelta(days=30))
    jobs = [old, *(rig.plant("succeeded") for _ in range(300))]
    assert {each.id for each in rig.adapter.statuses(jobs)} == {job.id for job in jobs}
    # The calls are three full pages, the page where the old jobs begin, and three active statuses.
    assert rig.emulator.calls["list"] == 3 + 1 + 3


@pytest.mark.parametrize("newer_phase", ["pending", "succeeded"])
def test_ended_jobs_come_in_bulk_from_behind_jobs_newer_than_the_poll(rig, newer_phase):
    jobs = [rig.plant("succeeded") for _ in range(200)]
    for _ in range(250):
        rig.plant(newer_phase)
    assert rig.poll(jobs).keys() == {job.id for job in jobs}
    assert rig.emulator.calls["get"] == 0
    assert rig.emulator.calls["list"] <= 5 + 3 + 2


def test_a_few_ended_jobs_are_not_sought_through_a_long_list(rig):
    jobs = [rig.plant("succeeded") for _ in range(2)]
    for _ in range(1000):
        rig.plant("succeeded")
    assert rig.poll(jobs).keys() == {job.id for job in jobs}
    assert rig.emulator.calls["list"] <= 1 + 3 + 1


def test_history_reaches_back_far_enough_for_a_clock_that_is_hours_behind(rig):
    now = datetime.now(UTC)
    job = rig.plant("succeeded", now - timedelta(hours=8))
    assert [each.id for each in rig.adapter.history(now)] == [job.id]


def test_a_job_is_still_found_after_the_workspace_setting_changes(connect):
    before, after = connect(workspace="vision"), connect()
    job = before.create()
    assert [each.id for each in after.adapter.find(job)] == [job.id]
    assert not after.adapter.find(replace(job, scope={}))


def test_own_preset_and_shared_assets_are_listed_as_a_job_would_name_them(rig):
    def references(listing):
        return sorted(each.reference for each in rig.adapter.assets(listing))

    rig.emulator.algorithms.update({f"a{number:03}": ["V1", "V2"] for number in range(150)})
    rig.emulator.datasets.update(preset=["V1"], shared=["V1"])
    rig.emulator.images.update({"preset", "building"})
    rig.emulator.preset.add("preset")
    rig.emulator.shared.add("shared")
    rig.emulator.not_ready.add("building")
    assert references("algorithms") == [*(f"a{n:03}:V2" for n in range(150)), "algo-7f3a:V1"]
    assert references("datasets") == ["ds-19c2:V3", "preset:V1", "shared:V1"]
    assert references("images") == ["img1", "preset"]


def test_the_balance_is_exact(rig):
    rig.emulator.balance = -0.1
    assert rig.adapter.balance() == Decimal("-0.1")


def test_a_wrong_base_path_says_so(connect):
    with pytest.raises(Unreachable, match="base_path"):
        connect(base_path="api/").adapter.probe()


@pytest.mark.parametrize(
    "setting",
    [
        {"base_path": "/a/../b"},
        {"workspace": "a\nb"},
        {"dialect": "gateway"},
        {"addr": "http://127.0.0.1"},
    ],
)
def test_a_setting_that_cannot_be_sent_is_refused(connect, setting):
    with pytest.raises(ValidationError):
        connect(**setting)


def test_a_refusal_that_echoes_the_password_and_token_shows_neither(connect):
    with ScriptedServer() as server:
        rig = connect(url=server.url)
        detail = {"subcode": 10001, "subMessage": f"bad {rig.secret} and tok-123"}
        server.answer_in_turn(
            reply({"success": True, "payload": {"token": "tok-123"}}),
            reply({"success": False, "error": detail}),
        )
        with pytest.raises(Unreachable, match=r"bad \*\*\* and \*\*\*") as caught:
            rig.adapter.probe()
    assert "tok-123" not in error_text(caught.value)
