"""A reference is what people type for a job or a sweep: its id, the id's start, or its name."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from pcm.domain.errors import InvalidInput, NotFound, Refused
from pcm.domain.names import looks_like_id
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.quantities import format_duration

SHORTEST_SHARED_PREFIX = 4
"""A shorter start of an id is looked for only among the caller's own."""
MOST_LISTED = 5

_UNITS = (timedelta(days=1), timedelta(hours=1), timedelta(minutes=1), timedelta(seconds=1))
_ID_START = re.compile(r"[0-9a-z]{1,12}")


class Match(NamedTuple):
    """A job or a sweep that a reference could mean."""

    created_at: datetime
    id: str
    state: str
    user: str
    org: str | None


def could_start_id(text: str) -> bool:
    return bool(_ID_START.fullmatch(text))


def ambiguous(reference: str, matches: Sequence[Match], now: datetime) -> InvalidInput:
    """Return the error for a reference that has several matches. It lists the newest of them."""
    listed = ", ".join(
        f"{each.id} ({each.state}, {_age(now - each.created_at)} old)"
        for each in sorted(matches, reverse=True)[:MOST_LISTED]
    )
    more = " and others" if len(matches) > MOST_LISTED else ""
    return InvalidInput(f"{quoted(reference)} could mean {listed}{more}; give one of their ids")


def unknown_in(field: str, given: Iterable[str], error: NotFound) -> Refused:
    """Return the error for a document's field that names no job. Only commands take names."""
    advice = "" if all(map(looks_like_id, given)) else "; this field takes a full id, not a name"
    return Refused(f"{field}: {error}{advice}")


def _age(age: timedelta) -> str:
    unit = next((each for each in _UNITS if age >= each), None)
    return format_duration(age // unit * unit if unit else timedelta(0))
