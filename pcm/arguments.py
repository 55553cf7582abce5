"""Checks the arguments of `Client` and of the public tasks.

Each function returns its value in the form that PCM stores, or raises `InvalidInput`. Where it
takes a `name`, that is the argument's name, which starts the message.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import TypeVar, cast

from pcm.domain import money
from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.filters import JobFilter, as_time_or_age
from pcm.domain.jobs.job_fields import as_digest
from pcm.domain.jobs.labels import LabelFilter, parse_label_filters
from pcm.domain.kinds import KIND_ALIASES, Kind
from pcm.domain.paging import MAX_PAGE_SIZE
from pcm.domain.parsing.datetimes import check_timezone
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.parsing.fields import as_duration, as_exact_label, as_label, as_line
from pcm.domain.placement.copies import DATA_TYPES
from pcm.domain.states import JobState

T = TypeVar("T")
Given = TypeVar("Given")
Member = TypeVar("Member", bound=StrEnum)

_LONGEST_PATH = 4096


def job_id(value: object) -> str:
    if not isinstance(value, str):
        raise InvalidInput("job_id: expected a job's id, as text")
    return _parse_argument("job_id", as_label, value).lower()


def job_ids(values: Iterable[object]) -> list[str]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InvalidInput("job_ids: expected a list of ids")
    return [job_id(value) for value in values]


def optional_id(name: str, value: object) -> str | None:
    return None if value is None else label(name, value).lower()


def job_filter(
    state: str | Iterable[str] | None, labels: object, *, platform: str | None, **given: object
) -> JobFilter:
    """Return the filter for the arguments of `Client.list_page`. `given` must have all the rest."""
    states = [state] if isinstance(state, str) else state or ()
    return JobFilter(
        states=tuple({member("state", each, JobState) for each in states}),
        user=optional_label("user", given["user"]),
        org=optional_label("org", given["org"]),
        platform=platform,
        kind=None if given["kind"] is None else job_kind(given["kind"]),
        name=optional_label("name", given["name"]),
        key=optional_label("key", given["key"]),
        labels=label_filters(labels),
        sweep=optional_id("sweep", given["sweep"]),
        created_before=time_or_age("created_before", given["created_before"]),
        created_after=time_or_age("created_after", given["created_after"]),
    )


def label_filters(given: object) -> tuple[LabelFilter, ...]:
    """Return the labels to find jobs by, from None, one text, several or a mapping."""
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    entries = list(cast(Iterable[object], given)) if several else given
    return () if given is None else _parse_argument("label", parse_label_filters, entries)


def time_or_age(name: str, value: object) -> datetime | timedelta | None:
    return None if value is None else _parse_argument(name, as_time_or_age, value)


def label(name: str, value: object) -> str:
    """Return one line of text of up to 255 characters, such as a name or a key."""
    return _parse_argument(name, as_label, value)


def exact_label(name: str, value: object) -> str:
    """Do as `label` does, but refuse the spaces around the text that it would remove."""
    return _parse_argument(name, as_exact_label, value)


def optional_label(name: str, value: object) -> str | None:
    return None if value is None else _parse_argument(name, as_label, value)


def labels(name: str, given: str | Iterable[str] | None) -> list[str]:
    """Return a list of labels, from None, one label or several."""
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [label(name, each) for each in (given if several else [given])]


def count(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise InvalidInput(f"{name}: expected a whole number, 0 or more", field=name)
    if value >= 2**62:
        raise InvalidInput(f"{name}: expected a whole number below {2**62:,}", field=name)
    return value


def page_size(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 1 <= value <= MAX_PAGE_SIZE:
        raise InvalidInput(f"limit: expected a number from 1 to {MAX_PAGE_SIZE}", field="limit")
    return value


def numeric_cursor(value: str | None) -> int | None:
    """Return the position that a list of numbered things gave as its `next`."""
    if value is not None and not re.fullmatch(r"[0-9]{1,18}", value):
        raise InvalidInput("cursor: expected the `next` of an earlier page", field="cursor")
    return None if value is None else int(value)


def seconds(name: str, value: object) -> float | None:
    if value is None:
        return None
    if not isinstance(value, int | float) or math.isnan(value) or value < 0:
        raise InvalidInput(f"{name}: expected a number of seconds, 0 or more", field=name)
    return value


def amount(name: str, value: object) -> Decimal:
    text = f"{value:f}" if isinstance(value, Decimal) else str(value)
    return _parse_argument(name, money.parse_amount, text)


def duration(name: str, value: object) -> timedelta:
    return _parse_argument(name, as_duration, value)


def timezone(value: object) -> str | None:
    name = optional_label("timezone", value)
    return None if name is None else _parse_argument("timezone", check_timezone, name)


def data_type(value: object) -> str:
    if (text := str(value).strip().lower()) not in DATA_TYPES:
        raise InvalidInput(f"type: {quoted(text)} is unknown; {suggestion(text, DATA_TYPES)}")
    return text


def data_name(value: object) -> str:
    """Return the name of registered data, without the `@` that a job document puts before it."""
    return _parse_argument(
        "name", as_label, value.removeprefix("@") if isinstance(value, str) else value
    )


def reference(name: str, value: object) -> str:
    """Return a platform's own reference to some data, such as a path or an id."""
    if (text := _parse_argument(name, as_line, value)).startswith("@"):
        raise InvalidInput(f"{name}: expected the platform's own reference, not another @name")
    return text


def folder(value: str | None) -> str | None:
    """Return the absolute path from which a job's relative paths start, if one is given."""
    if value is None:
        return None
    if not value.startswith("/") or len(value) > _LONGEST_PATH or "\0" in value:
        raise InvalidInput("folder: expected an absolute path", field="folder")
    return value


def digest(value: object) -> str:
    return _parse_argument("digest", as_digest, value)


def job_kind(value: object) -> Kind:
    return KIND_ALIASES.get(str(value).strip().lower()) or member("kind", value, Kind)


def member(name: str, value: object, members: type[Member]) -> Member:
    """Return the enumeration's member with this value, in any letter case and with `-` for `_`."""
    text = str(value).strip().lower().replace("-", "_")
    try:
        return members(text)
    except ValueError:
        advice = suggestion(text, [each.value for each in members])
        raise InvalidInput(
            f"{name}: {quoted(str(value))} is unknown; {advice}", field=name
        ) from None


def _parse_argument(name: str, parse: Callable[[Given], T], value: Given) -> T:
    try:
        return parse(value)
    except ValueError as error:
        raise InvalidInput(f"{name}: {error}", field=name) from None
