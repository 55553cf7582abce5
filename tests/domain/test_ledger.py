from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from pcm.domain.billing.ledger import charges, split_by_month, stray_run
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState

NOW = datetime(2027, 2, 1, 6, tzinfo=UTC)
HOUR = timedelta(hours=1)
JOB = JobRecord(id="j", user="alice", kind=Kind.TRAIN, created_at=NOW - 7 * HOUR, shape="s")


def lines(price, started_at, run_time):
    spec = Spec(
        id=1,
        platform="east",
        source_id="s",
        kinds=frozenset(Kind),
        status=Shelf.ON,
        unit_price=Decimal(price),
    )
    attempt = AttemptRecord(
        remote_name="n",
        job_id=JOB.id,
        replica=0,
        number=0,
        platform="east",
        kind=JOB.kind,
        nodes=1,
        spec=spec,
        created_at=JOB.created_at,
        started_at=started_at,
        run_time=run_time,
    )
    return [(line.month, line.amount) for line in charges(JOB, attempt, UTC, NOW)]


def test_months_are_as_long_as_the_time_zone_makes_them():
    start = datetime(2027, 2, 28, 22, tzinfo=UTC)

    assert list(split_by_month(start, 745 * HOUR, ZoneInfo("Europe/Berlin"))) == [
        ("2027-02", HOUR),
        ("2027-03", 743 * HOUR),
        ("2027-04", HOUR),
    ]


def test_rounding_each_month_loses_nothing_of_the_whole():
    split = lines("0.000001", NOW - 6.5 * HOUR, HOUR)

    assert split == [("2027-01", 0), ("2027-02", Decimal("0.000001"))]


@pytest.mark.parametrize("year", [1, 1970, 9999])
def test_a_nonsensical_start_is_charged_when_the_attempt_ended(year):
    assert lines(2, NOW.replace(year=year), HOUR) == [("2027-02", 2)]


def test_a_stray_that_vanished_when_stopped_is_estimated_from_its_listing():
    listed = Sighting(id="1", name="n", kind=Kind.TRAIN, state=AttemptState.RUNNING, word="up")

    def run(**fields):
        found = stray_run(replace(listed, **fields), NOW - HOUR, NOW)
        return found.time / HOUR, found.estimated

    assert run() == (1, True)
    assert run(started_at=NOW - 3 * HOUR) == run(run_seconds=3 * 3600) == (3, True)
    assert run(state=AttemptState.PENDING)[0] == 0
