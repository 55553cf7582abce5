"""A job whose row is damaged, or on which PCM itself fails, holds up no other."""

from itertools import product

import psycopg
import pytest
import sqlalchemy as sa

from pcm import DatabaseUnavailable, PcmError
from pcm.domain.duties import Duty
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.placement.decisions import Placement
from pcm.services.jobs import control
from pcm.services.placement import placing
from pcm.store.columns import Choice, TypedJson
from pcm.store.tables.jobs import attempts, jobs
from tests.support.rig import JOB


def columns(*types):
    return [each for table in (jobs, attempts) for each in table.c if isinstance(each.type, types)]


def overwrite(rig, column, job_id, text):
    key = "id" if column.table is jobs else "job_id"
    update = f"""UPDATE {column.table.name} SET "{column.name}" = '{text}' WHERE {key} = :id"""
    with rig.db.write() as tx:
        assert tx.run(sa.text(update), id=job_id).rowcount == 1


def damage(rig, job_id, *damaged):
    """A JSON column takes only an object, so there it has the wrong contents instead."""
    for column in damaged:
        text = '{"oops": [7]}' if isinstance(column.type, sa.JSON) else "{oops"
        overwrite(rig, column, job_id, text)


@pytest.fixture
def poisoned(monkeypatch):
    """The ids of jobs that cannot be stored after any change."""
    ids, update = set(), Lifecycle.update_job_state

    def update_or_fail(lifecycle):
        if lifecycle.job.id in ids:
            raise OverflowError("a fault in PCM")
        return update(lifecycle)

    monkeypatch.setattr(Lifecycle, "update_job_state", update_or_fail)
    return ids


@pytest.fixture
def baffling(monkeypatch):
    """By job, the error that judging it raises."""
    errors, admit = {}, Placement.admit

    def admit_or_fail(placement, candidates, job, **options):
        if job.claimant.job_id in errors:
            raise errors[job.claimant.job_id]
        return admit(placement, candidates, job, **options)

    monkeypatch.setattr(Placement, "admit", admit_or_fail)
    return errors


def test_the_database_refuses_an_unknown_state_or_kind(sql_rig):
    job_id, _ = sql_rig.running()

    assert len(columns(Choice)) == 5
    for column in columns(Choice):
        with pytest.raises(sa.exc.IntegrityError, match=f"{column.table.name}_{column.name}_ck"):
            overwrite(sql_rig, column, job_id, "bogus")


def test_the_database_refuses_all_but_an_object_as_json(sql_rig):
    job_id, _ = sql_rig.running()

    assert len(columns(sa.JSON)) == 5
    for column, text in product(columns(sa.JSON), ["{oops", "{oops}", "7", "null", "[]", ""]):
        with pytest.raises((sa.exc.IntegrityError, sa.exc.DataError)):
            overwrite(sql_rig, column, job_id, text)


def test_a_running_job_is_followed_and_stopped_whatever_is_damaged(sql_rig, east):
    (bad, bad_remote), (sound, sound_remote) = sql_rig.running(), sql_rig.running()
    damage(sql_rig, bad, *set(columns(TypedJson, sa.JSON)) - {jobs.c.halt})

    assert [job.state for job in sql_rig.client.list()] == ["running", "running"]
    east.finish(sound_remote, "succeeded")
    sql_rig.client.stop(bad)

    sql_rig.reach(sound, "succeeded")
    (attempt,) = sql_rig.reach(bad, "stopped").attempts
    assert (attempt.spec.source_id, attempt.spec.unit_price) == ("unknown", None)
    assert east.job(bad_remote).phase == "stopped"


def test_a_damaged_request_to_end_still_ends_the_job(rig):
    job_id, _ = rig.running()
    rig.client.stop(job_id)
    damage(rig, job_id, jobs.c.halt)

    assert rig.reach(job_id, "failed").reason.code == "internal_error"


@pytest.mark.parametrize("column", columns(TypedJson, sa.JSON), ids=str)
def test_no_damaged_value_holds_up_the_jobs_behind_it(rig, east, column):
    bad = rig.submit()
    if column.table is attempts:
        rig.run(Duty.PLACE)
    sound = rig.submit()
    damage(rig, bad, column)

    rig.reach(sound, "running")
    rig.client.stop_many([bad, sound])

    rig.reach(sound, "stopped")
    assert len(rig.client.list()) == 2
    assert rig.client.plan(JOB).platform == "east"


@pytest.mark.parametrize("column", [jobs.c.document, attempts.c.spec], ids=str)
def test_a_job_is_not_sent_without_its_document_or_its_spec(sql_rig, east, column):
    bad, sound = sql_rig.submit(), sql_rig.submit()
    if column.table is attempts:
        sql_rig.run(Duty.PLACE)
    damage(sql_rig, bad, column)

    sql_rig.reach(sound, "running")

    assert f"stored {column.name} cannot be read" in sql_rig.reach(bad, "failed").reason.message
    assert len(east.jobs()) == 1


def test_a_job_that_cannot_be_judged_is_set_aside_and_runs_once_mended(sql_rig, baffling):
    bad, sound = sql_rig.submit(), sql_rig.submit()
    baffling[bad] = OverflowError("a fault in PCM")
    assert sql_rig.client.why(bad).reason.code == "internal_error"

    sql_rig.reach(sound, "running", steps=3)
    assert sql_rig.client.get(bad).reason.code == "internal_error"

    baffling.clear()
    assert sql_rig.reach(bad, "running", pace=10, steps=10).reason is None


def test_a_failed_statement_is_not_blamed_on_the_job_being_judged(rig, baffling):
    job_id = rig.submit()
    baffling[job_id] = sa.exc.OperationalError("SELECT", {}, OSError("connection lost"))

    with pytest.raises(DatabaseUnavailable, match="connection lost"):
        placing.place_due(rig.context)

    baffling.clear()
    rig.reach(job_id, "running", steps=3)


@pytest.mark.parametrize("after", [0, 21])
def test_a_job_that_is_set_aside_keeps_its_time_limit(build, east, database_url, baffling, after):
    rig = build(database_url, east=(east, {"max_active": 1}))
    job_id, remote = rig.running(replicas=2, max_runtime="20s")
    baffling[job_id] = OverflowError("a fault in PCM")
    rig.advance(after)
    rig.client.set_quota(user="alice", jobs=9)
    rig.run(Duty.PLACE)
    assert rig.client.get(job_id).reason.code == "internal_error"

    assert rig.reach(job_id, "failed", pace=5, steps=7).reason.code == "max_runtime"
    assert east.job(remote).phase == "stopped"


def test_a_read_only_database_is_an_outage_and_no_jobs_fault(build, east, postgres_url):
    rig = build(postgres_url, east=east)
    kept, stopped = rig.submit(), rig.submit()
    alter = f"ALTER DATABASE {rig.db.url.database} SET default_transaction_read_only = "
    with psycopg.connect(postgres_url, autocommit=True) as administrator:
        administrator.execute(alter + "on")
        rig.db.close()

        with pytest.raises(DatabaseUnavailable, match="read-only"):
            placing.place_due(rig.context)
        with pytest.raises(DatabaseUnavailable, match="read-only"):
            rig.client.stop(stopped)

        # As after a failover, this holds only for new connections.
        administrator.execute(alter + "off")

    assert rig.client.stop(stopped).state == "stopped"
    rig.reach(kept, "running", steps=3)


def test_a_job_that_cannot_be_placed_gives_up_the_last_place(build, east, database_url, poisoned):
    rig = build(database_url, east=(east, {"max_active": 3}))
    ids = [rig.submit() for _ in range(4)]
    poisoned.add(ids[1])

    rig.reach(ids[3], "running", steps=5)
    rig.run_for(130, pace=10)
    assert [rig.state(each) for each in ids] == ["running", "queued", "running", "running"]
    assert rig.client.why(ids[1]).reason.code == "internal_error"

    poisoned.clear()
    rig.client.stop(ids[0])
    rig.reach(ids[1], "running", pace=10, steps=10)
    assert len(east.jobs()) == 4


def test_a_job_that_keeps_failing_is_tried_once_a_minute(rig, poisoned, caplog):
    poisoned.add(rig.submit())

    rig.run_for(150, pace=5)

    assert caplog.text.count("is quarantined") == 3


def test_the_log_names_a_job_whose_row_cannot_be_read(rig, caplog):
    job_id = rig.submit(max_wait="5s")
    overwrite(rig, jobs.c.created_at, job_id, "yesterday")
    rig.advance(6)

    rig.run(Duty.TICK)

    assert f"while changing the job {job_id}" in caplog.text


def test_the_other_dependants_go_ahead(rig, east, poisoned, caplog):
    first, remote = rig.running()
    bad, sound = rig.submit(after=[first]), rig.submit(after=[first])
    poisoned.add(bad)

    east.finish(remote, "succeeded")
    rig.reach(sound, "running")
    assert f"while changing the job {bad}" in caplog.text

    poisoned.clear()
    rig.reach(bad, "running")


def test_the_other_jobs_leave_a_platform_that_is_cordoned(pair, east, poisoned):
    bad, sound = pair.submit(), pair.submit()
    pair.run(Duty.PLACE)
    poisoned.add(bad)
    pair.client.cordon("east")
    pair.mailbox.clear()

    pair.run(Duty.MOVE)
    pair.run(Duty.PLACE)

    assert [each.platform for each in pair.client.get(sound).attempts] == ["east", "west"]


def test_the_other_jobs_over_a_budget_are_stopped(rig, clock, poisoned):
    clock.attach(rig)
    rig.client.set_quota(user="alice", budget=3, stop_running=True)
    bad, sound = (rig.running(resources={"card": "A100"})[0] for _ in range(2))
    poisoned.add(bad)

    clock.pass_hours(2)

    assert rig.reach(sound, "failed").reason.code == "budget_exhausted"


def test_the_other_jobs_of_a_sweep_are_stopped(rig, poisoned):
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"seed": [1, 2, 3]}}})
    rig.reach(sweep.jobs[2], "running")
    poisoned.add(sweep.jobs[1])

    with pytest.raises(PcmError, match=f"could not record the stop of {sweep.jobs[1]};"):
        rig.client.stop_many([sweep.id])

    assert [rig.state(each) for each in sweep.jobs] == ["stopping", "running", "stopping"]


def test_a_stop_that_fails_for_one_job_still_covers_an_overtaking_retry(
    rig, east, poisoned, monkeypatch
):
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"seed": [1, 2]}}})
    failed, bad = (rig.reach(each, "running") for each in sweep.jobs)
    east.finish(failed.attempts[0].remote_id, "failed")
    rig.reach(failed.id, "failed")
    poisoned.add(bad.id)
    record = control._record_stops

    def retry_first(*arguments):
        rig.client.retry_sweep(sweep.id)
        return record(*arguments)

    monkeypatch.setattr(control, "_record_stops", retry_first)
    with pytest.raises(PcmError, match=f"the stop of {bad.id}; ask again") as error:
        rig.client.stop_many([sweep.id])

    assert error.value.code == "unexpected"
    assert [each.state for each in rig.client.get_many([sweep.id])] == ["stopped", "running"]
