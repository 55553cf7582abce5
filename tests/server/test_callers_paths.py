"""A path or a URL that a caller sends is text: neither the server nor a worker follows it."""

import json
import select
import socket
from pathlib import Path

import pytest

from pcm.store import jobs

OPEN = {"type": "local", "open_to_users": True}
PRIVATE = "what-only-the-host-knows"


@pytest.fixture
def private_file(tmp_path):
    (file := tmp_path / "private.txt").write_text(PRIVATE)
    return file


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def stored_folder(rig, job_id):
    with rig.db.read() as tx:
        return jobs.documents(tx, [job_id])[job_id].folder


def test_the_server_gives_no_job_its_own_working_directory(api, rig):
    alice, job = api.session("alice"), {"image": "img1", "command": "true"}

    ids = [
        alice.post("/v1/jobs", json=job).json()["id"],
        alice.post("/v1/job-batches", json={"documents": [job]}).json()["items"][0]["id"],
        *alice.post("/v1/sweeps", json=job | {"sweep": {"grid": {"x": [1]}}}).json()["jobs"],
    ]
    given = alice.post("/v1/jobs", json=job, params={"folder": "/shared/alice"}).json()["id"]

    assert [stored_folder(rig, each) for each in ids] == [None] * 3
    assert stored_folder(rig, given) == "/shared/alice"


@pytest.mark.parametrize("folder", [".", "~", "src", "/a\0b"])
def test_a_folder_must_be_an_absolute_path(api, folder):
    job = {"image": "img1", "command": "true"}

    reply = api.session("alice").post("/v1/jobs", json=job, params={"folder": folder})

    assert reply.status_code == 422
    assert "folder" in reply.text


@pytest.mark.parametrize("folder", [None, "/home/on/a/laptop", "/" + "x" * 300, "/dev/null/x"])
def test_a_job_from_another_machine_runs_on_local_in_a_folder_of_its_own(build, serve, folder):
    rig = build(here=OPEN)
    alice = serve(rig).session("alice")

    command, script = (
        alice.post("/v1/jobs", json=job, params={"folder": folder}).json()["id"]
        for job in ({"command": "pwd"}, {"script": "train.py"})
    )

    name = rig.reach(command, "succeeded").attempts[0].remote_id
    assert Path(rig.answer(rig.client.logs, command).text.strip()).parent.name == name
    message = rig.reach(script, "failed").reason.message
    assert "no script train.py in the job's folder, which is not on the worker's host" in message
    assert "no files" in message


def test_a_closed_platform_does_not_say_whether_a_path_exists(build, serve, private_file):
    alice = serve(build(here={"type": "local"})).session("alice")

    def answers(path):
        job = {"script": path, "code": path, "dataset": path, "output": path}
        routes = ("/v1/jobs", "/v1/plans")
        return [alice.post(each, json=job, params={"folder": path}).json() for each in routes]

    assert answers(str(private_file)) == answers(f"{private_file}.absent")


def test_no_text_in_a_job_or_a_release_is_read_expanded_or_fetched(
    api, rig, east, private_file, listener, monkeypatch
):
    monkeypatch.setenv("PRIVATE", PRIVATE)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/image"
    texts = [str(private_file), f"file://{private_file}", f"@{private_file}", "${PRIVATE}", url]
    named = {f"x{number}": text for number, text in enumerate(texts)}
    job = {"name": "${PRIVATE}", "command": " ".join(texts), "env": named, "params": named}
    delivery = {"clusterID": "east", "jsonData": json.dumps({"id": url})}
    results = [{"status": True, "clusters": [delivery]}]
    alice = api.client("alice")

    saved = alice.submit(job | {"hold": True})
    alice.release(saved.id, {"scheduledDatas": [{"dataType": "image", "results": results}]})
    rig.reach(saved.id, "running")

    sent = repr(east.jobs())
    assert all(text in sent for text in texts)
    assert PRIVATE not in sent + rig.dump()
    assert select.select([listener], [], [], 0)[0] == []


def test_a_yaml_tag_includes_no_file(api, rig, private_file):
    text = f"image: img1\ncommand: !include {private_file}\n"

    reply = api.session("alice").post("/v1/jobs", data=text)

    assert reply.status_code == 422
    assert PRIVATE not in reply.text


@pytest.mark.parametrize("parameter", ["source", "timezone", "encoding"])
def test_an_import_reads_only_its_body(api, private_file, parameter):
    operator = api.session("root", "operator")

    def answer(path):
        reply = operator.post("/v1/imports", data=b"a,b\n1,2\n", params={parameter: path})
        return reply.status_code, reply.text.replace(Path(path).name, "")

    present, absent = answer(str(private_file)), answer(str(private_file.with_name("missing.txt")))

    assert present == absent
    assert present[0] == 422
