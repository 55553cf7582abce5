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


def test_a_wait_ends_when_its_job_becomes_unreadable(sql_rig):
    job_id = sql_rig.submit()

    def upgrade(_jobs):
        set_revision(sql_rig, NEWER)
        write(sql_rig, "jobs", "document", job_id, json.dumps({"colour": "red"}))

    with pytest.raises(SchemaMismatch, match="upgrade PCM here"):
        sql_rig.client.wait_many([job_id], timeout=30, watch=upgrade)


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
