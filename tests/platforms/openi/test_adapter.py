import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from pydantic import ValidationError

from pcm.emulators.faults import ErrorReply, Garbage, HttpError
from pcm.platforms import (
    AttemptState,
    BadCredentials,
    Kind,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Unreachable,
)

native_only = pytest.mark.parametrize("dialect", ["native"])
gateway_only = pytest.mark.parametrize("dialect", ["gateway"])


@pytest.fixture
def answer(rig, dialect):
    def answer(operation, data):
        body = {"code": 0, "msg": "ok", "data": data}
        body = {"code": 200, "data": body} if dialect == "gateway" else body
        rig.faults.inject(Garbage(json.dumps(body).encode()), on=operation, times=None)

    return answer


def test_after_a_403_a_revoked_token_is_blamed_and_not_the_job(rig):
    job = rig.create()
    rig.faults.inject(ErrorReply(403), on="get")
    rig.emulator.change_secret("0" * 40)
    with pytest.raises(BadCredentials):
        rig.adapter.status(job)


def test_a_403_for_a_job_that_is_still_listed_proves_no_absence(rig):
    job = rig.create()
    rig.faults.inject(ErrorReply(403), on="get")
    with pytest.raises(PlatformError, match="still listed") as caught:
        rig.adapter.status(job)
    assert type(caught.value) is PlatformError


def test_a_403_under_another_accounts_token_proves_no_absence(rig):
    planted = rig.emulator.add_job("pcm-of-bob", user="bob")
    job = replace(rig.create(), id=planted.id, name=planted.name, scope={"account": "bob"})
    with pytest.raises(PlatformError, match="to alice and the job was sent as bob") as caught:
        rig.adapter.status(job)
    assert type(caught.value) is PlatformError


def test_a_stop_that_is_ignored_while_preparing_works_when_repeated(rig):
    rig.emulator.preparing_for = 3600
    job = rig.create()
    rig.adapter.stop(job)
    assert rig.adapter.status(job).word == "PREPARING"
    rig.emulator.hand_over(job.id)
    assert rig.stop(job).state == AttemptState.STOPPED


def test_a_refused_stop_is_an_error(rig):
    job = rig.running()
    rig.emulator.saving_image.add(job.id)
    with pytest.raises(PlatformError, match="2034"):
        rig.adapter.stop(job)


def test_a_poll_gives_the_reason_for_a_failed_hand_over_as_plain_text(rig):
    job = rig.create()
    rig.emulator.fail_hand_over(job.id, 'no image "a<b"')
    seen = rig.poll([job])[job.id]
    assert (seen.state, seen.message) == (AttemptState.FAILED, 'no image "a<b"')


def test_a_job_that_is_stopping_is_still_active(rig):
    job = rig.running()
    rig.emulator.set_status(job.id, "STOPPING")
    assert [each.id for each in rig.adapter.active()] == [job.id]


def test_times_are_read_as_utc(rig, answer):
    job = rig.create()
    times = {"start_time": 1767225630, "end_time": 1767229353, "formatted_duration": "01:02:03"}
    task = {"id": int(job.id), "display_job_name": job.name, "status": "FAILED", **times}
    answer("get", {"task": task})
    seen = rig.adapter.status(job)
    assert seen.started_at == datetime(2026, 1, 1, 0, 0, 30, tzinfo=UTC)
    assert (seen.ended_at, seen.run_seconds) == (datetime(2026, 1, 1, 1, 2, 33, tzinfo=UTC), 3723)


@pytest.mark.parametrize(("extra", "total"), [([{"task": {"id": "x"}}], 2), ([], 50)])
def test_a_list_that_is_malformed_or_ignores_paging_proves_no_absence(rig, answer, extra, total):
    job, other = rig.create(), rig.create()
    good = {"task": {"id": int(job.id), "display_job_name": job.name, "status": "RUNNING"}}
    answer("list", {"total": total, "tasks": [*extra, good]})
    assert [each.id for each in rig.adapter.find(job)] == [job.id]
    assert [each.id for each in rig.adapter.statuses([job, other])] == [job.id]
    with pytest.raises(Unreachable):
        rig.adapter.find(other)


def test_an_unreadable_job_under_another_name_spoils_no_look_up(rig, answer):
    wanted = rig.name_of(rig.launch())
    answer("list", {"tasks": [{"task": {"id": None, "display_job_name": "bobs"}}], "total": 1})
    assert rig.adapter.find(wanted) == rig.adapter.history(wanted.sent_at) == []
    rig.faults.clear()
    answer("list", {"tasks": [{"task": {"id": None, "display_job_name": wanted.name}}], "total": 1})
    with pytest.raises(Unreachable):
        rig.adapter.find(wanted)
    with pytest.raises(Unreachable):
        rig.adapter.history(wanted.sent_at)


@gateway_only
def test_an_unreadable_repository_stops_no_job_and_proves_no_absence(rig):
    repositories = [None, {"name": "demo", "owner": {"login": "alice"}}]
    body = json.dumps({"code": 200, "data": repositories}).encode()
    rig.faults.inject(Garbage(body), on="repos", times=None)
    job = rig.create()
    assert [each.id for each in (*rig.adapter.find(job), *rig.adapter.active())] == [job.id] * 2
    with pytest.raises(Unreachable):
        rig.adapter.find(rig.name_of(rig.launch()))


@native_only
def test_a_job_deep_in_the_list_is_not_missed_where_the_clock_is_hours_behind(rig):
    now = datetime.now(UTC)
    jobs = [rig.plant("succeeded", now - timedelta(hours=8)) for _ in range(150)]
    assert len(rig.adapter.history(now)) == len(jobs)


def test_a_list_that_ends_before_its_stated_length_proves_no_absence(rig, answer):
    job = rig.create()
    answer("list", {"total": 1, "tasks": None})
    with pytest.raises(Unreachable):
        rig.adapter.find(job)
    with pytest.raises(Unreachable):
        rig.adapter.history(job.sent_at)


@native_only
def test_a_list_that_shrinks_between_pages_proves_no_absence(rig):
    job = rig.create()
    for number, total in ((901, 3), (902, 2)):
        task = {"id": number, "display_job_name": f"{job.name}x", "status": "RUNNING"}
        body = {"code": 0, "data": {"total": total, "tasks": [{"task": task}]}}
        rig.faults.inject(Garbage(json.dumps(body).encode()), on="list")
    with pytest.raises(Unreachable):
        rig.adapter.find(job)


@gateway_only
def test_a_gateways_400_to_a_create_leaves_the_outcome_unknown(rig):
    launch = rig.launch()
    rig.faults.inject(HttpError(400, after=True), on="create")
    with pytest.raises(OutcomeUnknown):
        rig.create(launch)
    assert len(rig.adapter.find(rig.name_of(launch))) == 1


@native_only
def test_a_notebooks_log_is_not_read_since_jupyter_prints_its_token(rig):
    job = rig.create(rig.launch(rig.subject.works[Kind.NOTEBOOK]))
    rig.stage.start(job)
    rig.stage.write_log(job, f"/lab?token={rig.emulator.access_token(job.id)}\n".encode())
    assert rig.adapter.logs(job, None).data == b""


def test_a_service_has_no_endpoint_while_it_loads_and_no_log_until_it_ends(rig):
    job = rig.create(rig.launch(rig.subject.works[Kind.SERVICE]))
    rig.emulator.loading.add(job.id)
    assert rig.adapter.endpoint(job) is None
    rig.stage.start(job)
    rig.stage.write_log(job, b"serving\n")
    assert (rig.adapter.endpoint(job), rig.adapter.logs(job, None).data) == (None, b"")
    rig.stop(job)
    assert rig.adapter.logs(job, None).data.startswith(b"serving\n")


def test_a_log_split_inside_a_character_loses_and_repeats_nothing(rig):
    job, read, cursor = rig.running(), b"", None
    written = "损失\n\n完\n".encode()
    for byte in written:
        rig.stage.write_log(job, bytes([byte]))
        page = rig.adapter.logs(job, cursor)
        read, cursor = read + page.data, page.cursor
    assert read == written.strip()


@native_only
def test_a_notebooks_token_and_ptoken_open_it_and_stay_out_of_its_endpoint(rig):
    job = rig.create(rig.launch(rig.subject.works[Kind.NOTEBOOK]))
    rig.stage.start(job)
    token = rig.emulator.access_token(job.id)
    assert rig.adapter.notebook_token(job) == f"token={token}&ptoken={token[::-1]}"
    assert rig.adapter.endpoint(job) == f"https://nb.example.test/{job.id}/lab"


def test_balance_load_and_images_are_reported(rig):
    rig.emulator.balance = 80.1
    rig.emulator.add_job("by-hand")
    rig.emulator.add_job("queued", "pending")
    assert rig.adapter.balance() == Decimal("80.1")
    own, *queues = rig.adapter.load()
    assert own.running == 1
    assert {each.queue: each.waiting for each in queues if each.waiting} == {"TRAIN GPU": 1}
    images = rig.adapter.assets("images")
    assert len(images) == 4
    work = replace(rig.subject.works[Kind.TRAIN], image=images[0].reference)
    assert rig.emulator.job(rig.create(rig.launch(work)).id).active


@gateway_only
@pytest.mark.parametrize(
    ("site", "settings"),
    [
        ({"keys": "snake", "task_keys": "go"}, {}),
        ({"keys": "snake"}, {"key_style": "snake"}),
        ({"task_keys": "go"}, {"key_style": "camel"}),
        ({"token_param": "t", "task_object": "Job"}, {"token_parameter": "t", "task_key": "Job"}),
    ],
)
def test_the_gateways_inferred_keys_are_settings(connect, site, settings):
    rig = connect(site, **settings)
    assert rig.stop(rig.running()).state == AttemptState.STOPPED


@gateway_only
def test_the_gateway_creates_only_where_it_could_look_the_job_up(connect):
    for rig in (plain := connect(), configured := connect(repositories=["demo"])):
        rig.faults.inject(Garbage(b'{"code":200,"data":[{"name":"x"}]}'), on="repos", times=None)
        rig.emulator.repos["alice/x"] = {}
    with pytest.raises(Rejected, match="repositories"):
        plain.create()
    assert plain.emulator.calls["create"] == 0
    job = configured.create()
    assert [each.id for each in configured.adapter.find(job)] == [job.id]


@gateway_only
def test_the_gateway_moves_on_from_a_deleted_repository(rig):
    rig.emulator.repos["alice/other"] = {"master": {"train.py"}}
    job = rig.create(rig.launch(replace(rig.subject.works[Kind.TRAIN], code="other/master")))
    del rig.emulator.repos["alice/demo"]
    with pytest.raises(Unreachable):
        rig.adapter.status(job)
    assert rig.adapter.status(job).state == AttemptState.PENDING


@native_only
@pytest.mark.parametrize(
    "setting", [{"username": ".."}, {"task_key": "Job"}, {"compute_sources": ["TPU"]}]
)
def test_a_setting_that_cannot_work_is_refused(connect, setting):
    with pytest.raises(ValidationError):
        connect(**setting)
