"""The reports behind the console's usage page, compared with what the commands show."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from pcm import Forbidden, InvalidInput
from pcm.domain.billing.chargeback import Grouping
from pcm.domain.billing.ledger import LineType
from pcm.domain.billing.quota import QuotaFilter, Scope
from pcm.domain.billing.spending import Share, months_back, rank
from pcm.domain.billing.total_cost import total_cost
from pcm.domain.identity.principal import Principal, Role
from pcm.services.billing import bookkeeping, limit_report, quota_admin, spending_report
from pcm.services.jobs import sweep_results
from pcm.services.upkeep import installation
from pcm.store import ledger
from tests.support.metering import ONE_CARD, TWO_CARDS, YEAR, run_job, spec
from tests.support.rig import JOB

JANUARY, FEBRUARY = f"{YEAR}-01", f"{YEAR}-02"
CALLERS = {
    "alice": Principal(name="alice", role=Role.USER),
    "mona": Principal(name="mona", role=Role.USER, manages=frozenset({"vision"})),
    "nobody": Principal(name="nobody", role=Role.USER),
    "vera": Principal(name="vera", role=Role.VIEWER),
}


def context_of(rig, principal):
    return replace(rig.client._context, principal=principal)


@pytest.fixture
def rig(sql_rig, east, clock):
    """January has charges, a refund, a duplicate and unpriced time. A job runs into February."""
    rig = clock.attach(sql_rig)
    installation.upgrade(replace(rig.config, timezone="Asia/Shanghai"))
    rig.client.add_org("vision", ["alice", "bob"])
    clock.set(f"{YEAR}-01-10T22:59+08:00")
    refunded = run_job(rig, clock, east, 1)
    run_job(rig, clock, east, 2, user="bob", resources=TWO_CARDS)
    run_job(rig, clock, east, 0.25, user="carol")
    (line,) = rig.client.ledger(refunded.id)
    with rig.db.write() as tx:
        unpriced = replace(line, attempt="unpriced", platform="west", amount=None)
        ledger.add(tx, [replace(line, type=LineType.TWIN), unpriced])
    clock.set(f"{YEAR}-01-31T23:00+08:00")
    running = rig.reach(rig.submit(user="bob", resources=ONE_CARD), "pending")
    east.start_job(running.attempts[0].remote_id)
    rig.reach(running.id, "running")
    clock.set(f"{YEAR}-02-01T00:30+08:00")
    rig.step()
    rig.client.correct_charge(refunded.id, "-0.5", reason="slow", month=JANUARY)
    rig.client.correct_charge(refunded.id, "-0.25", reason="slower")
    return rig


def test_spending_agrees_with_the_invoice_for_each_caller(rig):
    for principal in CALLERS.values():
        context = context_of(rig, principal)
        for month in (JANUARY, FEBRUARY, None):
            report = spending_report.of_month(context, month, 10)
            for by, ranking in report.rankings.items():
                totals = bookkeeping.totals(context, month, by)
                charged = [x for x in totals if not x.operator]
                assert dict(ranking.top) == {x.subject: x.cost for x in charged if x.cost}
            for figure in ("cost", "corrections", "running", "accrued"):
                assert getattr(report, figure) == sum(getattr(x, figure) for x in charged)
            assert report.unpriced_time.seconds == sum(x.unpriced_time.seconds for x in charged)
            assert report.cost_of_duplicates == sum(x.cost for x in totals if x.operator)
            assert sum(sum(day.values()) for day in report.days.values()) == report.cost


def test_days_are_those_of_the_billing_time_zone_and_a_late_line_is_on_the_last(rig):
    report = spending_report.of_month(rig.client._context, JANUARY, 1)

    assert {day: sum(costs.values()) for day, costs in report.days.items() if costs} == {
        date(YEAR, 1, 10): 2,
        date(YEAR, 1, 11): Decimal("8.5"),
        date(YEAR, 1, 31): Decimal("-0.5"),
    }
    assert (len(report.days), report.months) == (31, [FEBRUARY, JANUARY])
    assert (report.running, report.accrued, report.cost_of_duplicates) == (1, 2, 2)
    assert report.rankings[Grouping.USER] == ([Share("bob", 8)], 2, 2)
    with pytest.raises(InvalidInput, match="month: expected one from 2000"):
        spending_report.of_month(rig.client._context, "0000-01", 1)


def test_limits_agree_with_the_accounts_and_the_fullest_come_first(rig):
    rig.client.set_quota(each="user", jobs=4, budget=100)
    rig.client.set_quota(each="user", kind="notebook", jobs=0)
    rig.client.set_quota(user="bob", cards=1, expires="2d")
    rig.client.set_quota(org="vision", jobs=2)

    rig.client.set_quota(each="user", accelerator="GPU", platform="east", budget=50)
    rig.client.set_quota(org="vision", accelerator="CPU", budget=50)
    rig.client.set_quota(each="org", kind="train", budget=50)

    def spent(row, used):
        return round(used.spent, 2) if "budget" in row.limits else None

    for principal in CALLERS.values():
        context = context_of(rig, principal)
        accounts = quota_admin.show(context, None, QuotaFilter())
        assert {
            (x.subject, x.narrowing): (x.used.jobs, x.used.cards, spent(x, x.used), x.limits)
            for x in limit_report.fullest_first(context)
        } == {
            (x.subject, x.narrowing): (x.jobs, x.cards, spent(x, x), x.limits)
            for x in accounts
            if x.subject and x.limits
        }
    everybody = rig.client._context
    first, second, *_ = limit_report.fullest_first(everybody)
    assert [(x.subject, x.fullness) for x in (first, second)] == [("bob", 1), ("vision", 0.5)]
    assert {x.subject for x in limit_report.fullest_first(everybody, search="I")} == {
        "alice",
        "vision",
    }
    assert {x.subject for x in limit_report.fullest_first(everybody, Scope.ORG)} == {"vision"}


def test_a_service_sees_no_report(sql_rig):
    context = context_of(sql_rig, Principal(name="portal", role=Role.SERVICE))

    with pytest.raises(Forbidden):
        spending_report.of_month(context, None, 5)
    with pytest.raises(Forbidden):
        limit_report.fullest_first(context)


def test_a_large_refund_is_named_and_the_rest_are_added_up():
    shares = [
        Share(name, Decimal(cost)) for name, cost in zip("abcde", (1, -9, 5, 0, 2), strict=True)
    ]

    assert rank(shares, 2) == ([Share("c", 5), Share("b", -9)], 2, 3)


def test_months_go_back_across_a_year():
    assert months_back("2027-01", "2026-11") == ["2027-01", "2026-12", "2026-11"]


def test_a_sweeps_cost_is_that_of_its_jobs_and_a_correction_prices_unpriced_time(
    build, database_url, east, clock
):
    del east.specs[1]["price"]
    rig = clock.attach(build(database_url, east=east))
    unpriced = {"resources": {"spec": spec(rig.client, "a100-1").id}}
    sweep = rig.client.submit_sweep(JOB | unpriced | {"sweep": {"grid": {"lr": [1, 2]}}})
    for job_id in sweep.jobs:
        rig.reach(job_id, "running")
    clock.pass_hours(1)
    for job in rig.client.get_many(sweep.jobs):
        east.finish(job.attempts[0].remote_id)
        rig.reach(job.id, "succeeded")

    costs = []
    for job_id in sweep.jobs:
        rig.client.correct_charge(job_id, "1.5", reason="priced by hand")
        costs.append(sweep_results.compare(rig.context, sweep.id, None).charged)
        assert costs[-1] == total_cost([x.cost for x in rig.client.get_many(sweep.jobs)])

    assert costs == [(Decimal("1.5"), True), (3, False)]
