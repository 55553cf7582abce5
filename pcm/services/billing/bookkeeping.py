"""Reads the ledger, and adds corrections to it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

from pcm.domain.billing.chargeback import Grouping, UsageTotal
from pcm.domain.billing.ledger import LedgerLine, LineType, charges, month_of
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.money import MAX_AMOUNT, format_amount
from pcm.domain.paging import Page, page_of
from pcm.domain.parsing.field_errors import quoted
from pcm.services.shared import lookups
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.store import attempts, jobs, ledger, usage
from pcm.store.database import Transaction


def totals(context: Context, month: str | None, by: Grouping) -> list[UsageTotal]:
    """Return a month's usage for each group, sorted by name, with the operator's totals last.

    The month defaults to the current one. What running attempts have cost so far is not in the
    ledger yet, and is reported as `accrued`.
    """
    owners = context.require(Action.READ_USAGE)
    with context.db.read() as tx:
        month = month or _this_month(tx)
        found = {(x.operator, x.subject): x for x in ledger.totals(tx, month, by, owners)}
        for line in accrued_lines(tx, usage.started_jobs(tx, owners)):
            if line.month == month:
                subject = getattr(line, by.field)
                name = line.job_name if by is Grouping.JOB else None
                blank = UsageTotal(month=month, group_by=by, subject=subject, job_name=name)
                total = found.get((False, subject), blank)
                found[False, subject] = replace(
                    total, running=total.running + 1, accrued=total.accrued + (line.amount or 0)
                )
    return sorted(found.values(), key=lambda total: (total.operator, total.subject or ""))


def lines(
    context: Context, job_id: str | None, month: str | None, limit: int, after: int | None
) -> Page[LedgerLine]:
    """Return a page of the lines of a job, of a month, or of both. The default is this month's."""
    owners = context.require(Action.READ_USAGE)
    with context.db.read() as tx:
        if job_id is None:
            month = month or _this_month(tx)
        else:
            lookups.require_jobs(tx, [job_id], owners)
        found = ledger.lines(
            tx, job_id=job_id, month=month, owners=owners, after=after, limit=limit + 1
        )
    return page_of(found, limit, lambda line: line.id)


def correct(
    context: Context,
    job_id: str,
    amount: Decimal,
    reason: str,
    by: str,
    *,
    line_id: int | None,
    month: str | None,
) -> LedgerLine:
    """Add a ledger line that raises or lowers a job's cost by `amount`, and return that line.

    The line corrects the charge `line_id`, or else the job's latest charge. By default it is booked
    in the current month, which has not been invoiced yet.
    """
    context.require(Action.ADMINISTER)
    with changing(context) as changes:
        tx = changes.tx
        (job,) = lookups.require_jobs(tx, [job_id])
        # The job's lock stops two simultaneous refunds from being checked against the same cost.
        jobs.lock(tx, [job_id])
        job_lines = [x for x in ledger.lines(tx, job_id=job_id) if x.type is not LineType.TWIN]
        charge, this_month = _charge_to_correct(job_id, job_lines, line_id), _this_month(tx)
        _check_amount(job_id, job_lines, amount)
        if month and not min(job_lines[0].month, this_month) <= month <= this_month:
            raise Refused(f"month: expected a month from {job_lines[0].month} to {this_month}")
        correction = replace(
            charge,
            at=tx.now,
            type=LineType.CORRECTION,
            month=month or this_month,
            run_time=timedelta(0),
            unit_price=None,
            amount=amount,
            estimated=False,
            reason=reason,
            actor=by,
        )
        ledger.add(tx, [correction])
        changes.free(job)
        changes.wake_ups.add(WakeUp(Duty.PLACE))
        return ledger.lines(tx, job_id=job_id)[-1]


def _charge_to_correct(job_id: str, job_lines: list[LedgerLine], line_id: int | None) -> LedgerLine:
    found = [x for x in job_lines if x.type is LineType.CHARGE and line_id in (None, x.id)]
    if found:
        return found[-1]
    if line_id is not None:
        raise NotFound(f"line {line_id} is not a charge of the job {quoted(job_id)}")
    raise Refused(f"the job {job_id} has no charge to correct; an attempt is charged when it ends")


def _check_amount(job_id: str, job_lines: list[LedgerLine], amount: Decimal) -> None:
    """Raise `Refused` if the correction would put the job's cost out of range or do nothing."""
    cost = sum((line.amount for line in job_lines if line.amount), Decimal(0))
    if not 0 <= cost + amount <= MAX_AMOUNT:
        bound = "less than 0" if amount < 0 else f"more than {MAX_AMOUNT:,}"
        raise Refused(
            f"the job {job_id} was charged {format_amount(cost)}, and cannot cost {bound}"
        )
    if not amount and all(line.amount is not None for line in job_lines):
        raise Refused("a correction of 0 changes nothing; it is allowed only for unpriced time")


def accrued_lines(tx: Transaction, ids: Sequence[str]) -> Iterator[LedgerLine]:
    """Yield the lines that these jobs' live attempts would get, had they ended when last seen."""
    made, zone = attempts.of_jobs(tx, ids), ledger.zone(tx)
    for job in jobs.get(tx, ids):
        for attempt in made[job.id]:
            if attempt.active:
                yield from charges(job, attempt, zone, tx.now)


def _this_month(tx: Transaction) -> str:
    return month_of(tx.now, ledger.zone(tx))
