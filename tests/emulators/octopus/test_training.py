import re
import time

import pytest

DATASET = {"dataSetId": "ds-19c2", "dataSetVersion": "V3"}
ALGORITHM = {"algorithmId": "algo-7f3a", "algorithmVersion": "V1"}
INVALID = (10003, 1)
UNDECODABLE = (10024, 11)


def test_a_created_job_is_recorded_and_reported(emu, api):
    fields = {"role": {"envs": {"SEED": "1"}}, **DATASET}
    id = api.create("n" * 40, **fields)
    job, wire = emu.job(id), api.get(id)
    assert re.fullmatch(r"[a-z][a-z0-9]{31}", id)
    assert (job.kind, job.env, job.spec_id) == ("train", {"SEED": "1"}, "a100-1")
    assert job.request == api.body("n" * 40, **fields)
    assert (wire["status"], wire["dataSetId"], wire["imageId"]) == ("running", "ds-19c2", "")
    assert (wire["startedAt"], wire["completedAt"]) == (int(job.started_at), 0)
    assert wire["config"][0]["replicaStates"] == [{"key": "task0-0", "state": "running"}]
    listed = api.page()["trainJobs"][0]["config"][0]
    assert (listed["replicaStates"], listed["parameters"]) == (None, None)
    assert listed["resourceSpecPrice"] == 2


@pytest.mark.parametrize(
    ("fields", "codes"),
    [
        ({"name": ""}, INVALID),
        ({"name": "n" * 41}, INVALID),
        ({"desc": "d" * 301}, INVALID),
        ({"resourcePool": ""}, INVALID),
        ({"imageUrl": None}, INVALID),
        ({"config": []}, INVALID),
        ({"role": {"command": ""}}, INVALID),
        ({"role": {"name": "n" * 41}}, INVALID),
        ({"role": {"taskNumber": 0}}, INVALID),
        ({"role": {"minFailedTaskCount": 2}}, INVALID),
        ({"role": {"minSucceededTaskCount": None}}, INVALID),
        ({"role": {"taskNumber": "1"}}, UNDECODABLE),
        ({"role": {"taskNumber": 1.0}}, UNDECODABLE),
        ({"role": {"taskNumber": True}}, UNDECODABLE),
        ({"role": {"envs": {"SEED": 1}}}, UNDECODABLE),
        ({"role": {"resourceSpecId": "other"}}, (11014, 11)),
        ({"resourcePool": "other"}, (15023, 1)),
        ({"imageId": "other"}, (13004, 6)),
        ({**DATASET, "dataSetVersion": "V9"}, (10054, 6)),
        ({"algorithmId": "algo-7f3a"}, (10054, 6)),
        ({"preTrainModelId": "m2", "preTrainModelVersion": "V1"}, (10054, 6)),
        ({"mounts": [{"nfs": {"server": "nfs.example.test", "path": "/"}}]}, (15024, 2)),
    ],
)
def test_a_bad_create_makes_no_job(emu, api, fields, codes):
    assert api.refusal("POST", api.JOBS, json=api.body(**fields)) == codes
    assert emu.jobs() == []


@pytest.mark.parametrize(
    ("state", "id", "codes"),
    [
        ("forbidden", "img1", (15001, 5)),
        ("forbidden", "ds-19c2", (15002, 5)),
        ("forbidden", "algo-7f3a", (15003, 5)),
        ("not_ready", "img1", (15008, 2)),
        ("not_ready", "ds-19c2", (15008, 2)),
        ("not_ready", "algo-7f3a", (15009, 2)),
    ],
)
def test_an_input_that_cannot_be_used_is_refused(emu, api, state, id, codes):
    getattr(emu, state).add(id)
    body = api.body(imageId="img1", **DATASET, **ALGORITHM)
    assert api.refusal("POST", api.JOBS, json=body) == codes


def test_an_empty_balance_refuses_new_jobs(emu, api):
    emu.balance = 0
    assert api.refusal("POST", api.JOBS, json=api.body()) == (15006, 2)


def test_a_misspelt_field_is_ignored(api):
    assert api.get(api.create(datasetId="ds-19c2"))["dataSetId"] == ""


def test_several_nodes_or_roles_need_a_distributed_job(emu, api):
    assert emu.job(api.create("a", role={"taskNumber": 4})).nodes == 1
    assert emu.job(api.create("b", role={"taskNumber": 4}, isDistributed=True)).nodes == 4
    (role,) = api.body()["config"]
    two = api.body(config=[role, {**role, "name": "worker"}])
    assert api.refusal("POST", api.JOBS, json=two) == INVALID
    unnamed = api.body(config=[role, role], isDistributed=True)
    assert api.refusal("POST", api.JOBS, json=unnamed) == (15022, 1)


@pytest.mark.parametrize(
    ("fields", "line"),
    [({}, "python t.py--lr=0.1 --tag=a b "), (ALGORITHM, "python t.py --lr=0.1 --tag=a b ")],
)
def test_parameters_are_appended_unquoted(emu, api, fields, line):
    pairs = [("lr", "0.1"), ("", "x"), ("flag", ""), ("tag", "a b")]
    role = {"parameters": [{"key": key, "value": value} for key, value in pairs]}
    job = emu.job(api.create(role=role, **fields))
    assert (job.command, job.params) == (line, {"lr": "0.1", "tag": "a b"})


def test_a_name_is_taken_in_any_case_until_its_job_is_deleted(emu, api):
    id = api.create("pcm-a")
    assert api.refusal("DELETE", api.JOBS, json={"jobIds": [id]}) == (15005, 11)
    emu.finish(id, "succeeded")
    assert api.refusal("POST", api.JOBS, json=api.body("PCM-A")) == (15011, 1)
    api.payload("DELETE", api.JOBS, json={"jobIds": [id]})
    assert api.refusal("GET", f"{api.JOBS}/{id}") == (10054, 6)
    api.create("PCM-A")
    assert (api.names(), len(emu.jobs())) == (["PCM-A"], 2)


def test_a_workspace_scopes_names_and_lists(api):
    api.create("a")
    api.session.headers["Octopus-Space-Id"] = "team"
    assert api.names() == []
    assert api.get(api.create("a"))["workspaceId"] == "team"


def test_another_users_job_is_refused_like_a_missing_header(emu, api):
    job = emu.add_job("theirs", user_id="someone-else")
    assert api.refusal("POST", f"{api.JOBS}/{job.id}/stop", json={}) == (16001, 1)
    assert (api.names(), job.active) == ([], True)


def test_a_stop_acts_at_once_and_a_second_is_refused(emu, api):
    id = api.create()
    api.payload("POST", f"{api.JOBS}/{id}/stop", json={})
    job, wire = emu.job(id), api.get(id)
    assert (wire["status"], wire["completedAt"]) == ("stopped", int(job.ended_at))
    assert api.refusal("POST", f"{api.JOBS}/{id}/stop", json={}) == (15007, 13)
    assert job.stop_requests == 2


def test_a_waiting_job_is_preparing_at_first(emu, api):
    emu.pending_for, emu.preparing_for = None, 3600
    id = api.create("a")
    emu.preparing_for = 0
    assert [api.get(each)["status"] for each in (id, api.create("b"))] == ["preparing", "pending"]
    emu.start_job(id)
    emu.requeue(id)
    assert api.get(id)["status"] == "pending"


@pytest.mark.parametrize("ran", [False, True])
def test_a_job_that_never_went_from_pending_to_running_has_no_times(emu, api, ran):
    emu.pending_for = None
    id = api.create()
    if ran:
        emu.skip_pending(id)
        assert api.get(id)["status"] == "running"
    emu.finish(id, "failed")
    wire = api.get(id)
    assert (wire["status"], wire["startedAt"], wire["completedAt"]) == ("failed", 0, 0)


def test_run_seconds_span_start_to_completion(emu, api):
    job = emu.add_job("old", "succeeded", created_at=time.time() - 100)
    assert api.get(job.id)["runSec"] == int(job.ended_at) - int(job.created_at) >= 100


def test_a_raw_status_is_reported_until_withdrawn(emu, api):
    id = api.create()
    emu.set_status(id, "suspended")
    assert (api.get(id)["status"], api.names(status="suspended")) == ("suspended", ["pcm-1"])
    emu.set_status(id, None)
    assert api.get(id)["status"] == "running"


@pytest.mark.parametrize(
    ("query", "names"),
    [
        ({}, ["other", "pcm_1", "pcm-1"]),
        ({"pageSize": 2, "pageIndex": 2}, ["pcm-1"]),
        ({"pageIndex": 2}, []),
        ({"searchKey": "M_1"}, ["pcm_1", "pcm-1"]),
        ({"searchKey": "o%r"}, ["other"]),
        ({"status": "failed"}, ["pcm_1"]),
        ({"createdAtGte": 200}, ["other", "pcm_1"]),
        ({"createdAtLt": 200}, ["pcm-1"]),
    ],
)
def test_lists_are_filtered_and_newest_first(emu, api, query, names):
    emu.add_job("other", created_at=300)
    emu.add_job("pcm-1", created_at=100)
    emu.add_job("pcm_1", "failed", created_at=200)
    assert api.names(**query) == names


@pytest.mark.parametrize(
    ("query", "codes"),
    [
        ({"pageSize": 10}, INVALID),
        ({"pageIndex": 1}, INVALID),
        ({"pageIndex": 1, "pageSize": 101}, INVALID),
        ({"pageIndex": 1, "pageSize": 10, "orderBy": "desc"}, (10051, 11)),
    ],
)
def test_a_bad_list_query_is_refused(api, query, codes):
    assert api.refusal("GET", api.JOBS, params=query) == codes


def test_a_repeated_list_shows_every_change_since_the_last(emu, api):
    first, second = emu.add_job("pcm-1"), emu.add_job("pcm-2")
    changes = [
        (lambda: None, ["pcm-2", "pcm-1"]),
        (lambda: emu.add_job("pcm-3"), ["pcm-3", "pcm-2", "pcm-1"]),
        (lambda: emu.set_status(first.id, "unknown"), ["pcm-3", "pcm-2"]),
        (lambda: emu.finish(second.id), ["pcm-3"]),
        (lambda: setattr(emu.faults, "listing_delay", 3600), []),
    ]
    for change, names in changes:
        change()
        assert api.names(searchKey="pcm", status="running") == names


@pytest.mark.parametrize("wait", ["pending_for", "preparing_for", "listing_delay"])
def test_a_repeated_list_shows_what_the_passing_of_time_changes(emu, api, monkeypatch, wait):
    emu.pending_for, emu.preparing_for, emu.run_for = None, 0, None
    setattr(emu.faults if wait == "listing_delay" else emu, wait, 60)
    status = "running" if wait == "pending_for" else "pending"
    api.create("a")
    assert api.names(status=status) == api.names(status=status) == []

    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)

    assert api.names(status=status) == ["a"]


def test_only_events_tell_why_a_job_failed(emu, api):
    id = api.create()
    emu.finish(id, "failed", message="out of memory")
    query = {"id": id, "pageIndex": 1, "pageSize": 10, "taskIndex": 0, "replicaIndex": 0}
    events = api.payload("GET", f"{api.JOBS}event", params=query)["jobEvents"]
    assert events[-1]["message"] == "out of memory"
    assert "out of memory" not in str(api.get(id))


@pytest.mark.parametrize(
    "route",
    [
        "/log/user/trainjob/{id}/task0/{replica}/index.log",
        "/openaiserver/v1/trainmanage/trainjob/{id}/task/task0/replica/{replica}/log",
    ],
)
def test_a_log_needs_no_token_and_is_an_html_404_until_written(emu, api, route):
    id = api.create()
    del api.session.headers["Authorization"]

    def read(replica):
        return api.session.get(emu.url + route.format(id=id, replica=replica), timeout=30)

    missing = read(0)
    assert (missing.status_code, missing.headers["Content-Type"]) == (404, "text/html")
    emu.write_log(id, b"one\n")
    emu.write_log(id, b"\xfftwo\n")
    assert (read(0).content, read(1).status_code) == (b"one\n\xfftwo\n", 404)


@pytest.mark.parametrize(
    ("wanted", "status", "content_range", "content"),
    [
        ("bytes=4-", 206, "bytes 4-9/10", b"456789"),
        ("bytes=2-3", 206, "bytes 2-3/10", b"23"),
        ("bytes=8-99", 206, "bytes 8-9/10", b"89"),
        ("bytes=-3", 206, "bytes 7-9/10", b"789"),
        ("bytes=-99", 206, "bytes 0-9/10", b"0123456789"),
        ("lines=1-", 200, None, b"0123456789"),
        ("bytes=10-", 416, "bytes */10", None),
        ("bytes=-0", 416, "bytes */10", None),
    ],
)
def test_a_log_is_served_by_range(emu, api, wanted, status, content_range, content):
    id = api.create()
    emu.write_log(id, b"0123456789")
    url = f"{emu.url}/log/user/trainjob/{id}/task0/0/index.log"
    response = api.session.get(url, headers={"Range": wanted}, timeout=30)
    assert (response.status_code, response.headers.get("Content-Range")) == (status, content_range)
    assert (response.content if response.ok else None) == content


def test_a_replica_of_a_distributed_job_can_have_its_own_log(emu, api):
    id = api.create(role={"taskNumber": 2}, isDistributed=True)
    emu.write_log(id, b"rank 0")
    emu.write_replica_log(id, b"rank 1", replica=1)
    logs = [api.send("GET", f"{api.JOBS}/{id}/task/task0/replica/{n}/log") for n in range(3)]
    assert [log.content for log in logs[:2]] == [b"rank 0", b"rank 1"]
    assert logs[2].status_code == 404


def test_without_a_main_role_a_failed_pod_runs_the_job_three_times(emu, api):
    id, phases = api.create(), []
    for _ in range(3):
        emu.start_job(id)
        emu.fail_pod(id)
        phases.append(emu.job(id).phase)
    assert phases == ["pending", "pending", "failed"]


def test_output_with_no_algorithm_is_filed_under_the_newest_model_or_not_at_all(emu, api):
    def filed(name, **fields):
        id = api.create(name=name, **fields)
        emu.write_output(id)
        emu.finish(id, "failed")
        return emu.filed_as(id)

    emu.copying_for = emu.version_gap = 0
    assert filed("a") == "m1:V2"
    emu.models.clear()
    assert filed("b") is None
    model, version = filed("c", **ALGORITHM).split(":")
    assert (version, filed("d", **ALGORITHM), filed("e")) == ("V1", f"{model}:V2", f"{model}:V3")
