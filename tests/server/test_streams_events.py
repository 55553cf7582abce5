"""Following events with server-sent events, and waiting for a job."""

import random
from contextlib import suppress

import pytest

from pcm.domain.events import Event, EventType
from pcm.domain.identity.policy import Owners
from pcm.server.streams import feed_hub
from pcm.store import events
from pcm.store.tables.identity import managers
from pcm.store.tables.jobs import jobs
from pcm.store.tables.upkeep import installation
from tests.support.rig import JOB
from tests.support.streams import END, Message
from tests.support.waiting import eventually


def write(tx, message, job_id=None, kind=EventType.STRAY):
    events.add(tx, [Event(at=tx.now, type=kind, message=message, job_id=job_id)])


def commit(rig, *arguments):
    with rig.db.write() as tx:
        write(tx, *arguments)


def plain(session, path):
    items = session.get(path, params={"limit": 1000}).json()["items"]
    return [Message("message", each["id"], each) for each in items]


def texts(messages):
    return [each.data["message"] for each in messages]


def test_a_jobs_events_resume_and_end(sql_rig, east, serve, follow):
    alice, job_id = serve(sql_rig).session("alice"), sql_rig.submit()
    path = f"/v1/jobs/{job_id}/events"
    whole = follow(alice, path)
    first = whole.next()
    sql_rig.running()
    east.finish(sql_rig.reach(job_id, "running").attempts[0].remote_id)
    sql_rig.reach(job_id, "succeeded")

    expected = plain(alice, path)
    assert [first, *whole.rest()] == [*expected, END]
    resumed = follow(alice, f"{path}?cursor=0", {"Last-Event-ID": str(expected[1].id)})
    assert resumed.rest() == [*expected[2:], END]
    assert alice.get(f"{path}?follow=true&cursor={expected[-1].id}").status_code == 204


def test_a_sweeps_events_end_with_its_last_job(sql_rig, serve, follow):
    sweep = sql_rig.client.submit_sweep(JOB | {"sweep": {"grid": {"n": [1, 2]}}})
    alice, path = serve(sql_rig).session("alice"), f"/v1/jobs/{sweep.id}/events"
    stream = follow(alice, path)
    got = stream.take(2)

    for job_id in sweep.jobs:
        sql_rig.submit()
        sql_rig.client.stop(job_id)
        got.append(stream.next())

    assert got + stream.rest() == [*plain(alice, path), END]


def test_each_follower_gets_what_the_plain_route_gives_it(sql_rig, serve, follow):
    api = serve(sql_rig)
    roles = {"alice": "user", "mia": "user", "vera": "viewer", "portal": "service", "o": "operator"}
    sessions = {name: api.session(name, role) for name, role in roles.items()}
    sql_rig.client.add_org("lab")
    own, bobs, labs, mias = (sql_rig.submit(user=x) for x in ("alice", "bob", "carol", "mia"))
    with sql_rig.db.write() as tx:
        tx.run(managers.insert().values(user="mia", org="lab"))
        tx.run(jobs.update().where(jobs.c.id.in_([labs, mias])).values(org="lab"))
        tx.run(jobs.update().where(jobs.c.id == labs).values(kind="notebook"))
    live = {name: follow(session, "/v1/events") for name, session in sessions.items()}
    got = {name: live[name].take(len(plain(sessions[name], "/v1/events"))) for name in roles}

    with sql_rig.db.write() as tx:
        write(tx, "about a platform")
        write(tx, "ready at http://notebook/?token=1", labs, EventType.ENDPOINT)
        for job_id in (bobs, labs, mias, own):
            write(tx, f"waits for {bobs} and {labs}", job_id)

    for name, session in sessions.items():
        expected = plain(session, "/v1/events")
        got[name] += live[name].take(len(expected) - len(got[name]))
        assert got[name] == expected == follow(session, "/v1/events").take(len(expected))
    assert [len(got[name]) for name in roles] == [2, 5, 10, 10, 10]
    assert bobs not in str(got["alice"] + got["mia"])
    assert [name for name in roles if "token=1" in str(got[name])] == ["o"]


@pytest.mark.parametrize("opened_first", [True, False])
def test_an_event_that_commits_late_is_not_skipped(
    build, postgres_url, east, serve, follow, opened_first
):
    rig = build(postgres_url, east=east)
    alice, job_id = serve(rig).session("alice"), rig.submit()
    if opened_first:
        stream = follow(alice, "/v1/events")
        stream.next()
    with suppress(KeyError), rig.db.write() as rolled_back:
        write(rolled_back, "never", job_id)
        raise KeyError

    with rig.db.write() as slow:
        write(slow, "slow", job_id)
        commit(rig, "quick", job_id)
        if not opened_first:
            stream = follow(alice, "/v1/events")
        # This lasts for several of the hub's rounds.
        assert alice.get(f"/v1/jobs/{job_id}/wait?timeout=0.7").status_code == 408

    assert texts(stream.take(2 if opened_first else 3))[-2:] == ["slow", "quick"]


def test_a_follower_behind_the_buffer_catches_up(sql_rig, serve, follow, monkeypatch):
    for name, value in {"BUFFERED_EVENTS": 5, "_BATCH_EVENTS": 40, "_PIECE_EVENTS": 3}.items():
        monkeypatch.setattr(feed_hub, name, value)
    job_id = sql_rig.submit()
    stream = follow(serve(sql_rig).session("alice"), "/v1/events")
    stream.next()

    with sql_rig.db.write() as tx:
        for number in range(300):
            write(tx, str(number), job_id if number % 3 else None)

    assert texts(stream.take(200)) == [str(number) for number in range(300) if number % 3]


def test_a_narrowed_feed_is_the_same_for_few_jobs_and_for_many(sql_rig, monkeypatch):
    monkeypatch.setattr(events, "_FIRST_WINDOW", 4)
    counts = {"few": 1, "some": 5, "many": 40}
    documents = [JOB | {"user": user} for user, count in counts.items() for _ in range(count)]
    users = {job.id: job.user for job in sql_rig.client.submit_many(documents)}
    with sql_rig.db.write() as tx:
        for job_id in random.Random(1).choices([*users, None], k=200):
            write(tx, "note", job_id)
    everything = sql_rig.client.events()

    with sql_rig.db.read() as tx:
        for user in counts:
            theirs = [each for each in everything if users.get(each.job_id) == user]
            selection = events.Selection(owners=Owners(user))
            for limit in (1, 7, 1000):
                middle = [each for each in theirs if 30 < each.id <= 200]
                assert events.between(tx, 0, None, selection, limit) == theirs[:limit]
                assert events.between(tx, 30, 200, selection, limit) == middle[:limit]
                assert events.newest(tx, selection, limit) == theirs[::-1][:limit]


@pytest.mark.parametrize(
    ("query", "headers", "status"),
    [
        ("cursor=1", {}, 409),
        ("cursor=5", {"Last-Event-ID": "1"}, 409),
        ("cursor=5", {"Last-Event-ID": "x"}, 422),
        ("newest_first=true", {}, 422),
    ],
)
def test_a_stream_is_refused_a_bad_or_pruned_cursor(api, rig, query, headers, status):
    with rig.db.write() as tx:
        tx.run(installation.update().values(pruned_to=5))

    reply = api.session("alice").get(f"/v1/events?follow=true&{query}", headers=headers)

    assert reply.status_code == status


def test_a_wait_returns_the_job_when_it_is_ready_or_has_ended(sql_rig, east, serve):
    api, job_id = serve(sql_rig), sql_rig.submit()
    path = f"/v1/jobs/{job_id}/wait"
    ready = sql_rig.spawn(api.session("alice").get, f"{path}?until=ready")
    ended = sql_rig.spawn(api.session("alice").get, path)
    eventually(lambda: api.runtime.limits._streams == 2)

    job = sql_rig.reach(job_id, "running")
    assert (ready.result().json()["state"], ended.done()) == ("running", False)
    east.finish(job.attempts[0].remote_id, "failed")
    job = sql_rig.reach(job_id, "failed")

    assert ended.result().json() == api.session("alice").get(path).json() == job.to_json()


@pytest.mark.parametrize(
    ("name", "query", "status", "code"),
    [
        ("alice", "timeout=0", 408, "timeout"),
        ("bob", "", 404, "not_found"),
        ("alice", "timeout=601", 422, "invalid_input"),
        ("alice", "until=done", 422, "invalid_input"),
    ],
)
def test_a_wait_fails_with_the_usual_errors(api, rig, name, query, status, code):
    reply = api.session(name).get(f"/v1/jobs/{rig.submit()}/wait?{query}")

    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)
