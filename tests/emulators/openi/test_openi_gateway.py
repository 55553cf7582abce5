import pytest
import requests

from pcm.emulators.faults import ErrorReply
from pcm.emulators.openi import OpenIEmulator

PLACE = {"userName": "alice", "REPONAME": "demo"}
TASK = {
    "job_type": "TRAIN",
    "cluster": "C2Net",
    "compute_source": "GPU",
    "spec_id": 12,
    "display_job_name": "pcm-1",
    "branch_name": "master",
    "boot_file": "train.py",
    "image_id": "img1",
}
GO_TASK = {key.title().replace("_", ""): value for key, value in TASK.items()}


def send(emu, method, path, body=None, token_param="access_token"):
    with requests.Session() as session:
        session.trust_env = False
        url, query = f"{emu.url}/api/v1{path}", {token_param: emu.settings()["token"]}
        return session.request(method, url, params=query, json=body, timeout=30)


def call(emu, method, path, **fields):
    return send(emu, method, path, {**PLACE, **fields}).json()


@pytest.fixture
def emu():
    with OpenIEmulator(run_for=None, dialect="gateway") as emulator:
        yield emulator


def test_a_job_goes_through_its_life_in_two_envelopes(emu):
    inner = {"code": 0, "msg": "ok", "data": {"id": 4711, "status": ""}}
    assert call(emu, "POST", "/task/create", **TASK) == {"code": 200, "msg": "ok", "data": inner}
    again = call(emu, "POST", "/task/create", **TASK)
    assert (again["code"], again["data"]["code"]) == (200, 2004)
    assert call(emu, "GET", "/task/list")["data"]["data"]["tasks"][0]["task"]["id"] == 4711
    assert call(emu, "GET", "/task/detail", Id="4711")["data"]["data"]["task"]["id"] == 4711
    emu.write_log("4711", b"epoch 1")
    assert call(emu, "GET", "/task/log", Id="4711")["data"] == "epoch 1\n"
    emu.faults.inject(ErrorReply(99), on="stop", job="4711")
    assert [call(emu, "POST", "/task/stop", id="4711")["data"]["code"] for _ in "ab"] == [99, 0]


def test_specs_urls_and_repositories_are_served(emu):
    offer = {"JobType": "TRAIN", "ComputeSource": "NPU", "ClusterType": "C2Net"}
    specs = call(emu, "GET", "/task/creationRequired", **offer)["data"]["data"]["specs"]["all"]
    assert [spec["acc_card_type"] for spec in specs] == ["ASCEND910"]
    id = emu.add_job("svc", kind="service").id
    assert call(emu, "GET", "/task/onlineInferUrl", Id=id)["data"]["url"].endswith(id)
    assert send(emu, "GET", "/user/repos").json()["data"][0]["name"] == "demo"


def test_what_never_reaches_a_job_is_refused_in_the_outer_envelope(emu):
    assert send(emu, "GET", "/task/list", PLACE, token_param="token").json()["code"] == 401
    assert send(emu, "GET", "/task/list").json()["code"] == 400
    assert call(emu, "GET", "/task/detail", Id=4711)["code"] == 400
    assert call(emu, "GET", "/task/detail", Id="4711")["code"] == 403
    assert call(emu, "GET", "/task/list", REPONAME="other")["code"] == 404
    assert call(emu, "POST", "/task/create", **GO_TASK)["code"] == 422


def test_the_native_routes_are_absent(emu):
    assert emu.settings()["dialect"] == "gateway"
    assert send(emu, "GET", "/ai_task/my_list").status_code == 404


def test_the_spelling_of_requests_is_optional():
    options = {"token_param": "t", "keys": "snake", "task_keys": "go", "task_object": "param"}
    with OpenIEmulator(dialect="gateway", **options) as emu:
        body = {"user_name": "alice", "repo_name": "demo", "Param": GO_TASK}
        assert send(emu, "POST", "/task/create", body, token_param="t").json()["data"]["code"] == 0
