"""Amounts are added to running totals in bulk."""

from datetime import date
from decimal import Decimal

import sqlalchemy as sa

from pcm.domain.kinds import Kind
from pcm.store import rows
from pcm.store.tables.billing import shares, spending
from tests.support.rig import statements

DAY = date(2026, 1, 31)


def test_one_statement_adds_to_old_totals_and_starts_new_ones(sql_rig):
    with sql_rig.db.write() as tx:
        rows.accumulate(tx, shares, {(DAY, "lab", f"user{n}"): 0.5 for n in range(50)})
        with statements(sql_rig.db) as seen:
            rows.accumulate(tx, shares, {(DAY, "lab", f"user{n}"): 2.0 for n in range(25, 75)})
        totals = dict(tx.run(sa.select(shares.c.user, shares.c.seconds)).all())

    assert len(seen) == 1
    assert [totals[f"user{n}"] for n in range(75)] == [0.5] * 25 + [2.5] * 25 + [2.0] * 25


def test_a_total_stops_at_its_cap(sql_rig):
    ada, bob = (("2026-01", user, "", Kind.TRAIN, "east", "A100") for user in ("ada", "bob"))
    with sql_rig.db.write() as tx:
        for _ in range(2):
            rows.accumulate(tx, spending, {ada: Decimal("7.5"), bob: Decimal("0.25")}, Decimal(10))
        totals = dict(tx.run(sa.select(spending.c.user, spending.c.amount)).all())

    assert totals == {"ada": 10, "bob": Decimal("0.5")}
