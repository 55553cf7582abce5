"""The columns in which the commands and the console's downloads show a month's totals and lines."""

from collections.abc import Callable, Mapping

from pcm.domain.billing.chargeback import Grouping, UsageTotal
from pcm.domain.billing.ledger import LedgerLine, hours


def total_columns(by: Grouping) -> Mapping[str, Callable[[UsageTotal], object]]:
    """Return each column's title, and the function that reads its value."""
    return {
        "month": lambda total: total.month,
        by.value: lambda total: total.subject,
        **({"name": lambda total: total.job_name} if by is Grouping.JOB else {}),
        "paid by": lambda total: total.paid_by,
        "jobs": lambda total: total.jobs,
        "hours": lambda total: hours(total.time),
        "card hours": lambda total: hours(total.card_time),
        "cost": lambda total: total.cost,
        "corrections": lambda total: total.corrections or None,
        "estimated hours": lambda total: hours(total.estimated_time) or None,
        "unpriced hours": lambda total: hours(total.unpriced_time) or None,
        "running": lambda total: total.running or None,
        "accrued": lambda total: total.accrued if total.running else None,
    }


def _note(line: LedgerLine) -> str:
    notes = {
        f"{line.actor}: {line.reason}": line.reason,
        "unpriced": line.amount is None,
        "estimated": line.estimated,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


LINE_COLUMNS: Mapping[str, Callable[[LedgerLine], object]] = {
    "line": lambda line: line.id,
    "month": lambda line: line.month,
    "type": lambda line: line.type,
    "job": lambda line: line.job_id,
    "name": lambda line: line.job_name,
    "user": lambda line: line.user,
    "org": lambda line: line.org,
    "platform": lambda line: line.platform,
    "nodes": lambda line: line.nodes,
    "price": lambda line: line.unit_price,
    "hours": lambda line: hours(line.run_time),
    "amount": lambda line: line.amount,
    "note": _note,
}
