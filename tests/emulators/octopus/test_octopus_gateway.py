import pytest

from pcm.emulators.faults import ErrorReply
from pcm.emulators.octopus import OctopusEmulator


@pytest.fixture
def emu():
    with OctopusEmulator(run_for=None, dialect="gateway") as emulator:
        yield emulator


@pytest.fixture
def gateway(emu, api):
    def call(method, path, body, **query):
        token = api.session.headers["Authorization"].removeprefix("Bearer ")
        query = {"token": token, "addr": emu.settings()["addr"], **query}
        url = f"{emu.settings()['url']}/api/v1/{path}"
        reply = api.session.request(method, url, params=query, json=body, timeout=30).json()
        return reply["code"], reply["data"]

    return call


def test_a_job_made_at_the_gateway_is_found_and_stopped_natively(emu, api, gateway):
    id = gateway("POST", "job/create", api.body(role={"envs": {"Seed": "1"}}))[1]["jobId"]
    assert (emu.job(id).env, api.names()) == ({"Seed": "1"}, ["pcm-1"])
    api.payload("POST", f"{api.JOBS}/{id}/stop", json={})
    assert gateway("GET", "job/detail", {"JobId": id})[1]["trainJob"]["status"] == "stopped"
    assert emu.calls_by_dialect == {
        "gateway": {"create": 1, "get": 1},
        "native": {"login": 1, "list": 1, "stop": 1},
    }


def test_a_missing_log_comes_as_a_successful_404_page(emu, gateway):
    id = emu.add_job("other").id
    code, text = gateway("GET", "job/log", {"jobId": id})
    assert (code, "404 Not Found" in text) == (200, True)
    emu.write_log(id, b"epoch 1\n")
    assert gateway("GET", "job/log", {"jobId": id}) == (200, "epoch 1\n")


def test_mixing_up_the_two_addresses_fails(emu, api, gateway):
    url, addr = emu.settings()["url"], emu.settings()["addr"]
    assert gateway("GET", "resource/specs", {"resourcePool": "common-pool"})[0] == 200
    assert gateway("GET", "resource/specs", {"resourcePool": "common-pool"}, addr=url)[0] == 400
    for wrong in (f"{addr}/api/v1/job/detail", f"{url}/openaiserver/v1/usermanage/user"):
        assert api.session.get(wrong, timeout=30).status_code == 404


def test_errors_come_in_the_dialect_of_the_call(emu, api, gateway):
    id = api.create()
    emu.faults.inject(ErrorReply(10001), on="get", times=2, job=id)
    code, data = gateway("GET", "job/detail", {"jobId": id})
    assert (code, data["subcode"]) == (500, 10001)
    assert api.refusal("GET", f"{api.JOBS}/{id}") == (10001, 10)
    emu.expire_tokens()
    assert gateway("GET", "job/detail", {"jobId": id})[1]["subcode"] == 16004
    emu.gateway_subcodes = False
    assert list(gateway("GET", "job/detail", {"jobId": id})[1]) == ["message"]
