"""A request whose reply is lost is repeated, and takes effect once."""

from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from urllib.parse import urlsplit

import pytest
import sqlalchemy as sa

from pcm import Client, DatabaseUnavailable, ServerUnavailable
from pcm.client import transport
from pcm.domain.duties import Duty
from pcm.store import receipts
from tests.support.fault_proxy import FaultProxy
from tests.support.metering import run_job
from tests.support.rig import JOB

KEY = {"Idempotency-Key": "order-7"}


@pytest.fixture
def lossy(sql_rig, serve):
    """An operator's client, and the proxy through which it reaches the server."""
    api = serve(sql_rig)
    with (
        FaultProxy(urlsplit(api.url).port) as proxy,
        Client(url=proxy.url, token=api.token("olga", "operator")) as client,
    ):
        yield client, proxy


def test_jobs_without_keys_are_stored_once(lossy, sql_rig):
    client, proxy = lossy
    calls = [
        lambda: [client.submit(JOB).id],
        lambda: [job.id for job in client.submit_many([JOB, JOB])],
        lambda: client.submit_sweep(JOB | {"sweep": {"grid": {"lr": [1, 2]}}}).jobs,
    ]
    answered = []

    for call in calls:
        proxy.lose_reply(times=2)
        answered += call()

    assert proxy.lost_replies == 6
    assert sorted(answered) == sorted(job.id for job in sql_rig.client.list())
    assert len(answered) == 5


def test_a_refund_is_booked_once(lossy, sql_rig, east, clock):
    client, proxy = lossy
    clock.attach(sql_rig)
    job = run_job(sql_rig, clock, east, 2)

    proxy.lose_reply()
    client.correct_charge(job.id, "-1", reason="a bad node")

    assert proxy.lost_replies == 1
    assert sql_rig.client.get(job.id).cost == job.cost - 1


def test_a_repeated_change_gets_the_first_answer_and_not_an_error(lossy):
    client, proxy = lossy

    proxy.lose_reply(b"POST ")
    added = client.add_org("lab", ["alice"])
    proxy.lose_reply(b"DELETE ")

    assert client.remove_org("lab") == added
    assert proxy.lost_replies == 2


def test_simultaneous_repeats_on_two_servers_make_one_job(sql_rig, serve):
    sessions = [api.session("alice") for api in (serve(sql_rig), serve(sql_rig)) for _ in range(4)]

    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda x: x.post("/v1/jobs", json=JOB, headers=KEY), sessions))

    (job,) = sql_rig.client.list()
    assert {(each.status_code, each.json()["id"]) for each in replies} == {(201, job.id)}


def test_a_key_belongs_to_one_caller_and_one_request(api, rig):
    alice, olga = api.session("alice"), api.session("olga", "operator")
    refused = alice.post("/v1/jobs", json=JOB | {"resources": {"cards": 99}}, headers=KEY)

    replies = [
        alice.post("/v1/jobs", json=JOB, headers=KEY),
        olga.post("/v1/jobs", json=JOB, headers=KEY),
        alice.post("/v1/jobs", json=JOB | {"name": "other"}, headers=KEY),
    ]

    assert [each.status_code for each in (refused, *replies)] == [422, 201, 201, 409]
    assert len(rig.client.list()) == 2


def test_a_services_users_do_not_share_their_keys(api):
    portal, document = api.session("portal", "service"), JOB | {"user": None}

    replies = [
        portal.post("/v1/jobs", json=document, headers=KEY | {"PCM-On-Behalf-Of": user})
        for user in ("alice", "bob")
    ]

    assert [each.json()["user"] for each in replies] == ["alice", "bob"]


def test_a_change_whose_reply_cannot_be_stored_is_not_made(sql_rig, serve, monkeypatch):
    def fail(*_):
        raise DatabaseUnavailable("the connection broke")

    monkeypatch.setattr(receipts, "complete", fail)
    sql_rig.mailbox.clear()

    reply = serve(sql_rig).session("alice").post("/v1/jobs", json=JOB, headers=KEY)

    assert (reply.status_code, sql_rig.client.list(), list(sql_rig.mailbox)) == (503, [], [])


def test_a_submit_is_authenticated_in_the_transaction_that_stores_it(
    build, east, postgres_url, serve
):
    rig = build(postgres_url, east=east)
    api, sent = serve(rig), []
    alice, stranger = api.session("alice"), api.session()
    stranger.headers["Authorization"] = "Bearer unknown"
    engine = api.runtime._context.db._engine
    sa.event.listen(engine, "before_cursor_execute", lambda *each: sent.append(each[2]))

    accepted = alice.post("/v1/jobs", json=JOB, headers=KEY)
    up_to_the_insert = list(takewhile(lambda each: 'INSERT INTO "jobs"' not in each, sent))
    refused = stranger.post("/v1/jobs", json=JOB, headers=KEY)

    assert (accepted.status_code, refused.status_code) == (201, 401)
    assert sum("BEGIN" in each for each in up_to_the_insert) == 1
    assert len(rig.client.list()) == len(rig.mailbox) == 1


def test_a_submit_wakes_the_scheduler_and_its_receipt_is_pruned_after_a_day(api, rig):
    api.client("alice").submit(JOB)

    assert [each.duty for each in rig.mailbox] == [Duty.PLACE]
    rig.advance(23 * 3600)
    assert "receipts" not in rig.run(Duty.PRUNE)
    rig.advance(2 * 3600)
    assert "receipts pruned 1" in rig.run(Duty.PRUNE)


def test_a_client_that_gives_up_says_whether_the_change_may_have_been_made(lossy, monkeypatch):
    client, proxy = lossy
    monkeypatch.setattr(transport, "_PERSISTENT_SECONDS", 0.5)
    monkeypatch.setattr(transport, "_UNREACHABLE_SECONDS", 0.5)

    with proxy.outage(), pytest.raises(ServerUnavailable, match=r"^cannot reach .* refused$"):
        client.submit(JOB)
    proxy.lose_reply(times=50)
    with pytest.raises(ServerUnavailable, match="may or may not have been made"):
        client.submit(JOB)
    with pytest.raises(ServerUnavailable, match=r"^cannot reach"):
        client.plan(JOB)
