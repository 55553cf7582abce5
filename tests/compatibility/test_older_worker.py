"""A worker that still runs when the database is upgraded leaves alone what it cannot read."""

import json

import pytest
import sqlalchemy as sa

from pcm import SchemaMismatch
from pcm.domain.duties import Duty
from pcm.store import schema
from tests.support import rig as rigs

build, east, sql_rig = rigs.build, rigs.east, rigs.sql_rig

NEWER = "9999"


def read(rig, table, column, job_id):
    key = "id" if table == "jobs" else "job_id"
    select = f"SELECT CAST({column} AS TEXT) FROM {table} WHERE {key} = :id"
    with rig.db.read() as tx:
        return tx.run(sa.text(select), id=job_id).scalar_one()


def write(rig, table, column, job_id, text):
    key = "id" if table == "jobs" else "job_id"
    literal = text.replace("'", "''").replace(":", r"\:")
    with rig.db.write() as tx:
        tx.run(sa.text(f"UPDATE {table} SET {column} = '{literal}' WHERE {key} = :id"), id=job_id)


def set_revision(rig, revision):
    with rig.db.write() as tx:
        tx.run(sa.text("UPDATE alembic_version SET version_num = :new"), new=revision)


def rows_of_jobs(rig):
    with rig.db.read() as tx:
        names = ("jobs", "attempts", "ledger")
        return [tx.run(sa.text(f"SELECT * FROM {name}")).all() for name in names]


def queued(rig, east):
    return rig.submit()


def placed(rig, east):
    job_id = rig.submit()
    rig.run(Duty.PLACE)
    return job_id


def ended_remotely(rig, east):
    job_id, remote_id = rig.running()
    east.finish(remote_id)
    return job_id


def stopped_remotely(rig, east):
    job_id, remote_id = rig.running()
    rig.client.stop(job_id)
    east.finish(remote_id, "stopped")
    return job_id


@pytest.mark.parametrize(
    ("prepare", "table", "column", "new_values", "ending"),
    [
        (queued, "jobs", "document", {"colour": "red"}, "running"),
        (queued, "jobs", "document", {"resources": {"disk": "1Gi"}}, "running"),
        (placed, "jobs", "document", {"strategy": "greenest"}, "running"),
        (placed, "attempts", "spec", {"kinds": ["train", "render"]}, "running"),
        (ended_remotely, "attempts", "spec", {"status": "reserved"}, "succeeded"),
        (stopped_remotely, "jobs", "halt", {"code": "preempted"}, "stopped"),
    ],
)
def test_a_job_with_a_newer_value_waits_for_a_newer_worker(
    sql_rig, east, caplog, prepare, table, column, new_values, ending
):
    rig, job_id = sql_rig, prepare(sql_rig, east)
    readable = read(rig, table, column, job_id)
    set_revision(rig, NEWER)
    write(rig, table, column, job_id, json.dumps(json.loads(readable) | new_values))
    before, created = rows_of_jobs(rig), len(east.jobs())

    rig.advance(5)
    for duty in (Duty.TICK, Duty.PLACE, Duty.SUBMIT, Duty.POLL):
        rig.run(duty)

    assert (rows_of_jobs(rig), len(east.jobs())) == (before, created)
    assert f"the database was upgraded to schema {NEWER}" in caplog.text
    assert not [each for each in caplog.records if each.exc_info]
    with pytest.raises(SchemaMismatch, match="upgrade PCM here") as refusal:
        rig.client.get(job_id)
    assert refusal.value.code == "schema_mismatch"

    # From here on, this worker plays the newer one, to which the value is readable.
    write(rig, table, column, job_id, readable)
    set_revision(rig, schema.REVISIONS[-1])
    job = rig.reach(job_id, ending)
    assert (len(job.attempts), len(east.jobs())) == (1, 1)
    assert job.cost is not None


def make_unreadable(rig, job_id):
    """Upgrade the database, and give this job a field from the newer release."""
    document = json.loads(read(rig, "jobs", "document", job_id))
    set_revision(rig, NEWER)
    write(rig, "jobs", "document", job_id, json.dumps(document | {"colour": "red"}))


def test_an_unreadable_job_does_not_let_another_run_past_its_limit(sql_rig, east):
    unreadable, _ = sql_rig.running(max_runtime="1m")
    readable, remote_id = sql_rig.running(max_runtime="2m")
    make_unreadable(sql_rig, unreadable)

    sql_rig.run_for(180, pace=30)

    assert (sql_rig.state(readable), east.job(remote_id).phase) == ("failed", "stopped")
    assert read(sql_rig, "jobs", "state", unreadable) == "running"


def test_an_unreadable_job_does_not_keep_another_from_ending(sql_rig, east):
    (unreadable, first), (readable, second) = sql_rig.running(), sql_rig.running()
    dependants = [sql_rig.submit(after=[readable], hold=True) for _ in range(2)]
    make_unreadable(sql_rig, unreadable)
    make_unreadable(sql_rig, dependants[0])
    east.finish(first)
    east.finish(second, "failed")

    sql_rig.run_for(30, pace=10)

    states = [read(sql_rig, "jobs", "state", each) for each in (unreadable, readable, *dependants)]
    assert states == ["running", "failed", "saved", "failed"]


def test_a_stop_covers_the_readable_jobs_and_names_the_upgrade_for_the_others(sql_rig):
    unreadable, readable = sql_rig.submit(), sql_rig.submit()
    make_unreadable(sql_rig, unreadable)

    with pytest.raises(SchemaMismatch, match="upgrade PCM here"):
        sql_rig.client.stop_many([unreadable, readable])

    assert sql_rig.state(readable) == "stopped"


def test_a_wait_ends_when_its_job_becomes_unreadable(sql_rig):
    job_id = sql_rig.submit()

    with pytest.raises(SchemaMismatch, match="upgrade PCM here"):
        sql_rig.client.wait_many(
            [job_id], timeout=30, watch=lambda _: make_unreadable(sql_rig, job_id)
        )


def test_a_statement_that_the_newer_schema_refuses_quarantines_no_job(sql_rig, caplog):
    job_id = sql_rig.submit()
    set_revision(sql_rig, NEWER)
    with sql_rig.db.write() as tx:
        tx.run(sa.text("ALTER TABLE attempts ADD COLUMN added TEXT CHECK (added IS NOT NULL)"))

    sql_rig.run_for(2)

    job = sql_rig.client.get(job_id)
    assert (job.state, job.reason) == ("queued", None)
    assert f"the database was upgraded to schema {NEWER}" in caplog.text


def test_a_job_that_the_older_worker_can_read_goes_on(sql_rig, east):
    set_revision(sql_rig, NEWER)

    job_id, remote_id = sql_rig.running()
    east.finish(remote_id)

    sql_rig.reach(job_id, "succeeded")


def test_an_ordinary_job_costs_no_statement_for_the_revision(sql_rig, east):
    with rigs.statements(sql_rig.workers[0].context.db) as seen:
        job_id, remote_id = sql_rig.running()
        east.finish(remote_id)
        sql_rig.reach(job_id, "succeeded")

    assert {"FROM jobs" in each for each in seen if "alembic_version" in each} == {True}
