"""The templates' filters, which show times, numbers and PCM's terms in one language."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache, wraps
from typing import Any

from babel import dates
from markupsafe import Markup

from pcm.domain.events import format_time
from pcm.domain.money import format_amount
from pcm.domain.quantities import format_size
from pcm.server.console.labels import LABELS
from pcm.server.console.languages import Language, translatable

NOTHING = "–"

_CENT = Decimal("0.01")
_DAYS, _HOURS = translatable("%(number)s d"), translatable("%(number)s h")
_MINUTES, _SECONDS = translatable("%(number)s min"), translatable("%(number)s s")


class Formats:
    """Both languages group digits with commas, and have a point before the decimals."""

    def __init__(self, language: Language) -> None:
        self._language = language
        # A table has hundreds of times, but few different ages, and Babel is slow to word one.
        self._age = lru_cache(maxsize=1000)(self._word_age)

    def filters(self) -> dict[str, Callable[..., str]]:
        """Return the filters by name. Each shows None as a dash."""
        worded = (self.label, self.time, self.ago, self.ahead, self.duration)
        shown = (*worded, count, amount, price, size, metric)
        return {each.__name__: _or_dash(each) for each in shown} | {"text": _or_dash(str)}

    def label(self, member: Enum) -> str:
        """Return the name of a state, a kind, a role or a reason."""
        return self._language.gettext(LABELS[type(member)][member])

    def time(self, moment: datetime) -> str:
        """Return a date and time. The page's script changes it to the browser's time zone."""
        element = Markup('<time datetime="{}" data-local>{} UTC</time>')
        return element.format(format_time(moment), f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S}")

    def ago(self, moment: datetime) -> str:
        """Return a time as "3 minutes ago" or "in 2 hours", with the exact time as its tooltip."""
        seconds = _seconds_until(moment)
        return self._relative(moment, seconds, is_ahead=seconds > 30)

    def ahead(self, moment: datetime) -> str:
        """Do as `ago` does for something that has yet to happen, though it may be overdue."""
        return self._relative(moment, max(_seconds_until(moment), 0), is_ahead=True)

    def duration(self, length: timedelta) -> str:
        """Return a length of time in its two largest units, such as "2 h 5 min" or "3 d"."""
        minutes, seconds = divmod(max(int(length.total_seconds()), 0), 60)
        hours, minutes = divmod(minutes, 60)
        days, hours = divmod(hours, 24)
        gettext = self._language.gettext
        units = [(days, _DAYS), (hours, _HOURS), (minutes, _MINUTES), (seconds, _SECONDS)]
        largest = next((place for place, (number, _) in enumerate(units) if number), 0)
        shown = [gettext(text, number=number) for number, text in units[largest:][:2] if number]
        return " ".join(shown) or gettext(_SECONDS, number=0)

    def _relative(self, moment: datetime, seconds: int, *, is_ahead: bool) -> str:
        unit = next((x for x in (86400, 3600, 60) if abs(seconds) >= x), 60)
        element = Markup('<time datetime="{}">{}</time>')
        return element.format(format_time(moment), self._age(int(seconds / unit) * unit, is_ahead))

    def _word_age(self, seconds: int, is_ahead: bool) -> str:
        if not seconds:
            gettext = self._language.gettext
            return gettext("within a minute") if is_ahead else gettext("just now")
        locale = self._language.locale
        return dates.format_timedelta(seconds, threshold=1, add_direction=True, locale=locale)


def count(number: int) -> str:
    return f"{number:,}"


def amount(value: Decimal) -> str:
    """Return a cost to two decimal places. One that would then look like nothing keeps more."""
    return price(value) if 0 < abs(value) < _CENT else f"{value:,.2f}"


def price(value: Decimal) -> str:
    """Return an amount exactly."""
    return f"{Decimal(format_amount(value)):,f}"


def size(byte_count: int) -> str:
    return format_size(byte_count)


def metric(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) and abs(value) < 1e15 else f"{value:.6g}"


def _seconds_until(moment: datetime) -> int:
    return round((moment - datetime.now(UTC)).total_seconds())


def _or_dash(show: Callable[[Any], str]) -> Callable[[Any], str]:
    @wraps(show)
    def show_or_dash(value: Any) -> str:
        return NOTHING if value is None or value == "" else show(value)

    return show_or_dash
