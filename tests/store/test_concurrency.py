import threading
from contextlib import contextmanager
from datetime import timedelta
from itertools import count

import psycopg
import pytest
import sqlalchemy as sa

from pcm.domain.duties import Duty, WakeUp
from pcm.services.placement import placing
from pcm.services.shared.changes import changing
from pcm.store import attempts, duties, platforms, queue
from pcm.store.database import Lock
from pcm.store.tables.jobs import attempts as attempts_table
from tests.support.rig import JOB
from tests.support.waiting import eventually


def claim(tx, lease, limit):
    until = tx.now + timedelta(seconds=20)
    found = attempts.claim(tx, "east", created=False, lease=lease, until=until, limit=limit)
    return {attempt.remote_name for attempt in found}


def place(rig, jobs):
    rig.client.submit_many([JOB] * jobs)
    rig.run(Duty.PLACE)


def wait_until_blocked(rig):
    blocked = sa.text(
        "SELECT count(*) FROM pg_stat_activity"
        " WHERE datname = current_database() AND wait_event_type = 'Lock'"
    )

    def someone_waits():
        with rig.db.read() as tx:
            return tx.run(blocked).scalar()

    eventually(someone_waits)


def test_a_claim_skips_the_rows_that_another_is_claiming(build, east, postgres_url):
    rig = build(postgres_url, east=east)
    place(rig, 5)

    with rig.db.write() as one, rig.db.write() as other:
        first, second = claim(one, "one", 3), claim(other, "other", 5)

    assert (len(first), len(second), first & second) == (3, 2, set())


def test_a_claim_lasts_until_its_lease_runs_out(sql_rig):
    place(sql_rig, 1)
    with sql_rig.db.write() as tx:
        (name,) = claim(tx, "first", 1)
        assert claim(tx, "second", 1) == set()

    sql_rig.advance(21)

    with sql_rig.db.write() as tx:
        assert claim(tx, "second", 1) == {name}
        assert not attempts.confirm_sending(tx, name, "first", tx.now)
        assert attempts.confirm_sending(tx, name, "second", tx.now)


def test_the_database_refuses_a_second_live_attempt(sql_rig):
    place(sql_rig, 1)
    (attempt,) = sql_rig.attempts(sql_rig.client.list()[0].id)
    second = vars(attempt) | {"remote_name": "another", "number": 1}

    with pytest.raises(sa.exc.IntegrityError), sql_rig.db.write() as tx:
        tx.run(attempts_table.insert(), [second])


def test_racing_submits_of_one_key_make_one_job(sql_rig):
    ready = threading.Barrier(8)

    def submit():
        ready.wait()
        return sql_rig.submit(key="order-1")

    ids = {future.result() for future in [sql_rig.spawn(submit) for _ in range(8)]}

    assert len(ids) == len(sql_rig.client.list()) == len(sql_rig.events("accepted")) == 1


def test_batches_with_the_same_keys_in_opposite_orders_do_not_deadlock(build, east, postgres_url):
    rig = build(postgres_url, east=east)
    with rig.db.write() as tx:
        # Make inserts slow, so that each batch is sure to be under way when the other begins.
        tx.connection.exec_driver_sql(
            "CREATE FUNCTION slow_insert() RETURNS trigger LANGUAGE plpgsql"
            " AS 'BEGIN PERFORM pg_sleep(0.15); RETURN NEW; END';"
            "CREATE TRIGGER slow_insert BEFORE INSERT ON jobs"
            " FOR EACH ROW EXECUTE FUNCTION slow_insert()"
        )
    batch = [JOB | {"key": "a"}, JOB | {"key": "b"}]

    futures = [rig.spawn(rig.client.submit_many, each) for each in (batch, batch[::-1])]

    forwards, backwards = ([job.id for job in future.result()] for future in futures)
    assert forwards == backwards[::-1]


def test_a_worker_that_starts_does_not_deadlock_with_a_polling_pass(build, east, postgres_url):
    rig = build(postgres_url, east=east)
    rig.running()
    rig.run_for(1)
    rig.advance(1)

    with rig.db.write() as starting:
        platforms.update(starting, "east", retired=False)
        polling = rig.spawn(rig.run, Duty.POLL)
        wait_until_blocked(rig)
        duties.schedule(starting, WakeUp(Duty.POLL, "east"), starting.now)

    assert polling.result() == "polled 1"


def test_a_wake_up_does_not_wait_for_a_row_that_a_worker_locked(build, east, west, postgres_url):
    rig = build(postgres_url, east=east, west=west)
    locked, free = WakeUp(Duty.SYNC, "east"), WakeUp(Duty.POLL, "west")

    with rig.db.write() as blocker:
        duties.schedule(blocker, locked, blocker.now)
        rig.spawn(rig.context.wake, [locked, free]).result(timeout=60)
        assert set(rig.mailbox) == {free}

    rig.context.wake([locked, free])
    assert list(rig.mailbox) == [free, locked]


@contextmanager
def interleaved(database, number, other_work):
    """Call `other_work` right after this thread's statement number `number`.

    Yield a list that gets its result, and that stays empty if fewer statements are run.
    """
    numbers, thread, done = count(1), threading.get_ident(), []

    def after_statement(*_):
        if threading.get_ident() == thread and next(numbers) == number:
            done.append(other_work())

    sa.event.listen(database._engine, "after_cursor_execute", after_statement)
    try:
        yield done
    finally:
        sa.event.remove(database._engine, "after_cursor_execute", after_statement)


@pytest.mark.parametrize("during", ["submit", "place"])
def test_a_first_sync_at_any_moment_fails_no_job(build, east, postgres_url, during):
    rig = build(postgres_url, east=east, started=False)
    rig.add_worker()

    for number in count(1):
        with rig.db.write() as tx:
            tx.run(sa.text("DELETE FROM specs"))
            platforms.update(tx, "east", synced_at=None)
            duties.schedule_by(tx, WakeUp(Duty.SYNC, "east"), tx.now)
        waiting = rig.submit() if during == "place" else None

        with interleaved(rig.db, number, lambda: rig.spawn(rig.run, Duty.SYNC).result(60)) as done:
            job_id = waiting or rig.submit()
            if waiting:
                placing.place_due(rig.context)

        assert rig.client.stop(job_id).state == "stopped"
        if not done:
            break
        assert rig.client.specs()
    assert number > 5


def test_a_rejection_during_a_pass_does_not_count_against_the_jobs_behind(
    build, east, postgres_url, monkeypatch
):
    rig = build(postgres_url, east=(east, {"max_active": 1}))
    first, second = rig.submit(replicas=2), rig.submit(replicas=2)
    rig.run(Duty.PLACE)
    fronts = queue.fronts

    def reject():
        with changing(rig.context) as changes:
            lifecycle = changes.open([first])[first]
            lifecycle.reject(lifecycle.live()[0], "the command is too long")

    def fronts_then_rejection(*arguments):
        found = fronts(*arguments)
        rig.spawn(reject).result(60)
        return found

    with monkeypatch.context() as patch:
        patch.setattr(queue, "fronts", fronts_then_rejection)
        placing.place_due(rig.context)

    rig.reach(second, "running", steps=5)
    assert rig.client.get(first).reason.code == "rejected"


def test_no_two_locks_share_a_key():
    assert len({lock.value for lock in Lock}) == len(Lock.__members__)


def test_no_statement_opens_a_pipeline_in_which_a_frozen_worker_would_keep_its_locks(
    postgres_url, east, build, monkeypatch
):
    monkeypatch.delattr(psycopg.Connection, "pipeline")
    rig = build(postgres_url, east=east)
    jobs = dict(rig.running(user=user) for user in ("ann", "bo"))
    for remote_id in jobs.values():
        east.finish(remote_id, "succeeded")

    rig.run_until(lambda: {rig.state(each) for each in jobs} == {"succeeded"}, steps=10)


def test_a_tick_that_waits_for_a_lock_does_not_stop_the_next_from_waking_a_queue(
    postgres_url, east, build
):
    rig = build(postgres_url, east=east)
    job_id, _ = rig.running(max_runtime="1m")
    rig.advance(61)
    with psycopg.connect(postgres_url) as blocker:
        blocker.execute("SELECT 1 FROM attempts FOR UPDATE")
        waiting = rig.spawn(rig.run, Duty.TICK)
        eventually(rig.workers[0].context.enforcing.locked)
        rig.mailbox.clear()
        rig.advance(3)

        rig.run(Duty.TICK)

        assert WakeUp(Duty.POLL, "east") in rig.mailbox
    waiting.result(60)
    assert rig.state(job_id) == "stopping"
