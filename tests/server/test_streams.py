"""What all streams share: how they are asked for, what ends them, and what they cost."""

import socket
import threading
from urllib.parse import urlsplit

import pytest
import sqlalchemy as sa

from pcm.server.limits import THREADS
from pcm.server.streams import wire
from pcm.server.streams.access_hub import AccessHub
from pcm.server.streams.feed_hub import FeedHub
from pcm.server.streams.hub import Hub
from pcm.server.streams.log_hub import LogHub
from pcm.store.tables.identity import managers, tokens, users
from tests.support.rig import JOB
from tests.support.waiting import eventually


def open_streams(api):
    return api.runtime.limits._streams


def last_error(stream):
    last = stream.rest()[-1]
    assert (last.event, last.id) == ("error", None)
    return last.data["error"]["code"]


@pytest.mark.parametrize(
    ("query", "accept", "streamed"),
    [
        ("", "*/*", False),
        ("?follow=true", "application/json", True),
        ("?follow=false", "text/event-stream", False),
        ("", "Text/Event-Stream, */*", True),
        ("", "application/json, text/event-stream", False),
        ("", "application/json; q=0.5, text/event-stream", True),
        ("", "text/event-stream;q=0", False),
    ],
)
def test_follow_or_accept_chooses_a_stream(api, query, accept, streamed):
    with api.session("a").get(f"/v1/events{query}", headers={"Accept": accept}, stream=True) as got:
        media_type = got.headers["Content-Type"].partition(";")[0]

    assert got.status_code == 200
    assert media_type == ("text/event-stream" if streamed else "application/json")
    assert got.headers.get("X-Accel-Buffering") == ("no" if streamed else None)


def test_the_openapi_document_describes_the_streams_and_the_wait(api):
    paths = api.session().get("/openapi.json").json()["paths"]

    for path in ("/v1/events", "/v1/jobs/{id}/events", "/v1/jobs/{id}/logs"):
        route = paths[path]["get"]
        assert {"follow", "Last-Event-ID"} <= {each["name"] for each in route["parameters"]}
        assert list(route["responses"]["200"]["content"]) == ["application/json", wire.MEDIA_TYPE]
        assert ("204" in route["responses"]) == ("{id}" in path)
    wait = paths["/v1/jobs/{id}/wait"]["get"]
    assert [each["name"] for each in wait["parameters"]][:3] == ["id", "timeout", "until"]


def test_a_quiet_stream_has_heartbeats(api, follow, monkeypatch):
    monkeypatch.setattr(wire, "HEARTBEAT_SECONDS", 0.01)
    stream = follow(api.session("alice"), "/v1/events")

    assert eventually(lambda: stream.comments > 3)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda now: tokens.update().filter_by(user="a").values(revoked_at=now), "unauthorized"),
        (lambda now: tokens.update().filter_by(user="a").values(expires_at=now), "unauthorized"),
        (lambda _: users.update().filter_by(name="a").values(role="viewer"), "server_unavailable"),
        (lambda _: managers.insert().values(user="a", org="lab"), "server_unavailable"),
    ],
)
def test_a_change_of_rights_ends_only_that_callers_streams(api, rig, follow, change, code):
    rig.client.add_org("lab")
    session, job_id = api.session("a"), rig.submit(user="a")
    streams = [follow(session, path) for path in ("/v1/events", f"/v1/jobs/{job_id}/logs")]
    others = follow(api.session("bob"), "/v1/events")
    wait = rig.spawn(session.get, f"/v1/jobs/{job_id}/wait")
    eventually(lambda: open_streams(api) == 4)

    with rig.db.write() as tx:
        tx.run(change(tx.now))

    assert [*map(last_error, streams), wait.result().json()["error"]["code"]] == [code] * 3
    bobs_job = rig.submit(user="bob")
    assert others.next().data["job_id"] == bobs_job


def test_the_server_limits_the_streams_of_all_callers_together(rig, serve, follow):
    api = serve(rig, max_streams=1)
    follow(api.session("alice"), "/v1/events")

    with api.session("bob").get("/v1/events?follow=true", stream=True) as reply:
        assert reply.status_code == 429


def test_streams_and_waits_are_limited_until_their_callers_leave(rig, serve, follow):
    api, job_id = serve(rig, max_streams_per_token=1), rig.submit()
    alice = api.session("alice")
    assert alice.get("/v1/jobs/nosuchjob/logs?follow=true").status_code == 404
    stream = follow(alice, "/v1/events")

    for path in (f"/v1/jobs/{job_id}/logs?follow=true", f"/v1/jobs/{job_id}/wait"):
        assert alice.get(path).status_code == 429
    stream.close()

    eventually(lambda: open_streams(api) == 0)
    assert follow(alice, "/v1/events").next().data["job_id"] == job_id


def test_a_shutdown_ends_streams_and_waits(api, rig, follow):
    alice, job_id = api.session("alice"), rig.submit()
    streams = [follow(alice, f"/v1/jobs/{job_id}/{kind}") for kind in ("logs", "events")]
    wait = rig.spawn(alice.get, f"/v1/jobs/{job_id}/wait")
    eventually(lambda: open_streams(api) == 3)

    api.__exit__()

    assert list(map(last_error, streams)) == ["server_unavailable"] * 2
    assert wait.result().status_code == 503


def test_streams_and_waits_outlast_an_outage(build, own_postgres, east, serve, follow, caplog):
    with own_postgres.database() as url:
        rig = build(url, east=east)
        api, (job_id, remote_id) = serve(rig), rig.running()
        alice = api.session("alice")
        logs, events = (follow(alice, f"/v1/jobs/{job_id}/{kind}") for kind in ("logs", "events"))
        wait = rig.spawn(alice.get, f"/v1/jobs/{job_id}/wait?timeout=60")
        eventually(lambda: open_streams(api) == 3)

        own_postgres.stop()
        assert alice.get("/v1/events?follow=true").status_code == 503
        eventually(lambda: caplog.text.count("waiting for the database") == 3)
        own_postgres.start()
        east.write_log(remote_id, b"after\n")
        east.finish(remote_id)
        rig.reach(job_id, "succeeded")
        rig.advance(5)

        assert "".join(each.data.get("text", "") for each in logs.rest(rig)) == "after\n"
        assert [x.data for x in events.rest()[:-1]] == [
            each.to_json() for each in rig.client.events(job_id)
        ]
        assert wait.result().json()["state"] == "succeeded"


def raw_request(api, token, path):
    """Send a request, and return its socket. Nothing reads the reply."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", urlsplit(api.url).port))
    head = f"GET {path} HTTP/1.1\r\nHost: pcm\r\nAuthorization: Bearer {token}\r\n\r\n"
    connection.sendall(head.encode())
    return connection


def test_a_reader_that_stalls_delays_nobody(api, rig, east, follow):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, b"\x01" * 2 * 2**20)
    east.finish(remote_id)
    rig.reach(job_id, "succeeded")
    rig.advance(5)
    path = f"/v1/jobs/{job_id}/logs?follow=true"

    with raw_request(api, api.token("alice"), path):
        *pieces, _ = follow(api.session("alice"), path).rest(rig)
        assert pieces[-1].id == 2 * 2**20
        eventually(lambda: open_streams(api) == 1)
    eventually(lambda: open_streams(api) == 0)


def test_the_servers_work_does_not_grow_with_its_followers(sql_rig, east, serve, monkeypatch):
    rig, api = sql_rig, serve(sql_rig)
    ids = [job.id for job in rig.client.submit_many(JOB | {"user": f"u{n}"} for n in range(20))]
    rig.run_until(lambda: all(job.state == "running" for job in rig.client.get_many(ids)))
    statements, rounds, call = [], [], Hub._call

    async def counted_call(hub, work):
        rounds.append(type(hub))
        return await call(hub, work)

    monkeypatch.setattr(Hub, "_call", counted_call)
    connections = [
        raw_request(api, api.token(f"u{number}"), path)
        for number, job_id in enumerate(ids)
        for path in (
            "/v1/events?follow=true",
            f"/v1/jobs/{job_id}/logs?follow=true",
            f"/v1/jobs/{job_id}/wait?timeout=600",
        )
    ]
    eventually(lambda: open_streams(api) == 60)
    rounds.clear()
    eventually(lambda: rounds.count(AccessHub) >= 2)
    engine = api.runtime._context.db._engine
    sa.event.listen(engine, "before_cursor_execute", lambda *each: statements.append(each[2]))
    rounds.clear()

    def has_worked():
        for remote_job in east.jobs():
            east.write_log(remote_job.id, b"a line\n")
        rig.step()
        return rounds.count(AccessHub) >= 3

    eventually(has_worked)
    # A round of logs has the most: it reads, requests fetches and wakes the workers.
    most = {LogHub: 10, FeedHub: 3, AccessHub: 2}
    assert len(statements) <= sum(most[hub] for hub in [*rounds, *most])
    assert any("log_chunks" in each for each in statements)
    assert sum(each.name.startswith("pcm-server") for each in threading.enumerate()) <= THREADS
    eventually(lambda: engine.pool.checkedout() == 0)
    for connection in connections:
        connection.close()
