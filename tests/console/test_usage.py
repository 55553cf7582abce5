"""The usage page's downloads, charts and bad input, without a browser."""

from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from pcm.cli.main import main
from pcm.domain.billing.spending import Share, rank
from pcm.server.console.pages.usage import charts
from pcm.services.billing import spending_report
from pcm.store import ledger
from tests.support.console_requests import signed_in, texts
from tests.support.metering import YEAR, run_job

MONTH = f"{YEAR}-01"


def test_the_files_are_those_that_the_commands_print_for_the_same_caller(
    rig,
    api,
    east,
    clock,
    monkeypatch,
    capfdbinary,
):
    clock.attach(rig).client.add_org("视觉", ["张伟", "=1+1"])
    rig.client.add_user("mona", manages=["视觉"])
    job = run_job(rig, clock, east, 1, user="张伟", name="@SUM(A1)")
    for user in ("=1+1", "bob"):
        run_job(rig, clock, east, 2, user=user)
    (line,) = rig.client.ledger(job.id)
    with rig.db.write() as tx:
        ledger.add(tx, [replace(line, attempt=f"copy-{n}") for n in range(1100)])
    rig.client.correct_charge(job.id, "-0.5", reason="slow")
    monkeypatch.setenv("PCM_URL", api.url)

    for name, role, lines in (("bob", "user", 1), ("mona", "user", 1103), ("vera", "viewer", 1104)):
        session = signed_in(api, name, role)
        monkeypatch.setenv("PCM_TOKEN", api.token(name))
        commands = {f"totals.csv?by={by}&": ["usage", "--by", by] for by in ("user", "org")}
        for address, command in (commands | {"ledger.csv?": ["ledger", "list"]}).items():
            file = session.get(f"/usage/{address}month={MONTH}")
            assert main([*command, "--month", MONTH, "--csv"]) == 0
            assert file.content == capfdbinary.readouterr().out
            assert file.headers["Content-Type"] == "text/csv; charset=utf-8"
        assert len(file.text.splitlines()) == 1 + lines
    assert file.text.startswith("\ufeffline,")
    assert ",'@SUM(A1),张伟,视觉," in file.text
    assert file.headers["Content-Disposition"] == f'attachment; filename="ledger-{MONTH}.csv"'


def test_another_month_has_its_own_spending_and_no_limits(rig, api, east, clock):
    run_job(clock.attach(rig), clock, east, 1)
    rig.client.set_quota(each="user", budget=10)
    clock.set(f"{YEAR}-03-02T00:00Z")
    session = signed_in(api, "alice")

    now, then = session.get("/usage"), session.get(f"/usage?month={MONTH}")

    assert texts(now, "#month option") == [f"{YEAR}-03", f"{YEAR}-02", MONTH]
    assert texts(now, ".empty-title") == ["Nothing was charged in this month"]
    assert "0.00 of 10.00" in texts(now, "#limits td")
    assert texts(then, "#by-day tbody tr") == [f"{MONTH}-10 2.00 2.00"]
    assert texts(then, "#limits") == []


def test_limits_come_in_pages_and_a_user_finds_only_their_own(rig, api):
    for number in range(52):
        rig.client.set_quota(user=f"user-{number:02}", jobs=1)
    viewer, user = signed_in(api, "vera", "viewer"), signed_in(api, "user-07")

    assert len(texts(viewer.get("/usage"), "#limits tbody tr")) == 5
    assert texts(viewer.get("/usage/limits?page=99"), "tbody th") == ["user-50", "user-51"]
    assert texts(user.get("/usage/limits?q=user"), "tbody th") == ["user-07"]


def test_a_bad_address_gets_a_message(api):
    session = signed_in(api, "alice")
    for address, message in {
        "?month=soon": "is not a month",
        "?month=0000-01": "from 2000 to 2999",
        "?month=9999-12": "from 2000 to 2999",
        "/limits?scope=team": "is unknown",
        "/limits?page=-1": "expected a whole number",
        "/ledger.csv": "expected a month",
        "/ledger.csv?month=2026-13": "is not a month",
        "/totals.csv?month=2026-12&by=job": "download the ledger",
    }.items():
        response = session.get(f"/usage{address}")
        assert (response.status_code, message in response.text) == (422, True), address


@pytest.mark.parametrize(
    ("costs", "ticks"),
    [
        ({"a": 900, "b": 300}, ["0", "500", "1k", "1.5k"]),
        ({"a": 40, "b": -15}, ["0", "20", "40"]),
        ({"a": -3}, ["-3", "-2", "-1", "0"]),
        ({"a": "0.000001"}, ["0", "0.0000002", "0.0000004", "0.0000006", "0.0000008", "0.000001"]),
        (dict.fromkeys("abcdefg", 10**12), ["0", "2T", "4T", "6T", "8T"]),
    ],
)
def test_a_days_stack_stays_within_the_chart_and_loses_nothing(costs, ticks):
    costs = {name: Decimal(cost) for name, cost in costs.items()}
    platforms = rank((Share(*each) for each in costs.items()), charts.MOST_COLOURS)

    chart = charts.daily_chart({date(2027, 1, 1): costs}, platforms)

    (day,) = chart.days
    spans = sorted(span for _, span in day.segments)
    assert [text for text, _ in chart.ticks] == ticks
    assert sum(day.costs) == sum(costs.values())
    assert spans[0].start == 0
    assert sum(spans[-1]) <= 100
    assert [sum(x) for x in spans[:-1]] == pytest.approx([x.start for x in spans[1:]])


def test_everybodys_limits_move_to_their_own_page_when_many_users_spend(rig, api, east, clock):
    clock.attach(rig).client.set_quota(user="alice", jobs=3)
    (line,) = rig.client.ledger(run_job(rig, clock, east, 1).id)
    vera, alice = signed_in(api, "vera", "viewer"), signed_in(api, "alice", "user")
    assert len(texts(vera.get("/usage"), "#limits tbody tr")) == 1

    with rig.db.write() as tx:
        ledger.add(tx, [replace(line, attempt=f"copy-{n}", user=f"user-{n}") for n in range(500)])

    assert texts(vera.get("/usage"), "#limits .card a") == [
        "See who is nearest to a quota or a budget"
    ]
    assert len(texts(vera.get("/usage/limits"), "tbody tr")) == 1
    assert len(texts(alice.get("/usage"), "#limits tbody tr")) == 1


def test_running_jobs_are_only_counted_when_they_are_many(rig, api, east, clock, monkeypatch):
    clock.attach(rig).running()
    rig.running()
    clock.pass_hours(1)
    rig.step()
    alice = signed_in(api, "alice", "user")
    assert texts(alice.get("/usage"), "#totals dt")[1] == "Not charged yet, for 2 running attempts"

    monkeypatch.setattr(spending_report, "MOST_RUNNING_JOBS", 1)

    assert texts(alice.get("/usage"), "#totals dl div")[1:] == ["Running jobs, not charged yet2"]
