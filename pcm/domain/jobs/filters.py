"""The filters by which jobs are listed. A job must match all that are given."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from pcm.domain.jobs.labels import LabelFilter
from pcm.domain.kinds import Kind
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.parsing.fields import as_line
from pcm.domain.quantities import parse_duration
from pcm.domain.states import JobState

# A `+` that was not percent-encoded in a URL arrives as a space.
_OFFSET_WITHOUT_PLUS = re.compile(r"(:\d\d(?:[.,]\d+)?) (\d\d(?::?\d\d)?)$")
_DATE = re.compile(r"\d{4}-")


@dataclass(frozen=True, kw_only=True)
class JobFilter:
    states: tuple[JobState, ...] = ()
    """The job is in any one of these. With none, it may be in any state."""
    user: str | None = None
    org: str | None = None
    platform: str | None = None
    kind: Kind | None = None
    name: str | None = None
    key: str | None = None
    labels: tuple[LabelFilter, ...] = ()
    sweep: str | None = None
    created_before: datetime | timedelta | None = None
    """A time, or a duration before now. A job from exactly that time does not match."""
    created_after: datetime | timedelta | None = None
    """A time, or a duration before now. A job from exactly that time matches."""


def as_time_or_age(value: object) -> datetime | timedelta:
    """Parse a time, a date or a duration before now. A time without an offset is in UTC."""
    if isinstance(value, timedelta):
        return max(value, timedelta(0))
    text = value.isoformat() if isinstance(value, date) else as_line(value)
    try:
        if _DATE.match(text):
            time = datetime.fromisoformat(_OFFSET_WITHOUT_PLUS.sub(r"\1+\2", text.upper()))
            return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
        # A number without a unit could as well be a year or a Unix time.
        if text[-1].isalpha():
            return parse_duration(text)
    except (ValueError, OverflowError):
        pass
    raise ValueError(
        f"{quoted(text)} is not a time such as 2026-03-05T14:30:00Z, a date such as 2026-03-05,"
        " or a duration before now such as 7d"
    )


def time_of(given: datetime | timedelta, now: datetime) -> datetime:
    if isinstance(given, datetime):
        return given
    return now - min(given, now - datetime.min.replace(tzinfo=UTC))
