"""A month's ledger lines, added up for an invoice."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from enum import StrEnum

from pcm.domain.billing.ledger import hours
from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    SECONDS,
    Derived,
    Form,
    Key,
)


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


_HOURS = Form(Decimal, hours)


def _subject_key(grouping: Grouping) -> Key:
    return Derived(
        grouping.field,
        "subject",
        when=lambda total: total.group_by is grouping,
        description=f"The same as `subject`. It is there only if `group_by` is `{grouping}`.",
    )


@dataclass(frozen=True, kw_only=True)
class UsageTotal(JsonRecord):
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
        """Who pays: `operator` or `user`."""
        return "operator" if self.operator else "user"

    _json_keys = (
        "month",
        *map(_subject_key, Grouping),
        Key("job_name", when=lambda total: total.group_by is Grouping.JOB),
        Derived("paid_by"),
        "jobs",
        Derived("hours", "time", form=_HOURS),
        Derived("card_hours", "card_time", form=_HOURS),
        "cost",
        "corrections",
        Derived("estimated_hours", "estimated_time", form=_HOURS),
        Derived("unpriced_hours", "unpriced_time", form=_HOURS),
        "running",
        "accrued",
        ...,
        # The hours are rounded, so the times are read back from these.
        Key("seconds", "time", form=SECONDS),
        Key("card_seconds", "card_time", form=SECONDS),
        Key("estimated_seconds", "estimated_time", form=SECONDS),
        Key("unpriced_seconds", "unpriced_time", form=SECONDS),
    )
