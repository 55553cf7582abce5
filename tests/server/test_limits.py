"""The server's limits, and what it does while its database is down."""

import socket
import threading
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
import requests

from pcm import DatabaseUnavailable, RateLimited, TooLarge
from pcm.client import transport
from pcm.server.limits import THREADS
from pcm.server.runtime import Runtime
from pcm.server.serving import HttpServer
from pcm.services.identity import users
from pcm.store import tables
from tests.support.rig import JOB
from tests.support.waiting import eventually


def raw(api, head):
    """Open a connection and send these lines, as no well-behaved library would."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(api.url).port), timeout=60)
    connection.sendall("\r\n".join([*head, "Host: pcm", "", ""]).encode())
    return connection


def inquiries(rig):
    with rig.db.read() as tx:
        return len(tx.run(tables.metadata.tables["inquiries"].select()).all())


@pytest.mark.parametrize(("who", "status"), [("alice", b"413"), (None, b"401")])
def test_a_body_is_refused_before_it_is_sent(api, who, status):
    token = f"Authorization: Bearer {api.token(who) if who else 'unknown'}"

    with raw(api, ["POST /v1/jobs HTTP/1.1", token, f"Content-Length: {2**20 + 1}"]) as connection:
        assert connection.recv(12).endswith(status)


@pytest.mark.parametrize(("kib", "status"), [(63, b"200"), (65, b"400"), (200, b"400")])
@pytest.mark.parametrize("filled_with", ["a query", "one header", "many headers"])
def test_the_request_line_and_headers_may_have_64_kib(api, filled_with, kib, status):
    head = {
        "a query": [f"GET /healthz?{'x' * kib * 1024} HTTP/1.1"],
        "one header": ["GET /healthz HTTP/1.1", f"X-Padding: {'x' * kib * 1024}"],
        "many headers": ["GET /healthz HTTP/1.1", *["X-A: 1"] * (kib * 128)],
    }

    with raw(api, head[filled_with]) as connection:
        assert connection.recv(12).endswith(status)


def test_a_body_of_unannounced_length_is_refused_at_the_limit(api):
    reply = api.session("alice").post("/v1/jobs", data=(b" " * 2**16 for _ in range(17)))

    assert (reply.status_code, reply.json()["error"]["code"]) == (413, "too_large")


def test_a_batch_may_be_larger_than_one_document(api):
    documents = [JOB | {"params": {"text": "x" * 5000}}] * 300

    assert len(api.client("alice").submit_many(documents)) == 300


def test_only_a_server_limits_the_number_of_jobs_in_a_batch(api, rig, monkeypatch):
    monkeypatch.setattr("pcm.client.submitting.MAX_JOBS", 2)
    alice = api.client("alice")

    with pytest.raises(TooLarge, match="at most 2 at once"):
        alice.submit_many([JOB] * 3)

    assert rig.client.list() == []
    assert len(alice.submit_many([JOB] * 2) + rig.client.submit_many([JOB] * 3)) == 5


def test_a_token_past_its_rate_is_refused_and_others_are_not(rig, serve, monkeypatch):
    api = serve(rig, rate_limit="6/min")
    alice, bob = api.session("alice"), api.session("bob")

    first, second = alice.post("/v1/jobs", json=JOB), alice.post("/v1/jobs", json=JOB)

    assert (first.status_code, second.status_code, bob.get("/v1/specs").status_code) == (
        201,
        429,
        200,
    )
    assert second.headers["Retry-After"] == "1"
    assert len(rig.client.list()) == 1
    monkeypatch.setattr(transport, "_PERSISTENT_SECONDS", 0.2)
    carol = api.client("carol")
    carol.specs()
    with pytest.raises(RateLimited, match=r"0\.1 a second"):
        carol.specs()


def test_a_client_slows_down_to_the_rate(rig, serve):
    alice = serve(rig, rate_limit="2/s").client("alice")

    assert len({alice.submit(JOB).id for _ in range(23)}) == len(rig.client.list()) == 23


def test_one_tokens_slow_requests_leave_threads_for_others(api, monkeypatch):
    entered, go_on, whoami = [], threading.Event(), users.whoami

    def slow_for_alice(context, name):
        if name == "alice":
            entered.append(name)
            go_on.wait()
        return whoami(context, name)

    monkeypatch.setattr(users, "whoami", slow_for_alice)
    head = ["GET /v1/whoami HTTP/1.1", f"Authorization: Bearer {api.token('alice')}"]
    with ExitStack() as stack:
        stack.callback(go_on.set)
        for _ in range(THREADS):
            stack.enter_context(raw(api, head))
        eventually(lambda: len(entered) >= THREADS // 2)

        assert api.session("bob").get("/v1/whoami", timeout=20).status_code == 200


def test_waiting_callers_hold_no_thread_and_are_forgotten_when_they_leave(rig, serve):
    count = 3 * THREADS
    api = serve(rig, max_streams_per_token=count)
    token, path = api.token("olga", "operator"), "/v1/platforms/east/images?timeout=600"
    head, headers = [f"GET {path} HTTP/1.1"], {"Authorization": f"Bearer {token}"}
    waiting = [raw(api, [*head, f"Authorization: Bearer {token}"]) for _ in range(count)]

    eventually(lambda: inquiries(rig) == count)
    assert api.session().get("/v1/specs", headers=headers).status_code == 200
    assert api.session().get(path, headers=headers).status_code == 429
    for connection in waiting:
        connection.close()
    eventually(lambda: inquiries(rig) == 0)
    assert rig.answer(api.session().get, path, headers=headers).status_code == 200


@pytest.mark.parametrize(("change", "status"), [({"disabled": True}, 401), ({"role": "user"}, 503)])
def test_rights_that_are_lost_during_an_upload_or_a_wait_no_longer_count(
    api, rig, monkeypatch, change, status
):
    monkeypatch.setattr("pcm.server.callers.AUTHENTICATION_SECONDS", 0)
    token, body = f"Authorization: Bearer {api.token('olga', 'operator')}", b'{"name": "eve"}'
    upload = ["POST /v1/users HTTP/1.1", f"Content-Length: {len(body)}", "Expect: 100-continue"]
    wait = "GET /v1/platforms/east/images?timeout=600 HTTP/1.1"

    with raw(api, [*upload, token]) as uploading, raw(api, [wait, token]) as waiting:
        assert uploading.recv(1000).startswith(b"HTTP/1.1 100")
        eventually(lambda: inquiries(rig) == 1)
        rig.client.set_user("olga", **change)
        uploading.sendall(body)
        answers = [uploading.recv(12), rig.answer(waiting.recv, 12)]

    assert answers == [b"HTTP/1.1 %d" % status] * 2
    assert [user.name for user in rig.client.users()] == ["olga"]


def test_with_the_database_down_the_answer_is_503_and_names_no_host(
    own_postgres, build, east, serve
):
    with own_postgres.database() as url:
        rig = build(url, east=east)
        api = serve(rig)
        alice, client = api.session("alice"), api.client("alice")
        before = client.submit(JOB)

        own_postgres.stop()
        with HttpServer(Runtime(rig.config), "127.0.0.1", 0) as started_meanwhile:
            replies = [
                alice.post("/v1/jobs", json=JOB),
                alice.get("/v1/specs"),
                alice.get("/readyz"),
            ]
            replies.append(requests.get(f"{started_meanwhile.url}/readyz", timeout=60))
            assert {(x.status_code, x.json()["error"]["code"]) for x in replies} == {
                (503, "database_unavailable")
            }
            assert not any("127.0.0.1" in each.text for each in replies)
            assert alice.get("/healthz").status_code == 200
            with pytest.raises(DatabaseUnavailable):
                client.get(before.id)

            own_postgres.start()
            assert requests.get(f"{started_meanwhile.url}/readyz", timeout=60).status_code == 200
        assert [job.id for job in client.list()] == [before.id]


def test_repeating_an_id_does_not_multiply_the_reply(api, rig):
    first, second = rig.submit(), rig.submit()
    asked = [first, second, first]

    reply = api.session("alice").post("/v1/job-lookups", json={"job_ids": asked})

    assert [job["id"] for job in reply.json()["items"]] == [first, second]
    assert [job.id for job in api.client("alice").get_many(asked)] == asked
