from dataclasses import replace
from datetime import UTC, timedelta
from decimal import Decimal

import pytest
import sqlalchemy as sa

from pcm import Client, InvalidInput, NotFound, Refused
from pcm.platforms import OutcomeUnknown
from pcm.services.upkeep import installation
from pcm.store import ledger
from tests.support.metering import ONE_CARD, TWO_CARDS, YEAR, run_job, spec
from tests.support.rig import both_ways

JANUARY, FEBRUARY = f"{YEAR}-01", f"{YEAR}-02"
HOUR = timedelta(hours=1)


def costs(client, month=None, by="user"):
    return [(x.subject, x.paid_by, x.cost) for x in client.usage(month, group_by=by)]


def test_a_job_across_the_months_end_is_split_there_at_the_price_it_began_with(
    sql_rig, east, clock
):
    rig = clock.attach(sql_rig)
    installation.upgrade(replace(rig.config, timezone="Asia/Shanghai"))
    a100 = spec(rig.client, "a100-1").id
    rig.client.price_spec(a100, 10)
    east.pending_for = None
    clock.set(f"{YEAR}-01-31T23:00+08:00")
    job, unstarted = (rig.reach(rig.submit(resources={"spec": a100}), "pending") for _ in "12")
    east.start_job(job.attempts[0].remote_id)
    rig.reach(job.id, "running")

    clock.set(f"{YEAR}-02-01T00:30+08:00")
    rig.client.price_spec(a100, 20)
    rig.step()
    (open_month,) = rig.client.usage(JANUARY)
    assert (open_month.cost, open_month.running, open_month.accrued) == (0, 1, 10)
    clock.set(f"{YEAR}-02-01T01:00+08:00")
    east.finish(job.attempts[0].remote_id)
    clock.set(f"{YEAR}-02-01T06:00+08:00")
    rig.client.stop(unstarted.id)

    assert rig.reach(job.id, "succeeded").cost == 20
    assert rig.reach(unstarted.id, "stopped").cost == 0
    for _ in range(2):
        assert costs(rig.client, JANUARY) == costs(rig.client) == [("alice", "user", 10)]
        rig.run_for(2)
    assert [(x.month, x.run_time) for x in rig.client.ledger(job.id)] == [
        (JANUARY, HOUR),
        (FEBRUARY, HOUR),
    ]
    assert rig.client.ledger(unstarted.id) == []
    with Client(database_url=rig.config.database_url) as producer:
        assert producer.account(user="alice").spent == 10


def test_a_worker_stores_the_time_zone_and_a_configuration_without_one_leaves_it(rig):
    def stored():
        with rig.db.read() as tx:
            return ledger.zone(tx)

    assert stored() is UTC
    plain, rig.config = rig.config, replace(rig.config, timezone="Asia/Shanghai")
    rig.add_worker()
    rig.add_worker()
    installation.upgrade(plain)

    assert stored().key == "Asia/Shanghai"
    assert [x.new for x in rig.client.audit("installation")] == [{"timezone": "Asia/Shanghai"}]
    expiry = rig.client.set_quota(user="alice", jobs=1, expires=f"{YEAR}-03-01").expires_at
    assert expiry.astimezone(UTC).hour == 16


def test_the_database_itself_refuses_to_change_a_line(sql_rig, east, clock):
    rig = clock.attach(sql_rig)
    run_job(rig, clock, east, 1)
    before = rig.client.ledger()
    replace_all = (
        "REPLACE INTO ledger SELECT * FROM ledger" if rig.db.embedded else "TRUNCATE ledger"
    )

    for statement in ("UPDATE ledger SET amount = 0", "DELETE FROM ledger", replace_all):
        with pytest.raises(sa.exc.IntegrityError, match="append-only"), rig.db.write() as tx:
            tx.run(sa.text(statement))
    with pytest.raises(sa.exc.IntegrityError), rig.db.write() as tx:
        ledger.add(tx, before)

    assert rig.client.ledger() == before != []


def test_totals_by_user_org_platform_and_job(sql_rig, east, clock):
    rig = clock.attach(sql_rig)
    rig.client.add_org("vision", ["alice", "bob"])
    first = run_job(rig, clock, east, 1, name="resnet", resources=TWO_CARDS | {"nodes": 3})
    run_job(rig, clock, east, 2, user="bob")
    run_job(rig, clock, east, 0.25, user="carol")
    half = Decimal("0.5")

    assert costs(rig.client) == [("alice", "user", 12), ("bob", "user", 4), ("carol", "user", half)]
    assert costs(rig.client, by="org") == [(None, "user", half), ("vision", "user", 16)]
    (total,) = rig.client.usage(group_by="platform")
    assert (total.jobs, total.time, total.card_time) == (3, 3.25 * HOUR, 8.25 * HOUR)
    by_job = {x.subject: (x.job_name, x.cost) for x in rig.client.usage(group_by="job")}
    assert by_job[first.id] == ("resnet", 12)
    assert rig.client.usage(FEBRUARY) == []


@both_ways
def test_a_correction_is_a_new_line_that_the_job_the_month_and_the_budget_follow(
    sql_rig, east, clock
):
    rig = clock.attach(sql_rig)
    job = run_job(rig, clock, east, 3)
    (charge,) = rig.client.ledger(job.id)
    rig.client.set_quota(user="alice", budget=6)
    blocked = rig.submit(resources=ONE_CARD)
    rig.step()
    assert rig.state(blocked) == "queued"

    refund = rig.client.correct_charge(job.id, "-1.5", reason="节点故障", by="ops")

    assert rig.client.ledger(job.id) == [charge, refund]
    assert (refund.type, refund.reason, refund.actor) == ("correction", "节点故障", "ops")
    (total,) = rig.client.usage()
    assert rig.client.get(job.id).cost == total.cost == Decimal("4.5")
    assert (total.corrections, total.time) == (Decimal("-1.5"), 3 * HOUR)
    rig.reach(blocked, "pending")

    clock.set(f"{FEBRUARY}-05T00:00Z")
    rig.client.correct_charge(job.id, -1, reason="after the invoice")
    rig.client.correct_charge(job.id, -2, reason="before it", month=JANUARY, line=charge.id)
    assert costs(rig.client) == [("alice", "user", -1)]
    assert costs(rig.client, JANUARY) == [("alice", "user", Decimal("2.5"))]


def test_a_bad_correction_is_refused_and_changes_nothing(rig, east, clock):
    clock.attach(rig)
    job_id, never_ran = run_job(rig, clock, east, 1).id, rig.submit(hold=True)
    before = rig.client.ledger()

    for error, words, fields in [
        (NotFound, "no job", {"job_id": "nosuchjob"}),
        (NotFound, "not a charge", {"line": 99}),
        (Refused, "no charge", {"job_id": never_ran}),
        (Refused, "less than 0", {"amount": "-2.000001"}),
        (Refused, "changes nothing", {"amount": 0}),
        (Refused, "month", {"month": FEBRUARY}),
        (Refused, "month", {"month": "2020-01"}),
        (InvalidInput, "not a month", {"month": f"{YEAR}-13"}),
        (InvalidInput, "not an amount", {"amount": "--1"}),
        (InvalidInput, "six decimal", {"amount": "-0.0000001"}),
        (InvalidInput, "reason", {"reason": " "}),
    ]:
        with pytest.raises(error, match=words):
            rig.client.correct_charge(**{"job_id": job_id, "amount": -1, "reason": "why"} | fields)

    assert rig.client.ledger() == before


def test_unpriced_time_is_reported_as_such_until_a_correction_gives_the_job_a_cost(
    east, build, clock
):
    del east.specs[1]["price"]
    rig = clock.attach(build(east=east))
    unpriced = {"spec": spec(rig.client, "a100-1").id}
    rig.client.set_quota(user="bob", budget=100)
    budgeted = rig.submit(user="bob", resources=unpriced)

    job = run_job(rig, clock, east, 2, resources=unpriced)

    (total,) = rig.client.usage()
    assert (job.cost, total.cost, total.unpriced_time) == (None, 0, 2 * HOUR)
    assert rig.client.get(budgeted).reason.code == "unpriced"
    rig.client.correct_charge(job.id, 5, reason="priced afterwards")
    assert rig.client.get(job.id).cost == rig.client.usage()[0].cost == 5


@both_ways
def test_a_price_too_large_to_add_up_does_not_keep_jobs_from_ending(sql_rig, east, clock):
    rig = clock.attach(sql_rig)
    expensive = {"spec": spec(rig.client, "a100-1").id}
    rig.client.price_spec(expensive["spec"], 10**12)
    assert run_job(rig, clock, east, 10, resources=expensive).cost is None

    (line,) = rig.client.ledger()
    for number in range(10):
        with rig.db.write() as tx:
            ledger.add(tx, [replace(line, attempt=str(number), amount=Decimal(10**12))])
    assert rig.client.account(user="alice").spent >= 10**12


def test_a_lost_job_is_charged_to_its_last_status_report_and_marked_estimated(rig, east, clock):
    clock.attach(rig)
    job_id, remote_id = rig.running(resources=ONE_CARD)
    clock.pass_hours(1)
    rig.step()
    east.forget(remote_id)
    clock.pass_hours(5)

    rig.reach(job_id, "failed")

    (total,) = rig.client.usage()
    assert HOUR <= total.estimated_time == total.time < 2 * HOUR


def test_a_duplicates_time_is_the_operators_cost_and_never_the_users(sql_rig, east, clock):
    rig = clock.attach(sql_rig)
    job_id, remote_id = rig.running(resources=ONE_CARD)
    duplicate = east.add_job(east.job(remote_id).name, "pending")
    duplicate.start()
    clock.pass_hours(3)
    rig.run_until(lambda: duplicate.phase == "stopped")
    clock.pass_hours(1)
    east.finish(remote_id)

    assert rig.reach(job_id, "succeeded").cost == 8
    rig.run_for(12, pace=6)
    assert costs(rig.client) == [("alice", "user", 8), (None, "operator", 6)]
    assert costs(rig.client, by="platform") == [("east", "user", 8), ("east", "operator", 6)]
    assert rig.client.account(user="alice").spent == 8


def test_a_duplicate_that_had_ended_when_it_was_found_is_booked_too(rig, east, clock, monkeypatch):
    clock.attach(rig)
    adapter = rig.adapter("east")

    def create_twice(launch):
        failed, _ = (east.add_job(launch.name) for _ in range(2))
        clock.pass_hours(1)
        failed.finish("failed")
        raise OutcomeUnknown("no reply")

    monkeypatch.setattr(adapter, "create", create_twice)
    job_id = rig.submit(resources=ONE_CARD)

    rig.reach(job_id, "running")
    assert [(x.type, x.amount) for x in rig.client.ledger(job_id)] == [("twin", 2)]


def test_an_abandoned_job_that_runs_on_is_paid_for_once_between_user_and_operator(rig, east, clock):
    clock.attach(rig)
    job_id, remote_id = rig.running(resources=ONE_CARD)
    clock.pass_hours(1)
    rig.step()
    cost = rig.client.abandon(job_id).cost
    clock.pass_hours(2)

    rig.run_until(lambda: not east.job(remote_id).active)

    charge, duplicate = rig.client.ledger(job_id)
    assert (charge.amount, duplicate.type) == (cost, "twin")
    assert charge.run_time + duplicate.run_time == 3 * HOUR
