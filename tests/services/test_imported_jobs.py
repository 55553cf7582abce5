from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from pcm import InvalidInput, Refused
from pcm.store.tables.billing import ledger, shares
from pcm.store.tables.jobs import attempts
from pcm.store.tables.platforms import strays
from tests.support.imported_jobs import imported, imported_jobs_file
from tests.support.rig import both_ways


def counts(report):
    return report.added, report.updated, report.unchanged


def test_imported_jobs_are_listed_after_pcms_own_with_the_newest_first(sql_rig):
    own = sql_rig.submit()
    old, new = imported(
        sql_rig,
        {"name": "旧任务", "state": "KILLED", "remote_id": "r1", "ended_at": "2024-03-06 08:00"},
        {"user": "bob", "created_at": "2024-05-01"},
    )
    later = sql_rig.submit()

    assert [job.id for job in sql_rig.client.list()] == [later, own, new, old]
    assert [job.id for job in sql_rig.client.list(platform="east", user="bob")] == [new]
    job = sql_rig.client.get(old)
    assert (job.name, job.state, job.reason.code, job.cost) == (
        "旧任务",
        "stopped",
        "imported",
        None,
    )
    assert job.ended_at == datetime(2024, 3, 6, 8, tzinfo=UTC)
    (attempt,) = job.to_json()["attempts"]
    assert (attempt["platform"], attempt["remote_id"], attempt["spec"]) == ("east", "r1", None)


@both_ways
def test_an_imported_job_is_never_charged_polled_stopped_or_taken_for_a_stray(sql_rig, east):
    remote = east.add_job("still-there", "running")
    times = {"started_at": "2024-03-05 01:00", "ended_at": "2024-03-05 09:00"}
    (job_id,) = imported(sql_rig, {"remote_id": remote.id, "flavour": "a100-1", **times})
    sql_rig.client.backfill(offline=True)
    before = sql_rig.client.get(job_id)

    sql_rig.client.stop(job_id)
    sql_rig.client.refresh(job_id)
    assert sql_rig.client.logs(job_id).complete
    sql_rig.run_for(20, pace=5)

    assert sql_rig.client.get(job_id) == before
    assert east.job(remote.id).phase == "running"
    with sql_rig.db.read() as tx:
        for table in (attempts, ledger, shares, strays):
            assert tx.run(sa.select(table)).all() == []
    sql_rig.running()


def test_an_import_is_safe_to_repeat_even_at_the_same_moment(sql_rig):
    file = imported_jobs_file(*[{}] * 30)

    races = [sql_rig.spawn(sql_rig.client.import_jobs, file, by="ada") for _ in range(3)]

    assert sorted(counts(race.result(60)) for race in races) == [(0, 0, 30), (0, 0, 30), (30, 0, 0)]
    assert counts(sql_rig.client.import_jobs(imported_jobs_file(*[{}] * 32))) == (2, 0, 30)
    assert len(sql_rig.client.list()) == 32
    first, _ = sql_rig.client.audit("import")
    assert (first.actor, first.new["added"]) == ("ada", 30)


def test_a_fault_anywhere_stores_nothing(sql_rig, monkeypatch):
    monkeypatch.setattr("pcm.services.catalogue.imported_jobs._ROWS_AT_ONCE", 1)
    (job_id,) = imported(sql_rig, {"id": "x"})
    before = sql_rig.dump()

    with pytest.raises(InvalidInput, match=r"history.jsonl:2: column platform: .*mean east"):
        sql_rig.client.import_jobs(imported_jobs_file({}, {"platform": "eats"}))
    with pytest.raises(Refused, match=f"history.jsonl:2: 'x' .* {job_id}, which differs in user"):
        sql_rig.client.import_jobs(imported_jobs_file({}, {"id": "x", "user": "bob"}))

    assert sql_rig.dump() == before


def test_a_size_may_be_corrected_until_the_job_has_its_snapshot(sql_rig):
    (job_id,) = imported(sql_rig, {"flavour": "typo"})
    assert sql_rig.client.backfill(offline=True).unmatched

    assert counts(sql_rig.client.import_jobs(imported_jobs_file({"flavour": "a100-2"}))) == (
        0,
        1,
        0,
    )

    assert not sql_rig.client.backfill(offline=True).unmatched
    assert sql_rig.client.get(job_id).attempts[0].spec.cards == 2
    with pytest.raises(Refused, match="differs in flavour or size"):
        sql_rig.client.import_jobs(imported_jobs_file({"flavour": "a100-1"}))


def test_times_with_no_offset_are_in_the_zone_that_is_given(rig):
    with pytest.raises(InvalidInput, match="not a time zone"):
        rig.client.import_jobs(imported_jobs_file({}), timezone="../Shanghai")

    rig.client.import_jobs(imported_jobs_file({}), timezone="Asia/Shanghai")

    assert rig.client.list()[0].created_at == datetime(2024, 3, 4, 16, tzinfo=UTC)
