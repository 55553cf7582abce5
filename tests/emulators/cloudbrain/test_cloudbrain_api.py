import time

import pytest
import requests

from pcm.emulators.cloudbrain import CloudBrainEmulator


class Client(requests.Session):
    def __init__(self, emu):
        super().__init__()
        self.trust_env, self.emu = False, emu
        self.headers["Authorization"] = f"Bearer {self.log_in()['payload']['token']}"

    def log_in(self, **fields):
        body = {"username": "pcm", "password": "example-pw", "expiration": "604800"}
        return self.call("POST", "v1/token", json=body | fields)

    def send_to(self, method, path, **options):
        return self.request(method, f"{self.emu.url}/{path}", timeout=30, **options)

    def call(self, method, path, **options):
        reply = self.send_to(method, f"rest-server/api/{path}", **options)
        assert reply.status_code == 200
        return reply.json()

    def payload(self, path):
        return self.call("GET", path)["payload"]

    def submit(self, role=(), **fields):
        counts = {"taskNumber": 1, "minSucceededTaskCount": 1, "minFailedTaskCount": 1}
        sizes = {"cpuNumber": 4, "gpuNumber": 1, "memoryMB": 16384, "shmMB": 8192}
        roles = [{"name": "task1", "command": "true", **counts, **sizes, **dict(role)}]
        body = {"jobName": "pcm1", "gpuType": "a100", "image": "i.test/t", "taskRoles": roles}
        return self.call("POST", "v1/jobs/", json=body | fields)

    def create(self, **fields):
        return self.submit(**fields)["payload"]["jobId"]


@pytest.fixture
def emu():
    with CloudBrainEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture
def api(emu):
    with Client(emu) as client:
        yield client


def test_each_bad_login_has_its_code_and_an_old_token_is_401(emu, api):
    bad = [{"password": "not-the-one"}, {"username": "other"}, {"expiration": 59}, {"password": ""}]
    assert [api.log_in(**fields)["code"] for fields in bad] == ["S200", "S400", "S202", "S201"]
    emu.expire_tokens()
    reply = api.send_to("GET", "rest-server/api/v1/jobs")
    assert (reply.status_code, reply.json()["code"]) == (401, "S401")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"jobName": "pcm-1"}, "S202"),
        ({"gpuType": "V100"}, "S202"),
        ({"retryCount": 11}, "S202"),
        ({"image": ""}, "S201"),
        ({"role": {"shmMB": 16385}}, "S202"),
        ({"role": {"cpuNumber": "4"}}, "S202"),
        ({"volumes": [{"hostPath": {"path": "/a", "mountPath": "b"}}]}, "S202"),
    ],
)
def test_a_bad_create_makes_no_job(emu, api, fields, code):
    assert (api.submit(**fields)["code"], emu.jobs()) == (code, [])


def test_an_unknown_job_is_a_success_with_nothing_in_it(api):
    assert api.call("GET", "v1/jobs/none") == {"code": "S000", "msg": "success", "payload": None}
    assert api.call("DELETE", "v1/jobs/none") == {"code": "S000", "msg": "success"}


def test_s410_means_overload_on_create_and_already_stopped_on_stop(emu, api, eventually):
    id = api.create()
    assert api.call("DELETE", f"v1/jobs/{id}")["code"] == "S000"
    eventually(lambda: api.payload(f"v1/jobs/{id}")["jobStatus"]["state"] == "STOPPED")
    assert api.call("DELETE", f"v1/jobs/{id}")["code"] == "S410"
    emu.overloaded = True
    assert (api.submit()["code"], len(emu.jobs())) == ("S410", 1)


def test_a_waiting_job_has_no_pods_and_completes_at_the_present_time(emu, api):
    emu.pending_for = None
    id = api.create()
    before = int(time.time() * 1000)
    job = api.payload(f"v1/jobs/{id}")
    assert (job["jobStatus"]["state"], job["taskRoles"]) == ("WAITING", {})
    assert job["jobStatus"]["completedTime"] >= before
    emu.start_job(id)
    emu.finish(id, "failed", exit_code=137)
    assert api.payload(f"v1/jobs/{id}")["taskRoles"]["task1"]["taskStatuses"][0]["exitCode"] == 137


def test_a_create_that_the_cluster_refused_is_listed_and_turns_stopped(emu, api, eventually):
    emu.cluster_refuses = True
    assert api.submit()["code"] == "S100"
    eventually(lambda: api.payload("v1/jobs")["jobs"][0]["state"] == "STOPPED")
    assert emu.jobs()[0].started_at is None


def test_the_name_filter_is_a_prefix_or_is_ignored(emu, api):
    ids = [api.create(jobName=name) for name in ("pcm1", "pcm1", "pcm12", "other")]
    page = api.payload("v1/jobs?jobName=pcm1&offset=1")
    assert (page["totalSize"], [job["id"] for job in page["jobs"]]) == (3, [ids[1], ids[0]])
    emu.ignores_name_filter, emu.count_key = True, "total_size"
    assert api.payload("v1/jobs?jobName=pcm1")["total_size"] == 4


def test_a_page_of_a_large_account_is_cut_to_twenty(emu, api):
    for number in range(10_000):
        emu.add_job(f"j{number}", "succeeded")
    names = [job["name"] for job in api.payload("v1/jobs?size=500")["jobs"]]
    assert names == [f"j{number}" for number in range(9999, 9979, -1)]


def test_logs_scroll_by_whole_lines_until_released(emu, api):
    id = api.create()
    emu.write_log(id, b"a\nb\nc\nunfinished")
    query = {"match": {"kubernetes.pod.name": f"{id}-task1-0"}}
    body = {"size": "2", "sort": "log.offset", "query": query}
    pages = [api.send_to("POST", "es/_search?scroll=5m", json=body).json()]
    cursor = {"scroll": "5m", "scroll_id": pages[0]["_scroll_id"]}
    pages += [api.send_to("POST", "es/_search/scroll", json=cursor).json() for _ in range(2)]
    lines = [[hit["_source"]["message"] for hit in page["hits"]["hits"]] for page in pages]
    assert (lines, emu.open_scrolls) == ([["a", "b"], ["c"], []], 1)
    assert api.send_to("DELETE", "es/_search/scroll", json=cursor).json()["num_freed"] == 1
    assert api.send_to("POST", "es/_search/scroll", json=cursor).status_code == 404


def test_jupyter_lab_makes_a_notebook_and_counts_in_its_queue(emu, api):
    assert emu.job(api.create(role={"command": "cd /; jupyter lab --port=80"})).kind == "notebook"
    queues = api.payload("v2/queuesdetail")
    assert [queues[code]["JobScheduleInfo"]["Running"] for code in ("a100", "openidgx")] == [1, 0]


def test_public_and_own_images_are_listed_separately(api):
    paths = [f"v1/image/{which}/?pageIndex=1&pageSize=5" for which in ("public/list", "list")]
    assert [[row["name"] for row in api.payload(p)["rows"]] for p in paths] == [["torch"], ["own"]]
