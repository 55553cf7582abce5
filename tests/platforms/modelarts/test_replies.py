"""Replies and headers that the emulator does not produce."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from pcm.platforms import (
    AttemptState,
    Kind,
    Launch,
    NoSuchJob,
    Offer,
    OutcomeUnknown,
    Rejected,
    RemoteJob,
    Site,
    Unreachable,
    Work,
)
from pcm.platforms.modelarts.settings import ModelArtsSettings
from tests.support.scripted_server import ScriptedServer, reply

KEYS = {"access_key": "AK", "secret_key": "s3cret"}


def job(kind=Kind.TRAIN):
    return RemoteJob(id="7", name="pcmx", kind=kind, sent_at=datetime.now(UTC))


@pytest.fixture
def server():
    with ScriptedServer() as server:
        yield server


def connected(server, folder, **settings):
    entry = {"type": "modelarts", "url": server.url, "project_id": "p1", **settings}
    site = Site(name="east", prefix="pcm", home=folder)
    return closing(ModelArtsSettings.model_validate(entry).connect(site))


@pytest.mark.parametrize(
    "body",
    [
        {"errorCode": "ModelArts.2775", "errorMsg": "gone"},
        {"error": {"code": "ModelArts.2775", "message": "gone"}},
    ],
)
def test_an_error_is_read_in_each_spelling(server, tmp_path, body):
    server.answer_in_turn(reply(body, 400))
    with connected(server, tmp_path, **KEYS) as adapter, pytest.raises(NoSuchJob, match="gone"):
        adapter.status(job())


@pytest.mark.parametrize(
    ("status", "body", "error"),
    [
        (400, {"error_code": "ModelArts.2788"}, Rejected),
        (409, {"error_code": "ModelArts.7777"}, OutcomeUnknown),
        (408, {"error_code": "APIGW.7777"}, OutcomeUnknown),
        (408, {"code": 408, "message": "timed out"}, OutcomeUnknown),
        (400, {"code": "upstream_reset"}, OutcomeUnknown),
    ],
)
def test_only_modelartss_own_refusal_rejects_a_job(server, tmp_path, status, body, error):
    work, offer = Work(image="a/b:1", command="true"), Offer(source_id="s", kinds=frozenset())
    server.answer_in_turn(reply(body, status))
    with connected(server, tmp_path, **KEYS) as adapter, pytest.raises(error):
        adapter.create(Launch(name="pcmx", job_id="j", replica=0, work=work, offer=offer))


def test_a_temporary_key_signs_its_security_token(server, tmp_path):
    server.answer_in_turn(reply({"flavors": None}))
    with connected(server, tmp_path, **KEYS, security_token="temporary") as adapter:
        adapter.probe()
    headers = server.received[0].headers
    assert headers["X-Security-Token"] == "temporary"
    assert "=host;x-project-id;x-sdk-date;x-security-token," in headers["Authorization"]


def test_the_token_can_go_as_a_bearer(server, tmp_path):
    server.answer_in_turn(reply({}, 201, {"X-Subject-Token": "t0k"}), reply({"flavors": []}))
    login = dict.fromkeys(("username", "password", "domain", "project_name"), "example")
    settings = {**login, "iam_url": server.url, "token_header": "Authorization"}
    with connected(server, tmp_path, **settings) as adapter:
        adapter.probe()
    assert server.received[1].headers["Authorization"] == "Bearer t0k"


def test_a_later_version_of_a_v1_job_is_not_taken_for_ours(server, tmp_path):
    listed = {"job_id": 7, "job_name": "pcmx", "version_id": 12, "version_count": 2, "status": 8}
    answers = {
        "": {"job_total_count": 1, "jobs": [listed]},
        "/7/versions": {"versions": [{"version_id": 12}, {"version_id": 11}]},
        "/7/versions/11": {"job_name": "pcmx", "status": 10},
    }
    server.answer = lambda received: reply(
        {"is_success": True, **answers[received.path.removeprefix("/v1/p1/training-jobs")]}
    )
    with connected(server, tmp_path, **KEYS, api="v1") as adapter:
        assert [each.state for each in adapter.find(job())] == [AttemptState.SUCCEEDED]


@pytest.mark.parametrize("kind", [Kind.TRAIN, Kind.NOTEBOOK])
def test_a_search_that_met_an_unreadable_entry_does_not_claim_absence(server, tmp_path, kind):
    lists = {"is_success": True, "job_total_count": 1, "jobs": [{}], "total": 1, "data": [{}]}
    server.answer_in_turn(reply(lists))
    unreadable = pytest.raises(Unreachable, match="could not be read")
    with connected(server, tmp_path, **KEYS, api="v1") as adapter, unreadable:
        adapter.find(job(kind))


def test_a_token_in_a_notebooks_address_is_left_out(server, tmp_path):
    url = "https://u:t0k@nb.example.test/lab?token=t0k#t0k"
    server.answer_in_turn(reply({"id": "7", "name": "pcmx", "status": "RUNNING", "url": url}))
    with connected(server, tmp_path, **KEYS) as adapter:
        assert adapter.endpoint(job(Kind.NOTEBOOK)) == "https://nb.example.test/lab"
