"""Works out when a cron expression is due. Every time that goes in or comes out is in UTC."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from pcm.domain.errors import InvalidInput

_SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_FORM = 'expected minute, hour, day of the month, month and day of the week, as in "0 2 * * *"'


@dataclass(frozen=True)
class Timetable:
    """Daylight saving is treated as Debian's cron treats it. docs/schedules.md has the rules."""

    cron: str
    timezone: str

    def after(self, moment: datetime) -> datetime:
        """Return the first occurrence after a moment. If there is none, raise `InvalidInput`."""
        if found := next(self._occurrences_after(moment), None):
            return found
        raise InvalidInput("cron: no date matches it", field="cron")

    def latest(self, first: datetime, now: datetime) -> datetime:
        """Return the last occurrence up to `now`, given that `first` is one that has passed."""
        # Looking back by doubling steps keeps this quick after a long downtime.
        span = timedelta(minutes=1)
        while True:
            start = max(now - span, first)
            passed = list(takewhile(lambda each: each <= now, self._occurrences_after(start)))
            if passed or start == first:
                return max(passed, default=first)
            span *= 2

    def runs_in_a_day(self) -> int:
        """Return how often it is due on a day on which it is due at all."""
        minute, hour, *_ = self.cron.split()
        every_day = Timetable(f"{minute} {hour} * * *", "UTC")
        start = datetime(2000, 1, 1, tzinfo=UTC)
        end = start + timedelta(days=1)
        return len(list(takewhile(lambda each: each <= end, every_day._occurrences_after(start))))

    def _occurrences_after(self, moment: datetime) -> Iterator[datetime]:
        local = CronSim(self.cron, moment.astimezone(ZoneInfo(self.timezone)))
        # In the second pass of a repeated hour, cronsim offers times from the first pass.
        return (each for x in local if (each := x.astimezone(UTC)) > moment)


def parse_cron(text: str) -> str:
    """Return the expression as five fields, or raise `InvalidInput`."""
    fields = _SHORTHANDS.get(text.lower(), text).split()
    # cronsim would take the first of six fields for seconds.
    if len(fields) != 5:
        raise InvalidInput(f"cron: {_FORM}", field="cron")
    try:
        CronSim(cron := " ".join(fields), datetime(2000, 1, 1, tzinfo=UTC))
    except CronSimError as error:
        raise InvalidInput(f"cron: {str(error).lower()}; {_FORM}", field="cron") from None
    return cron
