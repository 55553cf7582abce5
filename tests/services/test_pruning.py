import time

import pytest
import sqlalchemy as sa

from pcm import Refused
from pcm.services.upkeep import pruning
from pcm.store.tables.billing import ledger
from pcm.store.tables.jobs import log_chunks
from tests.support.receivers import Receiver
from tests.support.waiting import eventually

DAY = 86400


def count(rig, table):
    with rig.db.read() as tx:
        return tx.run(sa.select(sa.func.count()).select_from(table)).scalar()


def test_old_events_and_logs_go_but_not_an_active_jobs_nor_the_ledger(sql_rig, east, monkeypatch):
    rig = sql_rig
    monkeypatch.setattr(pruning, "ROWS_AT_ONCE", 2)
    rig.restart(retention={"events": "30d", "logs": "7d"})
    (active, active_remote), (ended, remote_id) = rig.running(), rig.running()
    for job_id, remote in ((active, active_remote), (ended, remote_id)):
        east.write_log(remote, b"hello\n")
        assert rig.answer(rig.client.logs, job_id).text == "hello\n"
    eventually(lambda: time.time() > east.job(remote_id).started_at + 1)
    east.finish(remote_id)
    rig.reach(ended, "succeeded")
    ended_events, kept = rig.client.events(ended), rig.client.events(active)

    rig.run_for(8 * DAY, pace=8 * DAY)
    assert (count(rig, log_chunks), rig.client.events(ended)) == (1, ended_events)

    rig.run_for(23 * DAY, pace=23 * DAY)
    assert rig.client.events() == kept
    assert count(rig, ledger) == 1
    assert rig.answer(rig.client.logs, ended).text == "hello\n"
    with pytest.raises(Refused, match=f"use the cursor {ended_events[-1].id}"):
        rig.client.events(after=ended_events[0].id)
    new = rig.submit()
    assert [event.job_id for event in rig.client.events(after=0)] == [new]


def test_an_event_stays_until_it_has_been_delivered(sql_rig):
    rig = sql_rig
    with Receiver() as receiver:
        settings = {"orders": receiver.settings()}
        rig.restart(webhooks=settings, retention={"events": "1d", "deliveries": "1d"})
        receiver.say(500)
        rig.client.stop(rig.submit(hold=True))
        rig.run_for(16 * DAY, pace=4 * DAY)
        failed = rig.client.deliveries(state="failed")
        assert len(failed) == len(rig.client.events()) == 2

        rig.restart(webhooks={})
        rig.client.stop(rig.submit(hold=True))
        rig.run_for(4 * DAY, pace=2 * DAY)
        assert len(rig.client.events()) == 4

        receiver.say(200)
        rig.restart(webhooks=settings)
        rig.client.resend_deliveries(each.id for each in failed)
        rig.run_for(4 * DAY, pace=2 * DAY)
        assert rig.client.events() == rig.client.deliveries() == []


def test_by_default_events_are_kept(rig):
    rig.client.stop(rig.submit(hold=True))
    rig.run_for(800 * DAY, pace=400 * DAY)
    assert len(rig.client.events()) == 2
