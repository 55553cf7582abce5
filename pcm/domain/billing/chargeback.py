"""A month's ledger, added up for an invoice."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum
from typing import Any

from pcm.domain.billing.ledger import hours
from pcm.domain.money import format_amount


class Grouping(StrEnum):
    USER = "user"
    ORG = "org"
    PLATFORM = "platform"
    JOB = "job"

    @property
    def field(self) -> str:
        """Of a ledger's line."""
        return "job_id" if self is Grouping.JOB else self.value

    @property
    def pays(self) -> bool:
        return self in (Grouping.USER, Grouping.ORG)


@dataclass(frozen=True, kw_only=True)
class UsageTotal:
    """One month of one user, organisation, platform or job."""

    month: str
    group_by: Grouping
    subject: str | None
    """None for jobs of no organisation, and for the operator among users or organisations."""
    job_name: str | None = None
    operator: bool = False
    """It is twins' time, which no user pays for."""
    jobs: int = 0
    time: timedelta = timedelta(0)
    card_time: timedelta = timedelta(0)
    cost: Decimal = Decimal(0)
    corrections: Decimal = Decimal(0)
    """The part of `cost` that is corrections."""
    estimated_time: timedelta = timedelta(0)
    unpriced_time: timedelta = timedelta(0)
    running: int = 0
    """Attempts that ran in the month and have not ended, so that the ledger lacks them."""
    accrued: Decimal = Decimal(0)
    """What those have cost in the month so far."""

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
