import pytest
import requests

from pcm.emulators.c2net import UNKNOWN_JOB, C2NetEmulator
from pcm.emulators.faults import DropReply, ErrorReply

CODE = {"bucket": "b", "endPoint": "s3.example.test", "objectKey": "k", "containerPath": "/tmp/c"}


class Client(requests.Session):
    def __init__(self, emu):
        super().__init__()
        self.trust_env, self.emu = False, emu
        self.headers["Authorization"] = f"Bearer {self.log_in()['token']}"

    def log_in(self, password="example-pw"):
        return self.call("POST", "token", json={"username": "pcm", "password": password})

    def call(self, method, path, **options):
        reply = self.request(method, f"{self.emu.url}/openapi/v1/{path}", timeout=30, **options)
        assert reply.status_code == 200
        return reply.json()

    def submit(self, route="trainjob", name="pcm-1", **fields):
        task = {"name": name, "resourceSpecId": "a100-1", "imageId": "img1", "command": "true"}
        task |= {"replicaNum": 1, "nodeCount": 1, "autoStopDuration": -1}
        return self.call("POST", route, json={"name": name, "tasks": [task | fields]})

    def create(self, route="trainjob", **fields):
        return self.submit(route, **fields)["otJob"]["id"]


@pytest.fixture
def emu():
    with C2NetEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture
def api(emu):
    with Client(emu) as client:
        yield client


def test_a_new_login_ends_the_older_token_and_a_failed_one_does_not(api):
    assert "token" not in api.log_in("wrong")
    assert api.call("GET", "image")["errorCode"] == 0
    api.log_in()
    assert api.submit() == {"errorCode": 1005, "errorMsg": "illegal token"}


def test_a_job_shows_its_place_once_started_and_its_diagnostics_beside_it(emu, api):
    emu.pending_for = None
    id = api.create(centerID=["west+21"], envVariables={"A": "1", "CODE_URL": "x"})
    job = api.call("GET", f"trainjob/{id}")["otJob"]
    assert (job["status"], job["startedAt"], job["tasks"][0]["centerID"]) == ("pending", 0, None)
    emu.start_job(id)
    emu.finish(id, "failed", message="out of memory")
    reply = api.call("GET", f"trainjob/{id}")
    assert (reply["otJob"]["status"], reply["exitDiagnostics"]) == ("FAILED", "out of memory")
    assert reply["otJob"]["tasks"][0]["centerID"] == ["west"]
    assert emu.job(id).env == {"A": "1"}


@pytest.mark.parametrize(
    "fields",
    [
        {"name": "x" * 26},
        {"resourceSpecId": "none"},
        {"imageUrl": "example.test/both"},
        {"imageId": "none"},
        {"centerID": ["east+21"]},
        {"nodeCount": "1"},
        {"runParams": {"epochs": 3}},
        {"command": "", "bootFile": "train.py"},
        {"code": CODE | {"bucket": ""}},
        {"code": CODE, "datasets": [CODE]},
        {"models": [CODE | {"containerPath": "relative"}]},
        {"output": {"containerPath": "/tmp/output"}},
    ],
)
def test_a_bad_create_makes_no_job(emu, api, fields):
    assert api.submit(**fields)["errorCode"] != 0
    assert emu.jobs() == []


def test_parameters_go_only_to_a_boot_file(emu, api):
    fields = {"bootFile": "t.py", "code": CODE, "runParams": {"a": "b c"}}
    assert emu.job(api.create(command="", **fields)).params == {"a": "b c"}
    assert emu.job(api.create(**fields)).params == {}


def test_a_resend_after_a_lost_reply_makes_a_duplicate(emu, api):
    emu.faults.inject(DropReply())
    with pytest.raises(requests.ConnectionError):
        api.create()
    api.create()
    api.create("inference", name="pcm-10")
    found = api.call("GET", "trainjob?pageIndex=1&pageSize=20&searchKey=pcm-1")["otJobs"]
    assert [job["name"] for job in found] == ["pcm-1", "pcm-1", "pcm-10"]


def test_statuses_by_ids_leave_out_services_and_all_after_the_twentieth(emu, api):
    ids = [api.create("inference"), *(emu.add_job("j").id for _ in range(25))]
    found = api.call("GET", "trainjob", params={"ids": ",".join(ids)})["otJobs"]
    assert {job["id"] for job in found} == set(ids[1:20])
    assert api.call("GET", "trainjob?ids=none")["otJobs"] is None


def test_a_stop_is_refused_during_creation_and_then_takes_time(emu, api):
    emu.pending_for, emu.creating_for, emu.stopping_for = None, 600, None
    id = api.create()
    assert api.call("POST", f"trainjob/{id}/stop")["errorCode"] == 5008
    emu.start_job(id)
    assert api.call("POST", f"trainjob/{id}/stop")["status"] == "STOPPING"
    emu.finish(id, "stopped")
    assert api.call("POST", f"trainjob/{id}/stop")["errorCode"] != 0
    assert emu.job(id).stop_requests == 3


def test_a_job_placed_where_its_image_is_missing_stays_queued(emu, api):
    stuck = api.create(imageId="img-east", centerID=["east+18", "west"])
    assert emu.job(stuck).phase == "pending"
    assert "ErrImagePull" in str(api.call("GET", f"trainjob/{stuck}/events")["jobEvents"])
    assert emu.job(api.create(imageId="img-east", centerID=["east+18"])).phase == "running"


def test_a_service_gives_its_address_only_on_its_own_route(api):
    id = api.create("inference", endpoints=[{"port": 8000, "endPoint": "svc1"}])
    task = api.call("GET", f"inference/{id}")["otJob"]["tasks"][0]
    assert task["selfDomains"] == ["https://svc1.example.test"]
    assert "url" not in api.call("GET", f"notebook/{id}")["otJob"]["tasks"][0]
    assert api.call("GET", f"trainjob/{id}")["errorCode"] == UNKNOWN_JOB


def test_a_notebook_stops_itself_after_milliseconds_and_restarts_under_a_new_id(
    emu, api, eventually
):
    id = api.create("notebook", autoStopDuration=20)
    eventually(lambda: emu.job(id).phase == "stopped")
    assert emu.job(id).ended_at - emu.job(id).started_at == pytest.approx(0.02, abs=1e-4)
    new = api.call("POST", f"notebook/{id}/start?autoStopDuration=-1")["newId"]
    assert api.call("GET", f"notebook/{new}")["otJob"]["tasks"][0]["token"] == emu.access_token(new)
    assert api.call("POST", f"notebook/{new}/start?autoStopDuration=-1")["errorCode"] == 5005


def test_a_log_is_raw_and_needs_a_node_when_there_are_several(emu, api):
    id = api.create(nodeCount=2)
    emu.write_log(id, b"epoch 1\n")
    url = f"{emu.url}/openapi/v1/trainjob/{id}/task/0/replica/0/log"
    assert api.get(f"{url}/node/1", timeout=30).content == b"epoch 1\n"
    assert [api.get(url + end, timeout=30).status_code for end in ("", "/node/2")] == [500, 500]
    emu.expire_tokens()
    assert api.call("GET", f"trainjob/{id}/task/0/replica/0/log/node/0")["errorCode"] == 1005


def test_the_catalogue_is_filtered_and_load_follows_running_jobs(api):
    specs = api.call("GET", "resourcespec?processorType=npu.huawei.com/NPU")["resourceSpecs"]
    assert [spec["id"] for spec in specs] == ["ascend910-1"]
    pools = api.call("GET", "resourceSpecPool?processorType=hpc/cpu")["resourceSpecPools"]
    assert [pool["id"] for pool in pools] == ["19"]
    api.create(centerID=["west"], nodeCount=2)
    centres = api.call("GET", "sharescreen/aicenter?pageIndex=1&pageSize=100")["aiCenterInfos"]
    assert [centre["resource"][0]["allocated"] for centre in centres] == ["0", "16"]


def test_a_fault_can_aim_at_one_of_many_ids(emu, api):
    id = api.create()
    emu.faults.inject(ErrorReply(9000), on="list", job=id)
    assert api.call("GET", "trainjob?ids=other")["errorCode"] == 0
    assert api.call("GET", f"trainjob?ids=other,{id}")["errorCode"] == 9000


def test_files_stay_at_the_centre_until_they_are_asked_for_and_then_land_elsewhere(emu, api):
    output = CODE | {"containerPath": "/tmp/output", "getBackEndpoint": "s3.example.test"}
    id = api.create(output=output)
    info, move = f"trainjob/{id}/modelMigrateInfo", f"trainjob/{id}/modelMigrate"
    assert api.call("POST", move)["errorCode"]
    emu.finish(id, "succeeded")
    assert api.call("GET", info)["status"] == 0
    emu.moving_for = 3600
    api.call("POST", move)
    assert api.call("GET", info)["status"] == 3
    emu.moving_for = 0
    api.call("POST", move)
    done = api.call("GET", info)
    assert (done["status"], done["destEndpoint"]) == (1, "s3.example.test")
    assert done["destBucket"] not in ("", output["bucket"])


def test_the_transfer_of_a_job_that_wrote_nothing_fails_with_a_404(emu, api):
    id = emu.add_job("quiet", "succeeded").id
    emu.moving_for = 0
    emu.without_output.add(id)
    api.call("POST", f"trainjob/{id}/modelMigrate")
    failed = api.call("GET", f"trainjob/{id}/modelMigrateInfo")
    assert (failed["status"], "404" in failed["failedReason"]) == (2, True)


def test_the_package_unpacks_only_master_zip_and_needs_to_write_beside_the_datasets(emu, api):
    archive = CODE | {"containerPath": "/tmp/code/v2.zip", "isNeedUnzip": True}
    assert emu.prepared_inputs(api.create(code=archive)) == {"/tmp/code/v2.zip": "k"}
    id = api.create(datasets=[CODE | {"containerPath": "/tmp/dataset", "readOnly": True}])
    with pytest.raises(OSError, match="Read-only"):
        emu.prepared_inputs(id)
