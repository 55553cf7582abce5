from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from pcm.domain.billing import price
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs import status_updates
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState

START = datetime(2026, 1, 1, tzinfo=UTC)
HOUR = timedelta(hours=1)


def placed(unit_price):
    spec = Spec(id=1, platform="p", source_id="s", kinds=frozenset(), status=Shelf.ON)
    spec = replace(spec, unit_price=unit_price)
    where = {"remote_name": "n", "job_id": "j", "replica": 0, "number": 0, "platform": "p"}
    return AttemptRecord(**where, kind=Kind.TRAIN, nodes=2, spec=spec, created_at=START)


def after_report_of(attempt, state, hours, **times):
    report = Sighting(
        id="r", name="n", kind=Kind.TRAIN, state=AttemptState(state), word=state, **times
    )
    return status_updates.after_report(attempt, report, START + hours * HOUR)


@pytest.mark.parametrize(
    ("times", "hours", "estimated"),
    [
        ({"run_seconds": 1800, "started_at": START, "ended_at": START + 3 * HOUR}, "0.5", False),
        ({"started_at": START, "ended_at": START + 3 * HOUR}, "3", False),
        ({"started_at": START, "ended_at": START - HOUR}, "1", True),
        ({}, "1", True),
    ],
)
def test_time_is_charged_by_the_best_evidence(times, hours, estimated):
    attempt = after_report_of(after_report_of(placed(Decimal(10)), "running", 1), "running", 2)

    attempt = after_report_of(attempt, "succeeded", 9, **times)

    assert (price.attempt_cost(attempt), attempt.estimated) == (2 * 10 * Decimal(hours), estimated)


def test_an_unknown_price_is_no_cost_only_for_a_job_that_never_ran():
    assert price.job_cost([after_report_of(placed(None), "stopped", 1)], None) == 0
    assert (
        price.job_cost([after_report_of(placed(None), "succeeded", 1, run_seconds=5)], None) is None
    )
