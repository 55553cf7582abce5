import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from pcm.emulators.faults import DropReply, ErrorReply, Stall

SERVICE = {"job_type": "ONLINEINFERENCE", "boot_file": "app.py"}
DEBUG = {"job_type": "DEBUG", "boot_file": ""}


def test_parameters_reach_the_job_unchanged_and_come_back_escaped(emu, api):
    params = json.dumps({"parameter": [{"label": "q", "value": "a<b & 'c'"}]})
    id = api.create(params=params, description='<b>x</b> "y"', work_server_number=2)
    assert (emu.job(id).params, emu.job(id).nodes) == ({"q": "a<b & 'c'"}, 2)
    task = api.task(id)
    assert task["parameters"]["parameter"][0]["value"] == "a&lt;b &amp; &#39;c&#39;"
    assert (task["id"], task["status"], task["description"]) == (4711, "RUNNING", "x &#34;y&#34;")


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"spec_id": "12"}, 422),
        ({"cluster": ""}, 422),
        ({"time_limit": 25}, 422),
        ({"cluster": "OpenICloudbrainOne"}, 9001),
        ({"display_job_name": "Pcm-1"}, 9001),
        ({"display_job_name": "p" * 37}, 9001),
        ({"description": "字" * 334}, 9001),
        ({"params": '{"parameter":[{"label":"n","value":3}]}'}, 9001),
        ({"branch_name": "dev", "boot_file": "x.sh"}, 2020),
        ({"boot_file": "x.sh"}, 2015),
        ({"boot_file": "x.py"}, 2014),
        ({"work_server_number": 3}, 2016),
        ({"spec_id": 21}, 2003),
        ({"spec_id": 14, "has_internet": 2}, 2003),
        ({"dataset_uuid_str": "5b1e0c;other", "pretrain_model_id_str": "m2"}, 2007),
        ({"pretrain_model_id_str": "m2"}, 2008),
        ({**SERVICE, "compute_source": "NPU", "spec_id": 21}, 2003),
        ({**SERVICE, "branch_name": "dev"}, 2014),
        ({**SERVICE, "endPoint": "svc"}, 2030),
        ({**SERVICE, "endPoint": "svc", "port": 8000}, 9009),
        ({**DEBUG, "branch_name": "dev", "spec_id": 99}, 2003),
    ],
)
def test_a_bad_create_gets_the_first_code_that_applies(emu, api, fields, code):
    assert api.attempt(**fields) == code
    assert emu.jobs() == []


def test_the_balance_must_cover_every_node(emu, api):
    emu.balance = 11.5
    assert api.attempt(work_server_number=2) == 2006
    assert api.attempt() == 0


def test_a_resent_create_meets_the_limit_before_the_name(emu, api):
    emu.faults.inject(DropReply())
    with pytest.raises(requests.ConnectionError):
        api.attempt()
    assert (api.attempt(), api.attempt(**SERVICE)) == (2004, 0)
    emu.finish("4711")
    assert api.attempt() == 2005
    assert api.code("POST", "/ai_task/del", id=4711) == 0
    assert api.attempt() == 0


def test_a_create_that_overlaps_another_of_its_type_gets_99(emu, api):
    emu.limit = 5
    stall = emu.faults.inject(Stall(after=False))
    with ThreadPoolExecutor() as pool:
        first = pool.submit(api.attempt)
        assert stall.reached.wait(30)
        codes = (api.attempt(display_job_name="pcm-2"), api.attempt(**DEBUG))
        stall.release()
        assert (first.result(), codes) == (0, (99, 0))
    emu.faults.inject(ErrorReply(9009))
    assert [api.attempt(display_job_name="pcm-2") for _ in range(2)] == [9009, 0]


def test_a_stop_does_nothing_until_the_job_is_handed_over(emu, api):
    emu.pending_for, emu.preparing_for, emu.stopping_for = None, math.inf, None
    id = api.create()
    assert api.data("POST", "/ai_task/stop", id=id)["status"] == "PREPARING"
    assert api.code("GET", "/ai_task/log/download", id=id) == 404
    emu.hand_over(id)
    assert api.task(id)["status"] == "WAITING"
    assert api.data("POST", "/ai_task/stop", id=id)["status"] == "STOPPING"
    assert api.names(job_status="nostop") == []
    assert api.code("POST", "/ai_task/del", id=id) == 99
    assert api.attempt(display_job_name="pcm-2") == 0


@pytest.mark.parametrize("fields", [{"image_id": "other"}, {"image_url": ""}, {"branch_name": ""}])
def test_some_faults_show_only_after_the_create(emu, api, fields):
    id = api.create(**fields)
    assert (api.task(id)["status"], emu.job(id).started_at) == ("CREATED_FAILED", None)


def test_unknown_deleted_and_foreign_jobs_are_403_and_a_bad_token_401(emu, api):
    gone, foreign = api.create(), emu.add_job("theirs", user="bob").id
    emu.forget(gone)
    assert [api.code("GET", "/ai_task/brief", id=id) for id in (1, gone, foreign)] == [403] * 3
    assert (api.names(), api.attempt(display_job_name="theirs")) == ([], 2005)
    assert api.code("GET", "/alice/other/ai_task", id=gone) == 404
    emu.change_secret("x" * 40)
    assert api.code("GET", "/ai_task", id=gone) == 401


def test_the_list_filters_and_pages_ten_thousand_jobs(emu, api):
    for n in range(10_000):
        emu.add_job(f"old-{n}", "succeeded")
    api.create(**DEBUG)
    assert api.names(q="OLD-9999") == ["old-9999"]
    assert api.names(page=2, pageSize=2) == ["old-9998", "old-9997"]
    assert len(api.names(q="alice", pageSize=101)) == 10
    assert api.names(job_status="nostop") == api.names(job_type="DEBUG") == ["pcm-1"]
    assert api.names(job_status="other", exclude_status="SUCCEEDED,FAILED") == ["pcm-1"]


def test_the_list_lags_until_a_detail_call_refreshes_it(emu, api):
    emu.refresh_every = 60
    id = api.create()
    emu.finish(id)
    assert api.names(job_status="PREPARING") == ["pcm-1"]
    assert api.task(id)["status"] == "SUCCEEDED"
    assert api.names(job_status="SUCCEEDED") == ["pcm-1"]


def test_the_log_is_trimmed_and_ends_with_a_newline_and_the_diagnostics(emu, api):
    id = api.create()
    emu.write_log(id, b"\n epoch 1\n")
    assert api.data("GET", "/ai_task/log", id=id)["content"] == "epoch 1\n"
    emu.finish(id, "failed", message="OOMKilled")
    assert api.data("GET", "/ai_task/log", id=id)["content"] == "epoch 1\nOOMKilled"
    assert api.send("GET", "/ai_task/log/download", id=id).content == b"epoch 1\nOOMKilled"


def test_a_service_has_its_url_while_it_still_waits(emu, api):
    emu.pending_for, emu.preparing_for = None, math.inf
    id = api.create(**SERVICE)
    assert api.code("GET", "/ai_task/self_endpoint_url", id=id) == 9009
    emu.hand_over(id)
    assert api.data("GET", "/ai_task/self_endpoint_url", id=id)["url"].startswith("https://")
    emu.loading.add(id)
    assert api.code("GET", "/ai_task/self_endpoint_url", id=id) == 99


def test_a_notebook_has_a_token_while_it_runs_and_restarts_under_a_new_id(emu, api):
    id = api.create(**DEBUG)
    assert f"?token={emu.access_token(id)}" in api.data("GET", "/ai_task/debug_url", id=id)["url"]
    assert api.code("POST", "/ai_task/restart", id=id) == 2002
    emu.finish(id, "stopped")
    assert api.data("GET", "/ai_task/debug_url", id=id) == {"url": ""}
    assert api.data("POST", "/ai_task/restart", id=id)["id"] == 4712
    assert api.code("GET", "/ai_task", id=id) == 403


def test_ended_notebooks_count_towards_the_cap_until_deleted(emu, api):
    ids = [int(emu.add_job(f"nb-{n}", "stopped", kind="notebook").id) for n in range(5)]
    assert api.attempt(**DEBUG) == 2023
    reply = api.send("POST", "/ai_task/batch_del", {"id": [ids[0], 1]}).json()
    assert (reply["code"], reply["data"], api.attempt(**DEBUG)) == (99, [1], 0)


def test_specs_come_by_compute_source_with_the_limit_and_balance(api):
    api.create()
    query = {"job_type": "TRAIN", "compute_source": "GPU", "cluster_type": "C2Net"}
    data = api.data("GET", "/alice/demo/ai_task/creation/required", **query)
    assert [spec["id"] for spec in data["specs"]["has_internet"]] == [11, 12, 13]
    assert (data["not_stop_task_count"], data["can_create_more"]) == (1, False)
    assert (data["point_account"]["balance"], data["branches"]) == (1000, ["master"])
    assert api.code("GET", "/ai_task/creation/required", job_type="TRAIN") == 9001
    assert api.send("GET", "/user/repos").json()[0]["name"] == "demo"
