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
        (400, {"error_code": "ModelArts.7777"}, OutcomeUnknown),
        (400, {"error_code": "ModelArts.0103", "error_message": "failed"}, OutcomeUnknown),
        (200, {"is_success": False, "error_code": "ModelArts.2952"}, OutcomeUnknown),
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


@pytest.mark.parametrize("api", ["v2", "v1"])
@pytest.mark.parametrize("kind", [Kind.TRAIN, Kind.NOTEBOOK])
def test_someone_elses_odd_job_does_not_spoil_a_search(server, tmp_path, api, kind):
    unreadable = {"name": "my-pcmx", "job_name": "my-pcmx", "metadata": {"name": "my-pcmx"}}
    with_versions = {"job_id": 8, "job_name": "my-pcmx", "version_count": 2, "status": 8}
    lists = {"jobs": [unreadable, with_versions], "data": [unreadable], "items": [unreadable]}
    server.answer = lambda _: reply({"is_success": True, "job_total_count": 2, "total": 1, **lists})
    with connected(server, tmp_path, **KEYS, api=api) as adapter:
        assert adapter.find(job(kind)) == adapter.history(datetime.now(UTC)) == []


def test_a_v1_list_that_shrinks_between_pages_proves_no_absence(server, tmp_path):
    jobs = [{"job_id": n, "job_name": f"pcmx{n}", "status": 10} for n in range(1000)]
    server.answer_in_turn(
        reply({"is_success": True, "job_total_count": 1001, "jobs": jobs}),
        reply({"is_success": True, "job_total_count": 1000, "jobs": []}),
    )
    shrank = pytest.raises(Unreachable, match="shrank")
    with connected(server, tmp_path, **KEYS, api="v1") as adapter, shrank:
        adapter.find(job())


def test_a_log_page_that_includes_its_base_line_does_not_repeat_it(server, tmp_path):
    server.answer_in_turn(
        reply({"content": "one\ntwo\n", "start_line": "1", "end_line": "2"}),
        reply({"content": "two\n", "start_line": "2", "end_line": "2"}),
    )
    with connected(server, tmp_path, **KEYS) as adapter:
        assert adapter.logs(job(), '{"source":"worker-0","line":"1"}').data == b"two\n"


@pytest.mark.parametrize(
    "answer",
    [
        reply({"error_code": "ModelArts.0010"}, 500),
        reply({"total": 2, "data": [{"id": "small", "category": "CPU"}]}),
    ],
)
def test_a_failed_list_of_notebook_flavours_withdraws_none(server, tmp_path, answer):
    server.answer = lambda received: (
        answer if "notebooks" in received.path else reply({"flavors": []})
    )
    with connected(server, tmp_path, **KEYS) as adapter, pytest.raises(Unreachable):
        adapter.specs()


def test_notebook_flavours_that_cannot_be_used_are_not_offered(server, tmp_path):
    flavors = [
        {"id": "usable", "category": "CPU", "sold_out": True},
        {"id": "codelab", "category": "CPU", "feature": "DEFAULT"},
        {"id": "efs-only", "category": "CPU", "storages": ["EFS"]},
        {"id": "cards-unknown", "category": "GPU"},
    ]
    server.answer_in_turn(reply({"flavors": []}), reply({"total": 4, "data": flavors}))
    with connected(server, tmp_path, **KEYS) as adapter:
        spec_list = adapter.specs()
    assert [each.source_id for each in spec_list.offers] == ["usable"]
    assert ["cards-unknown" in note for note in spec_list.set_aside] == [True]
