"""Defines the ledger's lines, and splits an ended attempt's cost into one line for each month."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from enum import StrEnum

from pcm.domain import money
from pcm.domain.billing import price
from pcm.domain.billing.quota import UsageKey
from pcm.domain.jobs import run_times
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    SECONDS,
    Key,
)
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.quantities import MAX_DURATION
from pcm.domain.states import AttemptState


class LineType(StrEnum):
    CHARGE = "charge"
    """The cost of an attempt."""
    CORRECTION = "correction"
    """An operator's change to a job's cost."""
    TWIN = "twin"
    """The cost of a remote job that no attempt accounts for. The operator pays, never the user."""


@dataclass(frozen=True, kw_only=True)
class LedgerLine(JsonRecord):
    """One line of the ledger. It never changes once it is written."""

    at: datetime
    """When the line was written."""
    type: LineType
    month: str
    """The month that the line is billed in, such as `2027-01`."""
    job_id: str
    job_name: str | None
    attempt: str
    """The attempt's remote name."""
    remote_id: str | None
    user: str
    org: str | None
    kind: Kind
    platform: str
    accelerator: str | None
    cards: int
    """The number of cards over all of the attempt's nodes."""
    nodes: int
    unit_price: Decimal | None
    """The price for one node and one hour when the attempt was placed."""
    run_time: timedelta
    """The part of the run that fell in `month`."""
    amount: Decimal | None
    """The cost, or None if the price is unknown or the cost is too large to store."""
    estimated: bool
    """Whether PCM measured the time itself, because the platform did not report it."""
    reason: str | None = None
    """For a correction, why it was made."""
    actor: str | None = None
    """For a correction, who made it."""
    id: int = 0
    """The line's number, which is 0 until it is stored."""

    @property
    def use(self) -> UsageKey:
        return UsageKey(self.user, self.org, self.kind, self.platform, self.accelerator)

    _json_keys = (..., Key("seconds", "run_time", form=SECONDS))


@dataclass(frozen=True)
class Run:
    """A stretch of time for which a remote job ran."""

    remote_id: str | None
    start: datetime | None
    time: timedelta
    estimated: bool

    def without_first(self, counted: timedelta) -> "Run":
        """Return the run without its first `counted` of time, which the ledger already has."""
        time = max(self.time - counted, timedelta(0))
        return Run(self.remote_id, self.start and self.start + counted, time, self.estimated)


def charges(
    job: JobRecord, attempt: AttemptRecord, zone: tzinfo, now: datetime
) -> Iterator[LedgerLine]:
    """Return a charge for each month in which the attempt ran. They add up to its exact cost."""
    run = Run(attempt.remote_id, attempt.started_at, price.run_time(attempt), attempt.estimated)
    return lines_for(LineType.CHARGE, run, job, attempt, zone, now)


def stray_run(
    last: Sighting, found_at: datetime, now: datetime, attempt: AttemptRecord | None = None
) -> Run:
    """Return the run of a stray that has just ended, as far as its `last` status report shows.

    `attempt` is the one whose name it has. If the platform gives no run time, the run counts from
    a start that agrees with PCM's clock, or else from `found_at`.
    """
    sent_at = attempt.by_name().sent_at if attempt else now - MAX_DURATION
    # The job of a lost or abandoned attempt was watched as it started.
    watched_start = attempt.started_at if attempt and attempt.remote_id == last.id else None
    start = run_times.confirmed(watched_start or last.started_at, sent_at, now)
    time = run_times.reported_run_time(last, last.started_at, at_most=now - sent_at)
    if time is not None:
        return Run(last.id, start or now - time, time, estimated=not last.over)
    if start is None and (last.started_at or last.state is AttemptState.RUNNING):
        start = found_at
    end = run_times.confirmed(last.ended_at, sent_at, now) or now
    time = run_times.duration((end - start).total_seconds() if start else 0)
    return Run(last.id, start, time, estimated=True)


def lines_for(
    line_type: LineType,
    run: Run,
    job: JobRecord,
    attempt: AttemptRecord,
    zone: tzinfo,
    now: datetime,
) -> Iterator[LedgerLine]:
    """Yield a line for each month of a run, at the attempt's price."""
    start = run_times.confirmed(run.start, job.created_at, now) or now - run.time
    priced = price.charge(attempt, run.time) is not None
    # Each amount is the difference between two running totals, so that rounding loses nothing.
    so_far, charged = timedelta(0), Decimal(0)
    for month, time in split_by_month(start, run.time, zone):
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
    """Return a duration in hours, to six decimal places."""
    return money.rounded(Decimal(time // timedelta(microseconds=1)) / 3_600_000_000)


def split_by_month(
    start: datetime, time: timedelta, zone: tzinfo
) -> Iterator[tuple[str, timedelta]]:
    """Yield each month that the period touches in `zone`, with the time that falls in it."""
    end = start + time
    while start < end:
        month_end = min(end, month_start(month_start(start, zone) + timedelta(days=32), zone))
        yield month_of(start, zone), month_end - start
        start = month_end


def month_of(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m}"


def month_start(moment: datetime, zone: tzinfo) -> datetime:
    """Return, in UTC, the start of the month in `zone` that contains `moment`."""
    local = moment.astimezone(zone)
    return datetime(local.year, local.month, 1, tzinfo=zone).astimezone(UTC)
