"""Labels: the short texts that a user puts on a job in order to find it again."""

import re
from collections.abc import Mapping
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator

from pcm.domain.jobs.job_fields import read_at
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.parsing.fields import as_label, as_line, as_mapping

MAX_LABELS = 20
MAX_NAME_LENGTH = 63

_NAME = re.compile(r"\w[\w./-]*")


class LabelFilter(NamedTuple):
    name: str
    value: str | None
    """None matches any value."""


def as_label_name(value: object) -> str:
    if not _NAME.fullmatch(name := as_line(value)):
        raise ValueError(
            f"{quoted(name)} cannot be a label's name; use letters, digits and _,"
            " and after the first character also . / and -"
        )
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"a label's name may have at most {MAX_NAME_LENGTH} characters")
    return name


def as_label_value(value: object) -> str:
    """Return a label's value. True and False are spelt as they are in a job file."""
    return as_label(str(value).lower() if isinstance(value, bool) else value)


def _as_labels(value: object) -> dict[str, str]:
    given = as_mapping(value)
    if len(given) > MAX_LABELS:
        raise ValueError(f"a job may have at most {MAX_LABELS} labels")
    labels = {
        read_at(name, as_label_name, name): read_at(name, as_label_value, text)
        for name, text in given.items()
    }
    if len(labels) < len(given):
        raise ValueError("names a label twice")
    return labels


Labels = Annotated[dict[str, str], BeforeValidator(_as_labels)]


def parse_label_filters(given: object) -> tuple[LabelFilter, ...]:
    """Parse a mapping, or a list of `NAME=VALUE` and `NAME`. Raise `ValueError` for a bad one."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        entries = given if isinstance(given, list) else [given]
        split = (as_line(each).partition("=") for each in entries)
        pairs = [(name, value if equals else None) for name, equals, value in split]
    if len(pairs) > MAX_LABELS:
        raise ValueError(f"a job has at most {MAX_LABELS} labels, so give no more than that")
    if any(value == "" for _, value in pairs):
        raise ValueError("expected NAME=VALUE, or NAME alone for any value")
    return tuple(
        LabelFilter(as_label_name(name), None if value is None else as_label_value(value))
        for name, value in pairs
    )
