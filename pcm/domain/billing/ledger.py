"""The ledger's lines, and how an ended attempt is split into them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pcm.domain import money
from pcm.domain.billing import price
from pcm.domain.billing.quota import Use
from pcm.domain.events import format_time
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.kinds import Kind
from pcm.domain.money import format_amount
from pcm.domain.platforms.remote import Sighting
from pcm.domain.quantities import MAX_DURATION
from pcm.domain.states import AttemptState

# A start that is further than this from the attempt's life is no clock's error, but nonsense.
_CREDIBLE = timedelta(days=366)


class LineType(StrEnum):
    CHARGE = "charge"
    CORRECTION = "correction"
    TWIN = "twin"
    """A remote job ran that no attempt accounts for. The operator pays, and never the user."""


@dataclass(frozen=True, kw_only=True)
class LedgerLine:
    """One line, which never changes once it is written."""

    at: datetime
    type: LineType
    month: str
    job_id: str
    job_name: str | None
    attempt: str
    remote_id: str | None
    user: str
    org: str | None
    kind: Kind
    platform: str
    accelerator: str | None
    cards: int
    """Over all of its nodes."""
    nodes: int
    unit_price: Decimal | None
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

    def to_json(self) -> dict[str, Any]:
        fields = {
            k: format_amount(v) if isinstance(v, Decimal) else v for k, v in vars(self).items()
        }
        del fields["run_time"]
        return fields | {
            "at": format_time(self.at),
            "type": self.type.value,
            "kind": self.kind.value,
            "seconds": self.run_time.total_seconds(),
        }


@dataclass(frozen=True)
class Run:
    """A stretch of time for which a remote job ran."""

    remote_id: str | None
    start: datetime | None
    time: timedelta
    estimated: bool

    def less(self, counted: timedelta) -> "Run":
        """What remains after the part that the ledger already has."""
        time = max(self.time - counted, timedelta(0))
        return Run(self.remote_id, self.start and self.start + counted, time, self.estimated)


def charges(
    job: JobRecord, attempt: AttemptRecord, zone: tzinfo, now: datetime
) -> Iterator[LedgerLine]:
    """A line for each month in which an attempt ran. They add up to its cost exactly."""
    run = Run(attempt.remote_id, attempt.started_at, price.run_time(attempt), attempt.estimated)
    return lines_for(LineType.CHARGE, run, job, attempt, zone, now)


def stray_run(last: Sighting, found_at: datetime, now: datetime) -> Run:
    """How long a remote job that has just been ended ran, by the last that was seen of it."""
    start, estimated = last.started_at, not last.over
    if last.run_seconds:
        seconds = last.run_seconds
    else:
        if start is None and last.state is AttemptState.RUNNING:
            start = found_at
        seconds = ((last.ended_at or now) - start).total_seconds() if start else 0
        estimated = last.ended_at is None
    time = timedelta(seconds=min(max(0, seconds), MAX_DURATION.total_seconds()))
    return Run(last.id, start if start and start < now + _CREDIBLE else now - time, time, estimated)


def lines_for(
    line_type: LineType,
    run: Run,
    job: JobRecord,
    attempt: AttemptRecord,
    zone: tzinfo,
    now: datetime,
) -> Iterator[LedgerLine]:
    start, priced = run.start, price.charge(attempt, run.time) is not None
    if start is None or not attempt.created_at - _CREDIBLE < start < now + _CREDIBLE:
        start = now - run.time
    so_far, charged = timedelta(0), Decimal(0)
    for month, time in by_month(start, run.time, zone):
        so_far += time
        amount = price.charge(attempt, so_far) if priced else None
        if amount is not None:
            amount, charged = amount - charged, amount
        yield LedgerLine(
            at=now,
            type=line_type,
            month=month,
            job_id=job.id,
            job_name=job.name,
            attempt=attempt.remote_name,
            remote_id=run.remote_id,
            user=job.user,
            org=job.org,
            kind=job.kind,
            platform=attempt.platform,
            accelerator=attempt.spec.accelerator,
            cards=attempt.spec.cards * attempt.nodes,
            nodes=attempt.nodes,
            unit_price=attempt.spec.unit_price,
            run_time=time,
            amount=amount,
            estimated=run.estimated,
        )


def hours(time: timedelta) -> Decimal:
    return money.rounded(Decimal(time // timedelta(microseconds=1)) / 3_600_000_000)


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
