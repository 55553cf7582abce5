import logging
import time
from contextlib import contextmanager
from unittest import mock

import pytest
import sqlalchemy as sa

from pcm import DatabaseUnavailable
from pcm.domain.duties import Duty
from pcm.emulators.faults import HttpError
from pcm.services.worker.call_metrics import Stopwatch
from tests.support.rig import JOB, both_ways, statements
from tests.support.scrapes import Scrape


def scrape(rig):
    rig.advance(0)
    return Scrape(rig.client.metrics())


@both_ways
def test_jobs_are_counted_by_state_and_each_end_once(sql_rig, east):
    rig = sql_rig
    (good, good_remote), (bad, bad_remote), _ = (rig.running() for _ in range(3))
    east.finish(good_remote)
    east.finish(bad_remote, "failed")
    rig.reach(good, "succeeded")
    rig.reach(bad, "failed")
    never_placed = rig.submit()
    for _ in range(2):
        rig.client.stop(never_placed)
    rig.client.submit_many([JOB] * 2)

    metric = scrape(rig)

    assert (metric("pcm_jobs", state="queued"), metric("pcm_jobs")) == (2, 3)
    assert metric("pcm_attempts", platform="east", state="running") == 1
    for platform, state in (("east", "succeeded"), ("east", "failed"), ("", "stopped")):
        assert metric("pcm_jobs_ended_total", platform=platform, state=state) == 1
    assert metric("pcm_jobs_ended_total") == 3
    assert [job.id for job in rig.client.snapshot().failures] == [bad]
    rig.advance(24 * 3600)
    assert rig.client.snapshot().failures == ()


def test_a_wait_is_measured_once_from_acceptance_to_the_first_start(rig, east):
    job_id = rig.submit(retries=1)
    rig.advance(120)
    assert 120 <= scrape(rig)("pcm_oldest_queued_job_age_seconds") < 300
    east.finish(rig.reach(job_id, "running").attempts[0].remote_id, "failed")
    rig.run_until(lambda: [x.state for x in rig.attempts(job_id)] == ["failed", "running"])

    metric = scrape(rig)

    assert metric("pcm_queue_wait_seconds_bucket", le="60.0") == 0
    assert metric("pcm_queue_wait_seconds_bucket", le="300.0") == 1
    assert metric("pcm_queue_wait_seconds_count") == 1
    assert 120 <= metric("pcm_queue_wait_seconds_sum") < 300
    assert metric("pcm_oldest_queued_job_age_seconds") == 0


def test_the_calls_of_all_workers_add_up_and_outlive_them(rig, east):
    other = rig.add_worker()
    east.faults.inject(HttpError(500))
    for worker in (rig.workers[0], other, other):
        rig.submit()
        rig.run(Duty.PLACE)
        rig.run(Duty.SUBMIT, worker=worker)
    rig.kill(other)
    other.close()

    metric = scrape(rig)

    assert metric("pcm_calls_total", operation="create", outcome="unknown") == 1
    assert metric("pcm_calls_total", operation="create") == east.calls["create"] >= 3
    assert metric("pcm_call_duration_seconds_count", operation="create") == east.calls["create"]
    assert metric("pcm_call_duration_seconds_sum", operation="create") > 0


def test_measurements_wait_for_a_database_that_is_away(rig):
    rig.running()
    db = rig.workers[0].context.db
    with mock.patch.object(db, "write", side_effect=DatabaseUnavailable("away")):
        rig.workers[0].heartbeat()

    assert scrape(rig)("pcm_calls_total", operation="create", outcome="ok") == 1
    with statements(db) as seen:
        rig.workers[0].heartbeat()
    assert not any("counters" in each for each in seen)


def test_a_wait_for_the_rate_limit_is_not_latency(monkeypatch):
    now = [100.0]
    monkeypatch.setattr("pcm.services.worker.call_metrics.time", mock.Mock(wraps=time))
    monkeypatch.setattr("pcm.services.worker.call_metrics.time.monotonic", lambda: now[0])
    monkeypatch.setattr(
        "pcm.services.worker.call_metrics.time.sleep", lambda s: now.insert(0, now[0] + s)
    )
    stopwatch = Stopwatch()
    began = stopwatch.read()

    stopwatch.pause(30)
    now[0] += 2

    assert stopwatch.read() - began == 2


def test_statuses_age_only_while_the_platform_is_silent(sql_rig, east):
    rig = sql_rig
    rig.running()
    rig.run_for(1200, pace=600)
    assert scrape(rig)("pcm_status_age_seconds") < 600

    east.faults.outage = True
    rig.run_for(1200, pace=600)
    metric = scrape(rig)

    assert 1200 <= metric("pcm_status_age_seconds", platform="east") < 1800
    assert metric("pcm_platform_health", health="unreachable") == metric("pcm_platform_health") == 1
    worked = "pcm_queue_last_work_timestamp_seconds"
    assert metric(worked, queue="pcm.control") - metric(worked, queue="pcm.platform.east") >= 1190
    assert metric("pcm_platform_served") == 1
    rig.kill(rig.workers[0])
    rig.advance(60)
    assert scrape(rig)("pcm_platform_served") == 0


def test_quotas_and_spend_count_running_jobs_and_keep_any_name(rig):
    user = 'a"b\\c 训'
    for spec in rig.client.specs():
        rig.client.shelve(spec.id, price="6")
    rig.client.set_quota(each="user", jobs=1)
    rig.client.set_quota(user=user, kind="train", budget="100")
    job_id, _ = rig.running(user=user)
    rig.client.submit_many([JOB | {"user": user}] * 2)
    rig.run_for(60, pace=60)

    metric = scrape(rig)

    jobs = {"subject": user, "measure": "jobs"}
    assert metric("pcm_quota_used", **jobs) == metric("pcm_quota_limit", **jobs) == 1
    assert metric("pcm_quota_limit", subject=user, measure="budget", kinds="train") == 100
    assert metric("pcm_waiting_jobs", reason="quota") == 2
    cost = float(rig.client.get(job_id).cost)
    assert metric("pcm_month_spend", platform="east") == pytest.approx(cost, abs=0.05)
    assert cost >= 0.1


@contextmanager
def queries(database):
    seen = []

    def note(_connection, _cursor, statement, parameters, *_):
        if not statement.lstrip().startswith("BEGIN"):
            seen.append((statement, parameters))

    sa.event.listen(database._engine, "before_cursor_execute", note)
    yield seen
    sa.event.remove(database._engine, "before_cursor_execute", note)


def rows_read(plan):
    own = plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)
    return max([own * plan["Actual Loops"], *map(rows_read, plan.get("Plans", []))])


def test_a_scrape_reads_no_history(build, east, postgres_url):
    rig = build(postgres_url, east=east)
    job_id, remote_id = rig.running()
    east.finish(remote_id, "failed")
    rig.reach(job_id, "failed")
    copies = {
        "jobs": "'seq', n + 10, 'id', 'j' || n",
        "attempts": "'job_id', 'j' || n, 'remote_name', 'r' || n",
    }
    with rig.db.write() as tx:
        for table, changed in copies.items():
            copy = f"jsonb_populate_record({table}, jsonb_build_object({changed}))"
            many = f"SELECT x.* FROM {table}, generate_series(1, 5000) n, LATERAL {copy} x"
            tx.run(sa.text(f"INSERT INTO {table} {many}"))
        tx.run(sa.text("SELECT setval(pg_get_serial_sequence('jobs', 'seq'), 6000)"))
    rig.client.submit_many([JOB] * 100)
    with rig.db.write() as tx:
        tx.run(sa.text("ANALYZE"))

    with queries(rig.db) as seen:
        rig.client.metrics()
        rig.client.snapshot(failures=1)

    assert len(seen) > 10
    with rig.db.read() as tx:
        for statement, parameters in seen:
            explain = f"EXPLAIN (ANALYZE, FORMAT JSON) {statement}"
            plan = tx.connection.exec_driver_sql(explain, parameters).scalar()[0]["Plan"]
            assert rows_read(plan) <= 100, statement


def test_each_change_of_state_is_logged_once_without_the_platforms_words(rig, east, caplog):
    caplog.set_level(logging.INFO, "pcm.jobs")
    job_id, remote_id = rig.running(env={"TOKEN": "hush-5f0c"})
    rig.run_for(3)
    east.finish(remote_id, "failed", message="bad TOKEN=hush-5f0c")
    rig.reach(job_id, "failed")

    told = [(x.job_id, x.platform, x.state) for x in caplog.records if x.name == "pcm.jobs"]
    assert told == [(job_id, "east", event.state) for event in rig.events("state", job_id)]
    assert caplog.records[-1].reason == "job_failed"
    assert "hush-5f0c" not in str([vars(record) for record in caplog.records])
