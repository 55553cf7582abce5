import json
from dataclasses import replace

import pytest

from pcm.emulators.faults import Garbage
from pcm.emulators.messages import error_page
from pcm.platforms import AttemptState, Kind, NoSuchJob, OutcomeUnknown, Rejected, Unreachable, Work
from tests.support.scripted_server import ScriptedServer, reply

WORK = Work(image="registry.example.org/ml/torch:2.1", script="train.py")


@pytest.fixture
def dialect():
    return "gateway"


def test_the_gateway_gets_its_four_calls_and_octopus_the_rest(rig):
    job = rig.create(rig.launch(replace(WORK, code="algo-7f3a:V1", datasets=("ds-19c2:V3",))))
    rig.adapter.logs(job, None)
    rig.adapter.find(job)
    assert rig.stop(job).state == AttemptState.STOPPED
    calls = rig.emulator.calls_by_dialect
    assert set(calls["gateway"]) == {"specs", "create", "get", "logs"}
    assert set(calls["native"]) == {"login", "list", "stop"}


def test_what_the_gateway_might_drop_goes_straight_to_octopus(connect):
    rig = connect()
    job = rig.create(rig.launch(replace(WORK, models=("m1:V1",))))
    assert rig.emulator.job(job.id).request["preTrainModelId"] == "m1"
    elsewhere = connect(workspace="vision")
    assert elsewhere.adapter.find(elsewhere.create())
    assert rig.emulator.calls_by_dialect["gateway"]["create"] == 0


def test_specs_for_other_kinds_come_from_octopus_if_the_gateway_has_none(rig):
    data = {"mapResourceSpecIdList": {"train": {"resourceSpecs": [{"id": "cpu-4"}]}}}
    rig.faults.inject(Garbage(json.dumps({"code": 200, "data": data}).encode()), on="specs")
    assert {kind for offer in rig.adapter.specs().offers for kind in offer.kinds} == set(Kind)


def test_without_subcodes_an_expired_token_and_a_missing_job_are_still_told_apart(rig):
    job = rig.running()
    rig.stage.write_log(job, b"epoch 1\n")
    rig.emulator.gateway_subcodes = False
    rig.emulator.expire_tokens()
    assert rig.adapter.status(job).state == AttemptState.RUNNING
    rig.emulator.expire_tokens()
    assert rig.adapter.logs(job, None).data == b"epoch 1\n"
    rig.emulator.forget(job.id)
    with pytest.raises(NoSuchJob):
        rig.adapter.status(job)


def test_without_subcodes_a_refused_creates_outcome_is_unknown_until_octopus_explains_it(rig):
    rig.emulator.gateway_subcodes = False
    launch = rig.launch(replace(WORK, image="missing"))
    with pytest.raises(OutcomeUnknown):
        rig.create(launch)
    with pytest.raises(Rejected, match="13004"):
        rig.create(launch)


def test_a_log_that_mentions_a_404_or_ends_inside_a_character_is_intact(rig):
    job, read, cursor = rig.running(), b"", None
    pieces = [b"GET /x: 404 Not Found\n\xe6", b"\x8d", b"\x9f\n"]
    for piece in pieces:
        rig.stage.write_log(job, piece)
        page = rig.adapter.logs(job, cursor)
        read, cursor = read + page.data, page.cursor
    assert read == b"".join(pieces)


def test_an_error_page_that_the_gateway_passes_on_is_not_a_log(rig):
    job = rig.running()
    body = json.dumps({"code": 200, "data": error_page(502).body.decode()}).encode()
    rig.faults.inject(Garbage(body), on="logs")
    with pytest.raises(Unreachable, match="502"):
        rig.adapter.logs(job, None)


def test_inferred_keys_can_be_respelt_and_a_users_own_are_left_alone(rig, connect):
    launch = rig.launch(replace(WORK, env=(("jobId", "mine"),)))
    keys = {"jobId": "job_id", "taskNumber": "task_number", "data": "result"}
    with ScriptedServer() as server:
        server.answer_in_turn(reply({"code": 200, "result": {"job_id": "k3f1"}}))
        assert connect(url=server.url, gateway_keys=keys).create(launch).id == "k3f1"
    [sent] = server.received
    [role] = json.loads(sent.body)["config"]
    assert (role["task_number"], role["envs"]["jobId"]) == (1, "mine")
    assert (sent.path, sent.query["addr"]) == ("/api/v1/job/create", rig.emulator.url)
