"""What a job shows of its document: its labels, and all but the values of `env`."""

import json

import pytest

from pcm import InvalidInput, JobSpec, KeyConflict, Refused
from pcm.store.tables.jobs import jobs
from tests.support.rig import JOB

SECRET = "env-value-5c1e"
LABELS = {"team": "vision", "example.org/实验": 'a "b"=c'}


def test_the_document_is_shown_without_env_and_can_be_submitted_again(sql_rig, serve):
    alice = serve(sql_rig).client("alice")
    written = JOB | {"params": {"b": 1, "a": 2}, "labels": LABELS, "max_runtime": "90m"}

    job = alice.submit(written | {"env": {"TOKEN": SECRET}})

    for shown in (job, alice.get(job.id), *sql_rig.client.list(label=LABELS)):
        assert (shown.labels, shown.env_names) == (LABELS, ("TOKEN",))
        assert JobSpec.from_mapping(shown.document) == JobSpec.from_mapping(written)
        assert SECRET not in f"{json.dumps(shown.to_json())} {vars(shown)}"
    assert alice.submit(job.document).document == job.document
    assert len(alice.list(label=LABELS)) == 2


def test_a_job_shows_the_folder_that_a_copy_of_it_needs(sql_rig, serve):
    alice = serve(sql_rig).session("alice")
    first = alice.post("/v1/jobs", params={"folder": "/home/alice/实验"}, json=JOB).json()
    read = alice.get(f"/v1/jobs/{first['id']}").json()

    alice.post("/v1/jobs", params={"folder": read["folder"]}, json=read["document"])
    alice.post("/v1/jobs", json=read["document"])

    assert first["folder"] == "/home/alice/实验"
    listed = alice.get("/v1/jobs").json()["items"]
    assert [each["folder"] for each in listed] == [None, first["folder"], first["folder"]]


def test_a_release_leaves_the_shown_document_as_it_was_submitted(rig):
    saved = rig.client.submit(JOB | {"hold": True, "env": {"TOKEN": SECRET}})

    assert rig.client.release(saved.id).document == saved.document == JOB | {"hold": True}


@pytest.mark.parametrize(
    "damage",
    [
        {"nev": {"TOKEN": SECRET}},
        {"env": SECRET},
        {"labels": [1]},
        {"resources": {"cpu": "x"}},
        {"max_runtime": "soon"},
        {"max_wait": "soon"},
        {"max_runtime": "0s"},
        {"max_runtime": "3651d"},
    ],
)
def test_a_damaged_document_is_not_shown(rig, damage):
    job_id = rig.submit(labels=LABELS)
    with rig.db.write() as tx:
        tx.run(jobs.update().values(document=JOB | damage))

    job = rig.client.get(job_id)

    assert (job.document, job.labels, job.env_names) == (None, {}, ())


@pytest.mark.parametrize(
    "fields",
    [
        {"image": {"west": "img1"}},
        {"output": {"east": None}},
        {"command": {"west": "true"}, "code": {"east": "a/train.py", "west": None}},
        {"command": {"west": "true"}, "code": "a"},
        {"replicas": {"west": 1}},
        {"dataset": {"east": ["a", "b"]}},
    ],
)
def test_a_stored_job_has_the_candidates_that_its_submit_showed(build, east, west, fields):
    client = build(east=east, west=west, started=False).client

    for hold in (False, True):
        job = client.submit(JOB | fields | {"hold": hold})
        assert client.get(job.id) == job


def test_a_dependency_on_another_users_job_is_concealed(api, rig):
    alice, own, hidden = api.client("alice"), rig.submit(), rig.submit(user="bob")
    job_id = rig.submit(after=[own, hidden])

    job = alice.get(job_id)

    assert job.document["after"] == [own, "another user's job"]
    assert hidden not in json.dumps([each.to_json() for each in (job, *alice.list())])
    assert rig.client.get(job_id).document["after"] == [own, hidden]
    with pytest.raises(Refused, match="after"):
        alice.submit(job.document)


def test_labels_pass_to_a_sweeps_jobs_and_to_a_restart(sql_rig):
    client = sql_rig.client
    sweep = client.submit_sweep(JOB | {"labels": LABELS, "sweep": {"grid": {"a": [1, 2]}}})
    copy = client.restart(client.stop(sweep.jobs[0]).id)

    found = client.list(label=LABELS)

    assert {job.id: job.labels for job in found} == dict.fromkeys([*sweep.jobs, copy.id], LABELS)


def test_labels_do_not_divide_the_queue_but_do_count_for_a_key(rig):
    rig.submit()
    first = rig.submit(key="k", labels={"a": 1, "b": True})

    with rig.db.read() as tx:
        assert len({(row.shape, row.lane) for row in tx.run(jobs.select())}) == 1
    assert rig.submit(key="k", labels={"b": "true", "a": "1"}) == first
    with pytest.raises(KeyConflict, match="labels"):
        rig.submit(key="k", labels={"a": 2})


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (["a=b"], "expected a mapping"),
        ({"a=b": "c"}, "cannot be a label's name"),
        ({"a" * 64: "b"}, "at most 63"),
        ({"a": "b" * 256}, "longer than 255"),
        ({"a": ""}, "must not be empty"),
        ({"a": "b\nc"}, "one line"),
        ({"a": {"b": "c"}}, "single value"),
        ({"a": 1, " a": 2}, "twice"),
        ({f"n{n}": n for n in range(21)}, "at most 20"),
    ],
)
def test_bad_labels_are_refused(labels, words):
    with pytest.raises(InvalidInput, match=f"labels.*{words}"):
        JobSpec.from_mapping(JOB | {"labels": labels})


def test_the_longest_labels_fit_in_the_indexes(sql_rig):
    def text(length, start):
        return "".join(chr(0x20000 + (start + n * 7919) % 40_000) for n in range(length))

    labels = {text(63, n): text(255, n + 99) for n in range(20)}
    job_id = sql_rig.submit(user=text(255, 500), name=text(255, 600), labels=labels)

    assert [job.id for job in sql_rig.client.list(label=labels)] == [job_id]
