"""The ledger's lines, and how an ended attempt is split into them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from enum import StrEnum

from pcm.domain import price
from pcm.domain.kinds import Kind
from pcm.domain.quota import Use
from pcm.domain.records import AttemptRecord, JobRecord


class LineType(StrEnum):
    CHARGE = "charge"
    CORRECTION = "correction"


@dataclass(frozen=True, kw_only=True)
class Line:
    """One line, which never changes once it is written."""

    at: datetime
    type: LineType
    month: str
    job_id: str
    attempt: str
    user: str
    org: str | None
    kind: Kind
    platform: str
    accelerator: str | None
    cards: int
    """Over all of its nodes."""
    run_time: timedelta
    amount: Decimal | None
    """None for time that ran at an unknown price."""
    estimated: bool
    reason: str | None = None
    actor: str | None = None
    id: int = 0

    @property
    def use(self) -> Use:
        return Use(self.user, self.org, self.kind, self.platform, self.accelerator)


def charges(job: JobRecord, attempt: AttemptRecord, zone: tzinfo, now: datetime) -> Iterator[Line]:
    """A line for each month in which an ended attempt ran. They add up to its cost exactly."""
    unit_price, so_far, charged = attempt.spec.unit_price, timedelta(0), Decimal(0)
    for month, time in by_month(attempt.started_at or now, price.run_time(attempt), zone):
        so_far += time
        amount = None
        if unit_price is not None:
            amount = price.cost(unit_price, attempt.nodes, so_far) - charged
            charged += amount
        yield Line(
            at=now,
            type=LineType.CHARGE,
            month=month,
            job_id=job.id,
            attempt=attempt.remote_name,
            user=job.user,
            org=job.org,
            kind=job.kind,
            platform=attempt.platform,
            accelerator=attempt.spec.accelerator,
            cards=attempt.spec.cards * attempt.nodes,
            run_time=time,
            amount=amount,
            estimated=attempt.estimated,
        )


def by_month(start: datetime, time: timedelta, zone: tzinfo) -> Iterator[tuple[str, timedelta]]:
    end = start + time
    while start < end:
        cut = min(end, month_start(month_start(start, zone) + timedelta(days=32), zone))
        yield month_of(start, zone), cut - start
        start = cut


def month_of(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m}"


def month_start(moment: datetime, zone: tzinfo) -> datetime:
    local = moment.astimezone(zone)
    return datetime(local.year, local.month, 1, tzinfo=zone).astimezone(UTC)
