"""A month's ledger lines, added up for an invoice."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pcm.domain.billing.ledger import hours
from pcm.domain.money import format_amount


class Grouping(StrEnum):
    """What the ledger's lines are grouped by."""

    USER = "user"
    ORG = "org"
    PLATFORM = "platform"
    JOB = "job"

    @property
    def field(self) -> str:
        """The name of the `LedgerLine` field that this groups by."""
        return "job_id" if self is Grouping.JOB else self.value

    @property
    def is_payer(self) -> bool:
        """Whether each group is a payer: a user or an organisation."""
        return self in (Grouping.USER, Grouping.ORG)


@dataclass(frozen=True, kw_only=True)
class UsageTotal:
    """The totals for one user, organisation, platform or job in one month."""

    month: str
    group_by: Grouping
    subject: str | None
    """The name of the user, organisation or platform, or the job's id.

    It is None in the row for jobs that have no organisation, and in the operator's row when the
    totals are by user or by organisation.
    """
    job_name: str | None = None
    operator: bool = False
    """Whether this row is the time of duplicate remote jobs, which the operator pays for."""
    jobs: int = 0
    time: timedelta = timedelta(0)
    """The run time, not multiplied by nodes or cards."""
    card_time: timedelta = timedelta(0)
    """The run time multiplied by the number of cards."""
    cost: Decimal = Decimal(0)
    """The charges and corrections: the amount to invoice."""
    corrections: Decimal = Decimal(0)
    """The part of `cost` that is corrections."""
    estimated_time: timedelta = timedelta(0)
    """The part of `time` that PCM measured itself, because the platform did not report it."""
    unpriced_time: timedelta = timedelta(0)
    """The part of `time` that has no price, and so is not in `cost`."""
    running: int = 0
    """How many attempts ran in the month and have not ended. They are not in the ledger yet."""
    accrued: Decimal = Decimal(0)
    """What those running attempts have cost in the month so far."""

    @property
    def paid_by(self) -> str:
        return "operator" if self.operator else "user"

    def to_json(self) -> dict[str, Any]:
        return {
            "month": self.month,
            self.group_by.field: self.subject,
            **({"job_name": self.job_name} if self.group_by is Grouping.JOB else {}),
            "paid_by": self.paid_by,
            "jobs": self.jobs,
            "hours": format_amount(hours(self.time)),
            "card_hours": format_amount(hours(self.card_time)),
            "cost": format_amount(self.cost),
            "corrections": format_amount(self.corrections),
            "estimated_hours": format_amount(hours(self.estimated_time)),
            "unpriced_hours": format_amount(hours(self.unpriced_time)),
            "running": self.running,
            "accrued": format_amount(self.accrued),
        }
