import base64
import re
import threading

import pytest

from pcm import Client, InvalidInput, NotFound, Refused
from pcm.domain.duties import Duty
from tests.support.receivers import SECRET, Receiver
from tests.support.rig import JOB, both_ways, statements
from tests.support.scripted_server import reply
from tests.support.waiting import eventually


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


def configure_webhook(rig, receiver, **settings):
    rig.restart(webhooks={"orders": receiver.settings(**settings)})


def test_each_event_arrives_signed_in_order_with_its_job(sql_rig, east, receiver):
    configure_webhook(sql_rig, receiver)
    job_id, remote_id = sql_rig.running(name="训练")
    east.finish(remote_id)
    job = sql_rig.reach(job_id, "succeeded")
    sql_rig.step()

    payloads, events = receiver.payloads(), sql_rig.client.events(job_id)
    assert [each["data"]["event"] for each in payloads] == [each.to_json() for each in events]
    assert payloads[-1]["data"]["job"] == job.to_json()
    assert {each.target for each in receiver.received} == {"/hooks/?tenant=1"}
    assert len({each.headers["webhook-id"] for each in receiver.received}) == len(events)
    assert SECRET.removeprefix("whsec_") not in sql_rig.dump()


def test_a_producer_with_no_config_has_events_sent_from_before_any_worker(build, east, receiver):
    rig = build(east=east, started=False)
    with Client(database_url=rig.config.database_url) as producer:
        job_id = producer.submit(JOB | {"hold": True}).id

    configure_webhook(rig, receiver)
    rig.step()

    assert receiver.states(job_id) == ["saved"]


def test_a_new_webhook_gets_no_old_events_and_only_the_types_it_asks_for(rig, receiver):
    rig.running()
    rig.run_for(12, pace=6)
    configure_webhook(rig, receiver, events=["Accepted"])
    job_id, _ = rig.running()
    rig.step()

    assert [(x["type"], x["data"]["job"]["id"]) for x in receiver.payloads()] == [
        ("accepted", job_id)
    ]


def test_a_refused_delivery_backs_off_and_delays_only_its_own_job(sql_rig, receiver):
    configure_webhook(sql_rig, receiver)
    stuck, other = sql_rig.submit(hold=True), sql_rig.submit(hold=True)
    receiver.answer = lambda got: reply(b"", 500 if stuck.encode() in got.body else 204)
    sql_rig.client.stop_many([stuck, other])

    sql_rig.run_for(30, pace=2)

    assert receiver.states(other) == ["saved", "stopped"]
    tried = receiver.states(stuck)
    # The pauses are 1, 2, 4, 8 and 16 seconds, each shortened by up to half at random.
    assert set(tried) == {"saved"}
    assert 4 <= len(tried) <= 7
    assert [x.problem for x in sql_rig.client.deliveries(state="pending")] == ["HTTP 500", None]

    receiver.say(200)
    sql_rig.run_for(100, pace=100)
    assert receiver.states(stuck) == [*tried, "saved", "stopped"]


def test_a_hanging_receiver_delays_neither_jobs_nor_another_receiver(rig, receiver):
    release = threading.Event()
    with Receiver() as slow:
        slow.answer = lambda _: release.wait(60) and reply()
        rig.restart(webhooks={"a": slow.settings(request_timeout="1h"), "b": receiver.settings()})
        rig.client.submit_many([JOB | {"hold": True}] * 12)
        sending = rig.spawn(rig.run, Duty.WEBHOOKS)
        try:
            eventually(lambda: len(slow.received) == 8)
            job_id, _ = rig.running()
            eventually(lambda: "running" in receiver.states(job_id))
            assert len(slow.received) == 8
        finally:
            release.set()
            sending.result()
        assert slow.states(job_id) == receiver.states(job_id)


def test_two_workers_deliver_each_event_once(build, postgres_url, east, receiver):
    rig = build(postgres_url, east=east)
    configure_webhook(rig, receiver)
    rig.add_worker()
    ids = [job.id for job in rig.client.submit_many([JOB | {"hold": True}] * 30)]
    rig.client.stop_many(ids)

    for each in [rig.spawn(rig.run, Duty.WEBHOOKS, worker=x) for x in rig.workers]:
        each.result()

    seen = [payload["data"]["event"] for payload in receiver.payloads()]
    for job_id in ids:
        assert [x["state"] for x in seen if x["job_id"] == job_id] == ["saved", "stopped"]


def test_a_dead_receiver_is_not_tried_with_its_whole_backlog(rig, receiver):
    configure_webhook(rig, receiver)
    receiver.say(503)
    rig.client.submit_many([JOB | {"hold": True}] * 60)
    rig.run_for(10)

    assert len(receiver.received) < 30
    assert [(x.pending, x.problem) for x in rig.client.webhooks()] == [(60, "HTTP 503")]

    receiver.say(200)
    rig.run_for(60, pace=60)
    assert len(rig.client.deliveries(state="delivered")) == 60


def test_retry_after_is_honoured(rig, receiver):
    configure_webhook(rig, receiver)
    receiver.say(429, {"Retry-After": "120"})
    rig.submit(hold=True)
    rig.run_for(100, pace=25)
    assert len(receiver.received) == 1
    rig.run_for(50, pace=50)
    assert len(receiver.received) == 2


@both_ways
def test_what_was_given_up_can_be_sent_again_unchanged(sql_rig, receiver):
    configure_webhook(sql_rig, receiver, give_up_after="1m")
    receiver.say(302, {"Location": f"{receiver.url}/elsewhere"})
    sql_rig.submit(hold=True)
    sql_rig.run_for(300, pace=100)
    (failed,) = sql_rig.client.deliveries(state="failed")
    assert failed.tries == 2

    receiver.say(200)
    sql_rig.client.resend_deliveries([failed.id])
    sql_rig.step()

    assert [x.state for x in sql_rig.client.deliveries()] == ["delivered"]
    assert len(receiver.received) == 3
    assert len({(x.target, x.headers["webhook-id"], x.body) for x in receiver.received}) == 1
    with pytest.raises(NotFound, match="no delivery 99"):
        sql_rig.client.resend_deliveries([99])


def test_a_secret_file_is_read_at_each_use_and_may_contain_two(rig, receiver):
    file, new = rig.config_file.with_name("secret"), base64.b64encode(b"n" * 24).decode()
    file.write_text("hunter2")
    configure_webhook(rig, receiver, secret=None, secret_file="secret")
    rig.submit(hold=True)
    rig.step()
    assert "must be whsec_" in rig.client.webhooks()[0].problem
    assert "hunter2" not in rig.dump()

    file.write_text(f"{SECRET}\nwhsec_{new}\n")
    rig.run_for(5, pace=5)

    assert len(receiver.payloads(SECRET)) == len(receiver.payloads(new)) == 1


@both_ways
def test_a_removed_webhook_keeps_its_deliveries_until_it_is_forgotten(rig, receiver):
    configure_webhook(rig, receiver)
    receiver.say(500)
    rig.submit(hold=True)
    rig.step()
    with Client(config=rig.config) as configured, pytest.raises(Refused, match="first"):
        configured.forget_webhook("orders")

    rig.restart(webhooks={})
    assert len(rig.client.deliveries(webhook="orders")) == 1
    rig.client.forget_webhook("orders")

    assert rig.client.webhooks() == rig.client.deliveries() == []


def test_with_no_webhook_no_statement_touches_the_outbox(rig, east):
    with statements(rig.workers[0].context.db) as workers, statements(rig.db) as producers:
        job_id, remote_id = rig.running()
        east.finish(remote_id)
        rig.reach(job_id, "succeeded")

    assert any("INSERT INTO events" in each for each in workers)
    assert not [x for x in workers + producers if re.search(r"\b(webhooks|deliveries)\b", x)]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"url": "ftp://127.0.0.1"}, "orders.url: expected an address"),
        ({"url": "http://u:hunter2@127.0.0.1"}, "orders.url: the address must have no user"),
        ({"secret": None}, "orders.secret: is required"),
        ({"events": ["stat"]}, "did you mean state"),
    ],
)
def test_a_bad_setting_is_refused(build, receiver, settings, words):
    with pytest.raises(InvalidInput, match=words):
        configure_webhook(build(), receiver, **settings)
