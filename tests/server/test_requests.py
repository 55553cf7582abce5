"""The conventions that every route follows: statuses, errors, pages and documents."""

import pytest

from pcm import InvalidInput, NotFound, Unplaceable
from tests.support.rig import JOB

DOCUMENT = {name: value for name, value in JOB.items() if name != "user"}


def test_a_job_is_submitted_as_its_caller_and_its_key_returns_it_again(sql_rig, serve):
    alice = serve(sql_rig).session("alice")

    first, again = (alice.post("/v1/jobs", json=DOCUMENT | {"key": "k"}) for _ in range(2))

    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json() == again.json() == sql_rig.client.get(first.json()["id"]).to_json()
    assert first.json()["user"] == "alice"


def test_a_job_file_may_be_sent_as_it_is(api):
    text = "image: img1\ncommand: python train.py\nparams: {lr: 1e-4}\n"

    assert api.session("alice").post("/v1/jobs", data=text).json()["params"] == {"lr": "1e-4"}


def test_a_request_that_offers_http2_keeps_its_body(api):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}

    reply = api.session("alice").post("/v1/jobs", json=DOCUMENT | {"name": "java"}, headers=offer)

    assert (reply.status_code, reply.json()["name"]) == (201, "java")


def test_a_client_gets_the_same_results_and_errors_as_a_direct_one(api, rig):
    alice = api.client("alice")
    job = alice.submit(DOCUMENT | {"key": "k"})

    assert (job.repeated, alice.submit(DOCUMENT | {"key": "k"}).repeated) == (False, True)
    rig.reach(job.id, "running")
    assert alice.get(job.id).to_json() == rig.client.get(job.id).to_json()
    assert rig.answer(alice.logs, job.id) == rig.answer(rig.client.logs, job.id)
    for error, call in (
        (NotFound, lambda client: client.get("no/such job")),
        (InvalidInput, lambda client: client.usage(group_by="usr")),
        (Unplaceable, lambda client: client.submit(JOB | {"resources": {"cards": 99}})),
    ):
        with pytest.raises(error) as direct:
            call(rig.client)
        with pytest.raises(error) as served:
            call(alice)
        assert served.value.to_json() == direct.value.to_json()


def test_a_list_is_read_by_following_next(api, rig):
    alice, ids, cursor = api.session("alice", "viewer"), [], None

    while page := alice.get("/v1/specs", params={"limit": 2, "cursor": cursor}).json():
        ids += [spec["id"] for spec in page["items"]]
        if (cursor := page["next"]) is None:
            break

    assert len(ids) > 2
    assert ids == [spec.id for spec in rig.client.specs()]


@pytest.mark.parametrize(
    ("verb", "target", "body", "field", "words"),
    [
        ("GET", "/v1/specs?crads=1", None, "crads", "did you mean cards?"),
        ("GET", "/v1/specs?cards=1&cards=2", None, "cards", "more than once"),
        ("GET", "/v1/specs?platform=%00", None, "platform", "NUL"),
        ("GET", "/v1/specs?platform=%ff", None, None, "UTF-8"),
        ("GET", "/v1/events?limit=1001", None, "limit", "1000"),
        ("GET", "/v1/events?cursor=x", None, "cursor", "earlier page"),
        ("GET", "/v1/jobs/%ff", None, "job_id", "UTF-8"),
        (
            "POST",
            "/v1/jobs",
            '{"command": "x", "resources": {"cards": -1}}',
            "resources.cards",
            "0",
        ),
        ("POST", "/v1/jobs", "", None, "empty"),
        ("POST", "/v1/jobs", "[" * 100_000, None, "nested"),
        ("POST", "/v1/orgs", "[" * 100_000, "body", "JSON"),
        ("POST", "/v1/orgs", '{"name": "a", "members": 7}', "members", "must be"),
        ("POST", "/v1/orgs", "{}", "name", "is required"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_field_and_cause(api, verb, target, body, field, words):
    reply = api.session("olga", "operator").request(verb, target, data=body)

    error = reply.json()["error"]
    assert (reply.status_code, error["code"], error.get("field")) == (422, "invalid_input", field)
    assert words in error["message"]


def test_an_unknown_route_or_method_gets_an_error_like_any_other(api):
    missing, wrong = api.session().get("/v1/nothing"), api.session().put("/v1/orgs")

    assert (missing.status_code, missing.json()["error"]["code"]) == (404, "not_found")
    assert (wrong.status_code, wrong.headers["Allow"]) == (405, "GET, POST")


def test_a_name_in_a_path_may_be_any_text(api):
    olga, name = api.client("olga", "operator"), "视觉/a b?%2F#"

    olga.add_org(name)

    assert olga.remove_org(name).name == name


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_a_probe_answers_head(api, path):
    assert api.session().head(path).status_code == 200


@pytest.mark.parametrize(
    ("offset", "cause"),
    [(-1, "number, 0 or more"), (10**23, "number below 4,611,686,018,427,387,904")],
)
def test_a_number_out_of_range_is_refused_with_its_cause(api, rig, offset, cause):
    reply = api.session("alice").get(f"/v1/jobs/{rig.submit()}/logs", params={"offset": offset})

    assert reply.status_code == 422
    assert reply.json()["error"]["message"] == f"offset: expected a whole {cause}"
