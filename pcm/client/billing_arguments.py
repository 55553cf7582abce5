"""Checks the arguments about quotas and charges, as `pcm.arguments` does the general ones."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal

from pcm import arguments
from pcm.domain.billing.quota import Quota, QuotaFilter, Scope
from pcm.domain.cards import quota_accelerators
from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.field_errors import quoted

Names = str | Iterable[str] | None
Amount = Decimal | str | int


def empty_quota(
    user: str | None, org: str | None, each: str | None, narrowing: QuotaFilter
) -> Quota:
    """Return a quota with no figures, which only identifies whose it is and what it covers."""
    if (user, org, each).count(None) != 2:
        raise InvalidInput("name just one user or org, or use `each` to mean the default for all")
    if each is not None:
        return Quota(scope=arguments.member("each", each, Scope), subject=None, narrowing=narrowing)
    scope, name = (Scope.ORG, org) if user is None else (Scope.USER, user)
    return Quota(scope=scope, subject=arguments.label(scope, name), narrowing=narrowing)


def quota_filter(kind: Names, platform: Names, accelerator: Names) -> QuotaFilter:
    return QuotaFilter(
        kinds=tuple(sorted({arguments.job_kind(name) for name in arguments.labels("kind", kind)})),
        platforms=tuple(sorted(set(arguments.labels("platform", platform)))),
        accelerators=quota_accelerators(arguments.labels("accelerator", accelerator)),
    )


def as_expiry(value: timedelta | datetime | str) -> timedelta | datetime:
    """Read `expires` as a time if it starts with a year, and otherwise as a duration."""
    text = value.isoformat() if isinstance(value, datetime) else value
    if not (isinstance(text, str) and re.match(r"\s*\d{4}-", text)):
        return arguments.duration("expires", text)
    with suppress(ValueError):
        if 2000 <= (moment := datetime.fromisoformat(text.strip())).year < 3000:
            return moment
    raise InvalidInput(
        f"expires: {quoted(text)} is not a time such as 7d or 2027-01-31T18:00", field="expires"
    )


def as_month(value: str | None) -> str | None:
    """Return the month as YYYY-MM, or None if none is given."""
    if value is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{4})-(0?[1-9]|1[0-2])", str(value).strip())):
        raise InvalidInput(
            f"month: {quoted(str(value))} is not a month such as 2026-12", field="month"
        )
    return f"{found[1]}-{found[2]:0>2}"


def signed_amount(value: Amount) -> Decimal:
    text = f"{value:f}" if isinstance(value, Decimal) else str(value).strip()
    if re.match(r"-[0-9.]", text):
        return 0 - arguments.amount("amount", text[1:])
    return arguments.amount("amount", text)
