import hashlib
import hmac
import time

import pytest
import requests

from pcm.emulators.faults import ErrorReply
from pcm.emulators.modelarts import ModelArtsEmulator

JOBS, LEGACY, NOTEBOOKS = "v2/p1/training-jobs", "v1/p1/training-jobs", "v1/p1/notebooks"
A100 = "modelarts.example.1a100"


class Client(requests.Session):
    def __init__(self, emu):
        super().__init__()
        self.trust_env, self.emu = False, emu
        self.headers["X-Auth-Token"] = self.log_in().headers.get("X-Subject-Token")

    def log_in(self, password="example-pw"):
        user = {"name": "pcm", "password": password, "domain": {"name": "acct"}}
        identity = {"methods": ["password"], "password": {"user": user}}
        auth = {"identity": identity, "scope": {"project": {"name": "cn-example-1"}}}
        return self.call("POST", "iam/v3/auth/tokens", json={"auth": auth})

    def call(self, method, path, **options):
        return self.request(method, f"{self.emu.url}/{path}", timeout=30, **options)

    def read(self, path, **query):
        return self.call("GET", path, params=query).json()

    def submit(self, name="pcm-1", resource=(), **fields):
        algorithm = {"engine": {"image_url": "pcm/torch:2"}, "command": "run", **fields}
        spec = {"resource": {"flavor_id": A100, **dict(resource)}}
        body = {"kind": "job", "metadata": {"name": name}, "algorithm": algorithm, "spec": spec}
        return self.call("POST", JOBS, json=body)

    def create(self, **fields):
        return self.submit(**fields).json()["metadata"]["id"]

    def submit_legacy(self, name="pcm-1", **fields):
        config = {
            "worker_server_num": 1,
            "user_image_url": "i",
            "user_command": "run",
            "spec_id": 1,
            "app_url": "/b/code/",
            "boot_file_url": "/b/code/train.py",
            "data_url": "/b/data/",
        }
        return self.call("POST", LEGACY, json={"job_name": name, "config": config | fields})

    def submit_notebook(self, **fields):
        volume = {"category": "EVS", "ownership": "MANAGED"}
        body = {"name": "笔记-1", "flavor": A100, "image_id": "img1", "volume": volume}
        return self.call("POST", NOTEBOOKS, json=body | fields)


def refusal(reply):
    return reply.status_code, reply.json()["error_code"].removeprefix("ModelArts.")


def site(**options):
    return pytest.mark.parametrize("emu", [options], indirect=True)


@pytest.fixture
def emu(request):
    with ModelArtsEmulator(run_for=None, **getattr(request, "param", {})) as emulator:
        yield emulator


@pytest.fixture
def api(emu):
    with Client(emu) as client:
        yield client


def test_a_token_works_for_its_project_until_it_expires(emu, api):
    assert (api.log_in().status_code, api.log_in("wrong").status_code) == (201, 401)
    assert refusal(api.call("GET", "v2/p2/training-job-flavors")) == (404, "2786")
    emu.expire_tokens()
    assert refusal(api.submit()) == (401, "APIGW.0307")
    emu.expired_token_code = "ModelArts.2784"
    assert refusal(api.submit()) == (403, "2784")


@site(auth="aksk")
def test_a_signed_request_works_until_the_key_changes(emu, api):
    date, names = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), "host;x-project-id;x-sdk-date"
    lines = f"host:{emu.url.removeprefix('http://')}\nx-project-id:p1\nx-sdk-date:{date}\n"
    canonical = f"GET\n/{NOTEBOOKS}/\n\n{lines}\n{names}\n{hashlib.sha256().hexdigest()}"
    text = f"SDK-HMAC-SHA256\n{date}\n{hashlib.sha256(canonical.encode()).hexdigest()}"
    signature = hmac.digest(emu.settings()["secret_key"].encode(), text.encode(), "sha256").hex()
    proof = f"SDK-HMAC-SHA256 Access=EXAMPLEAK, SignedHeaders={names}, Signature={signature}"
    api.headers.update({"X-Sdk-Date": date, "X-Project-Id": "p1", "Authorization": proof})
    assert api.read(NOTEBOOKS)["total"] == 0
    emu.change_secret("another")
    assert refusal(api.call("GET", NOTEBOOKS)) == (401, "APIGW.0301")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"name": "a.b"}, "2788"),
        ({"command": ""}, "2806"),
        ({"environments": [{"name": "A", "value": "1"}]}, "2788"),
        ({"environments": {"1A": "x"}}, "2788"),
        ({"environments": {"A": "x" * 4097}}, "2788"),
        ({"code_dir": "/b/code/", "boot_file": "/b/other/t.py"}, "2788"),
        ({"inputs": [{"name": "d", "remote": {"obs": {"obs_url": "data"}}}]}, "2791"),
        ({"resource": {"flavor_id": "none"}}, "2763"),
        ({"resource": {"pool_id": "pool0001"}}, "2763"),
        ({"resource": {"node_count": 9}}, "2788"),
    ],
)
def test_a_bad_create_makes_no_job(emu, api, fields, code):
    assert (refusal(api.submit(**fields)), emu.jobs()) == ((400, code), [])


def test_a_name_is_taken_until_its_job_is_deleted(emu, api):
    id = api.create(parameters=[{"name": "a", "value": "b c"}])
    assert emu.job(id).command == "run --a=b c"
    assert refusal(api.submit()) == (400, "2751")
    assert api.read("v2/p1/training-job-names", job_name="pcm-1") == {"is_duplicate": True}
    assert api.call("DELETE", f"{JOBS}/{id}").status_code == 202
    assert refusal(api.call("GET", f"{JOBS}/{id}")) == (400, "2775")
    assert api.submit().status_code == 201


def test_the_offset_of_a_search_counts_pages_and_its_total_ignores_filters(emu, api):
    for name in ("a0", "a1", "a2", "a3", "a4", "b"):
        emu.add_job(name)
    filters = [{"key": "name", "operator": "like", "value": ["a"]}]
    body = {"offset": 1, "limit": 2, "filters": filters}
    page = api.call("POST", "v2/p1/training-job-searches", json=body).json()
    assert [job["metadata"]["name"] for job in page["items"]] == ["a2", "a1"]
    assert (page["total"], page["count"]) == (6, 5)
    filters[0]["key"] = "id"
    assert refusal(api.call("POST", "v2/p1/training-job-searches", json=body)) == (400, "2807")


def test_a_job_can_be_terminated_only_once(emu, api):
    emu.stopping_for = None
    path, body = f"{JOBS}/{api.create()}/actions", {"action_type": "terminate"}
    reply = api.call("POST", path, json=body)
    assert (reply.status_code, reply.json()["status"]["phase"]) == (202, "Terminating")
    assert refusal(api.call("POST", path, json=body)) == (409, "2796")


def test_a_log_is_not_ready_then_not_written_then_paged(emu, api):
    emu.pending_for = None
    id = api.create()
    preview, pages = f"{JOBS}/{id}/tasks/worker-0/logs/preview", f"{JOBS}/{id}/logs/worker-0"
    assert api.call("GET", preview).status_code == 204
    emu.start_job(id)
    assert refusal(api.call("GET", preview)) == (400, "2818")
    emu.write_log(id, "一\nb\nc\n".encode())
    assert api.read(preview) == {"content": "一\nb\nc\n", "current_size": 8, "full_size": 8}
    assert api.read(pages, order="asc", lines=2)["content"] == "b\nc\n"
    emu.logs_open_at_end = False
    first = api.read(pages, order="asc", lines=2)
    rest = api.read(pages, order="asc", base_line=first["end_line"])
    assert (first["content"], rest["content"]) == ("一\nb\n", "c\n")
    assert api.read(pages, lines=2)["content"] == "c\nb\n"


def test_an_npu_count_is_a_string_and_the_legacy_api_is_absent(api):
    flavors = api.read("v2/p1/training-job-flavors", flavor_type="Ascend")["flavors"]
    assert [flavor["flavor_info"]["npu"]["unit_num"] for flavor in flavors] == ["1", "8"]
    assert api.submit_legacy().status_code == 404


@site(api="v1")
def test_a_legacy_job_has_two_ids_and_integer_statuses(emu, api, eventually):
    made = api.submit_legacy().json()
    id = str(made["job_id"])
    path = f"{LEGACY}/{id}/versions/{made['version_id']}"
    assert (api.read(path)["status"], made["version_id"]) == (8, emu.version_id(id))
    assert api.read(f"{LEGACY}/{id}/versions/{id}")["error_message"]
    assert api.call("POST", f"{path}/stop").json() == {"is_success": True}
    eventually(lambda: api.read(path)["status"] == 12)
    late = api.call("POST", f"{path}/stop")
    assert (late.status_code, late.json()["is_success"]) == (200, False)
    emu.set_status(id, "20")
    assert api.read(path)["status"] == 20
    assert api.submit().status_code == 404


@site(api="v1")
def test_legacy_names_are_unique_and_sort_the_list_by_default(emu, api):
    for name in ("b", "a"):
        api.submit_legacy(name)
    assert refusal(api.submit_legacy("b")) == (400, "0103")
    emu.refuses_legacy_duplicates = False
    api.submit_legacy("b")
    emu.add_job("ab")
    assert [job["job_name"] for job in api.read(LEGACY)["jobs"]] == ["a", "ab", "b", "b"]
    newest = api.read(LEGACY, sortBy="create_time", order="desc", search_content="a")["jobs"]
    assert [job["job_name"] for job in newest] == ["ab", "a"]
    assert refusal(api.submit_legacy(spec_id="1")) == (400, "2788")


@site(api="v1")
def test_a_legacy_log_starts_from_its_latest_lines(emu, api):
    id = emu.add_job("j").id
    emu.write_log(id, b"a\nb\nc\n")
    path = f"{LEGACY}/{id}/versions/{emu.version_id(id)}"
    query = {"log_file": api.read(f"{path}/log/file-names")["log_file_list"][0], "order": "asc"}
    last = api.read(f"{path}/aom-log", lines=2, **query)
    before = api.read(f"{path}/aom-log", base_line=last["start_line"], **query)
    assert (last["content"], before["content"]) == ("b\nc\n", "a\n")


def test_notebook_names_repeat_and_a_busy_notebook_cannot_be_stopped(emu, api):
    emu.stopping_for = None
    id, _twin = (api.submit_notebook().json()["id"] for _ in range(2))
    assert api.read(NOTEBOOKS, name="笔记")["total"] == 2
    assert api.read(f"{NOTEBOOKS}/{id}")["token"] == emu.access_token(id)
    assert emu.job(id).time_limit == 3600
    assert api.call("POST", f"{NOTEBOOKS}/{id}/stop").json()["status"] == "STOPPING"
    assert refusal(api.call("POST", f"{NOTEBOOKS}/{id}/stop")) == (400, "6357")
    assert refusal(api.call("GET", f"{NOTEBOOKS}/none")) == (400, "6309")
    assert refusal(api.submit_notebook(duration=3600)) == (400, "2788")


def test_a_gateway_error_can_follow_a_create_that_worked(emu, api):
    emu.faults.inject(ErrorReply("APIGW.0201", after=True))
    assert (refusal(api.submit()), len(emu.jobs())) == ((502, "APIGW.0201"), 1)


@site(api="v1")
@pytest.mark.parametrize("keys", [["app_url", "boot_file_url"], ["data_url"]])
def test_a_legacy_job_needs_code_and_data(api, keys):
    assert refusal(api.submit_legacy(**dict.fromkeys(keys, ""))) == (400, "2788")


@site(api="v1")
@pytest.mark.parametrize(
    ("spec_id", "arguments", "status"),
    [(1, "true", 8), (3, "true", 11), (3, "s3:///b/code/ code/train.py /tmp/log/train.log", 8)],
)
def test_an_ascend_images_launcher_takes_the_code_and_not_a_command(
    api, spec_id, arguments, status
):
    command = f"bash /home/work/run_train.sh {arguments}"
    assert api.submit_legacy(spec_id=spec_id, user_command=command).json()["status"] == status


@site(api="v1")
def test_a_legacy_total_ignores_the_search(emu, api):
    emu.add_job("other")
    found = api.read(LEGACY, search_content="pcm")
    assert (found["job_total_count"], found["jobs"]) == (1, None)


def test_notebooks_have_flavours_of_their_own_and_are_listed_by_workspace(emu, api):
    small = api.read(f"{NOTEBOOKS}/flavors")["data"][-1]
    assert (small["id"], small["memory"]) == ("modelarts.vm.cpu.2u", 8388608)
    assert refusal(api.submit_notebook(flavor="modelarts.example.8npu")) == (400, "6323")
    emu.workspaces.add("w1")
    api.submit_notebook(workspace_id="w1")
    totals = [api.read(NOTEBOOKS, **{k: "w1"})["total"] for k in ("workspace_id", "workspaceId")]
    assert totals == [1, 0]
