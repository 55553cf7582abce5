"""The table of duties, and the tick and the runtime that read it."""

import re
import threading
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from pcm.domain.duties import Duty, WakeUp
from pcm.services.dispatch import tick
from pcm.services.dispatch.declarations import DutyTable, PlatformDuty
from pcm.services.dispatch.duty_table import DUTIES
from pcm.services.dispatch.turns import Turns
from pcm.store import duties
from pcm.store.backlogs import Backlog
from pcm.store.tables.catalogue import copies
from tests.support.receivers import Receiver
from tests.support.rig import statements


def woken_by_a_tick(rig, table):
    rig.mailbox.clear()
    tick.run(rig.workers[0].context, table)
    return list(rig.mailbox)


def with_platform_duty(**declared):
    """The real table, except that the backfill duty is declared afresh."""
    row = PlatformDuty(run=lambda handle: Counter(), **declared)
    return DutyTable(DUTIES.control, DUTIES.platform | {Duty.BACKFILL: row})


def test_each_duty_is_declared_on_exactly_one_queue():
    assert sorted([*DUTIES.control, *DUTIES.platform]) == sorted(Duty)


def test_the_manual_lists_each_duty_with_its_queue():
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text()

    listed = dict(re.findall(r"^\| `(pcm\.\w+)` \| (control|platform) \|", page, re.MULTILINE))

    assert listed == {duty: "control" if duty in DUTIES.control else "platform" for duty in Duty}


def test_every_platform_duty_says_when_the_tick_wakes_it():
    assert all(each.backlog or each.scheduled for each in DUTIES.platform.values())


def test_every_control_duty_says_when_the_tick_wakes_it():
    assert all(each.sign or each.has_work or each.scheduled for each in DUTIES.control.values())


def test_a_tick_with_nothing_to_do_makes_one_query_and_asks_placing(sql_rig):
    sql_rig.step()

    with statements(sql_rig.workers[0].context.db) as seen:
        assert woken_by_a_tick(sql_rig, DUTIES) == []

    assert len([each for each in seen if "FROM" in each and "set_config" not in each]) == 2


def test_a_new_backlog_reaches_the_tick(sql_rig):
    table = with_platform_duty(backlog=Backlog(copies, copies.c.name == "faces"))
    sql_rig.step()
    assert woken_by_a_tick(sql_rig, table) == []

    sql_rig.client.add_data("dataset", "faces", {"east": "faces:1"})

    assert woken_by_a_tick(sql_rig, DUTIES) == []
    assert woken_by_a_tick(sql_rig, table) == [WakeUp(Duty.BACKFILL, "east")]


def test_a_new_schedule_reaches_the_tick(sql_rig):
    table, wake_up = with_platform_duty(scheduled=True), WakeUp(Duty.BACKFILL, "east")
    sql_rig.step()
    assert woken_by_a_tick(sql_rig, table) == []

    with sql_rig.db.write() as tx:
        duties.schedule(tx, wake_up, tx.now)

    assert woken_by_a_tick(sql_rig, DUTIES) == []
    assert woken_by_a_tick(sql_rig, table) == [wake_up]


def test_an_otherwise_idle_tick_wakes_webhooks_that_have_an_event_to_send(sql_rig):
    with Receiver() as receiver:
        sql_rig.restart(webhooks={"orders": receiver.settings()})
        sql_rig.step()
        assert woken_by_a_tick(sql_rig, DUTIES) == []

        sql_rig.submit(hold=True)

        assert woken_by_a_tick(sql_rig, DUTIES) == [WakeUp(Duty.WEBHOOKS)]


def test_a_run_is_idle_unless_it_changed_something(rig, east):
    _, remote_id = rig.running()

    def poll():
        rig.advance(2)
        return tuple(rig.workers[0].run_duty(Duty.POLL, "east"))

    assert poll() == ("polled 1", True)
    east.finish(remote_id)
    assert poll() == ("polled 1, changed 1", False)
    assert poll() == ("nothing due", True)


def test_a_summary_that_reads_like_an_idle_one_is_not_taken_for_one(rig, monkeypatch):
    declared = replace(DUTIES.platform[Duty.CHECK], run=lambda handle: Counter(polled=3))
    monkeypatch.setitem(DUTIES.platform, Duty.CHECK, declared)

    assert tuple(rig.workers[0].run_duty(Duty.CHECK, "east")) == ("polled 3", False)


def test_a_task_for_a_platform_that_the_worker_does_not_serve_says_so(rig):
    result = rig.workers[0].run_duty(Duty.SUBMIT, "west")

    assert tuple(result) == ("this worker does not serve that platform", False)


def test_wake_ups_that_find_the_duty_running_cause_one_more_run():
    turns, wake_up, runs, refused = Turns(threading.Event()), WakeUp(Duty.PLACE), [], []

    def action():
        runs.append(1)
        if len(runs) == 1:
            refused.extend(not turns.run(wake_up, 1, action) for _ in range(3))

    assert turns.run(wake_up, 1, action)
    assert (len(runs), refused) == (2, [True] * 3)


def test_a_run_that_raises_gives_up_its_turn():
    turns, wake_up = Turns(threading.Event()), WakeUp(Duty.PLACE)

    with pytest.raises(ZeroDivisionError):
        turns.run(wake_up, 1, lambda: 1 / 0)

    assert turns.run(wake_up, 1, lambda: None)
