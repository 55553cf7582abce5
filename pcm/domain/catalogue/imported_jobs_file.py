"""Parses a file of jobs that an earlier system exported, as CSV or JSON Lines."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeVar

from pcm.domain import cards, quantities
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.imported_jobs import ImportedJob
from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.resources import MAX_CARDS, MAX_NODES
from pcm.domain.kinds import KIND_ALIASES, Kind
from pcm.domain.parsing.datetimes import DateOrder, parse_datetime
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion
from pcm.domain.parsing.fields import as_count, as_label
from pcm.domain.parsing.tabular import Row, read_rows
from pcm.domain.parsing.tree import MalformedFile
from pcm.domain.states import JobState

T = TypeVar("T")

_KINDS = {kind.value: kind for kind in Kind} | KIND_ALIASES
_STATES = {
    **dict.fromkeys(("succeeded", "completed"), JobState.SUCCEEDED),
    **dict.fromkeys(("failed", "create_failed", "created_failed", "start_failed"), JobState.FAILED),
    **dict.fromkeys(("stopped", "killed", "canceled", "cancelled"), JobState.STOPPED),
}
_SYNONYMS = {"status": "state", "flavor": "flavour", "center": "centre", "pool": "queue"}
_REQUIRED = ("user", "platform", "state")
_TIMES = ("created_at", "started_at", "ended_at")
_FOOTPRINT_FIELDS = {
    "flavour": "source_id",
    **{name: name for name in ("centre", "queue", "accelerator", "card", "cards", "cpu")},
    **{name: f"{name}_bytes" for name in ("memory", "card_memory", "shared_memory")},
}
_NULLS = ("", "NULL", "\\N")
_NUMERIC_COLUMNS = (*_TIMES, "nodes", "cards", "cpu", "memory", "card_memory", "shared_memory")
# These mean "no value" only in a numeric column. In any other, they could be real names.
_NUMERIC_NULLS = ("", "-", "n/a", "na", "nan", "nat", "none", "null", "\\n")
# A spreadsheet writes these for a value that it lacks, or in a column too narrow to show it.
_SHEET_ERROR = re.compile(r"#(N/A|(REF|VALUE|DIV/0|NUM|NULL)!|NAME\?|#{3,})")
_ROUNDED_NUMBER = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]+", re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="(.*)"')


class ImportedRow(NamedTuple):
    """One job, and the line of the file on which it first appears."""

    line: int
    job: ImportedJob


@dataclass(frozen=True)
class ImportedFile:
    """The contents of a file of imported jobs."""

    source: str
    """The file's name, for error messages."""
    entries: list[ImportedRow] = field(default_factory=list)
    ignored_columns: list[str] = field(default_factory=list)
    """The headings of the columns that PCM has no use for."""


def read_imported_file(
    data: bytes,
    source: str,
    *,
    platforms: Collection[str],
    zone: tzinfo,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> ImportedFile:
    """Return the file's jobs. A job that is repeated exactly is returned once.

    Raise `InvalidInput` with the line and column of the first error. `platforms` are the names that
    a row may use, and `zone` and `dates` are passed to `parse_datetime`.
    """
    parsers = _column_parsers(platforms, partial(parse_datetime, zone=zone, order=dates))
    parsed, line = ImportedFile(source), None
    seen: dict[tuple[str, str], ImportedRow] = {}
    ignored: dict[str, None] = {}
    try:
        for row in read_rows(data, encoding, _is_header):
            line = row.line
            job = _build_job(_parse_row(row, parsers, ignored))
            first = seen.setdefault((job.platform, job.id), ImportedRow(line, job))
            if first.job != job:
                raise FieldError(f"line {first.line} has another job with this id", "id")
    except MalformedFile as error:
        raise InvalidInput(f"{source}{f':{error.line}' if error.line else ''}: {error}") from None
    except FieldError as error:
        raise InvalidInput(f"{source}:{line}: column {error.path[0]}: {error}") from None
    parsed.entries.extend(seen.values())
    parsed.ignored_columns.extend(ignored)
    return parsed


def _column_parsers(
    platforms: Collection[str], parse_time: Callable[[str], datetime]
) -> dict[str, Callable[[str], object]]:
    return {
        **dict.fromkeys(("id", "remote_id", "flavour", "centre", "queue"), _parse_identifier),
        **dict.fromkeys(("user", "org", "card"), as_label),
        "name": lambda text: as_label(re.sub(r"[\t\n\r]+", " ", text)),
        # Many databases write 0 for a time that is not set.
        **dict.fromkeys(_TIMES, lambda text: None if text == "0" else parse_time(text)),
        **dict.fromkeys(("memory", "card_memory", "shared_memory"), _parse_size),
        "platform": partial(_parse_choice, {name.casefold(): name for name in platforms}),
        "kind": partial(_parse_choice, _KINDS),
        "state": _parse_state,
        "accelerator": lambda text: cards.identify_accelerator(as_label(text)),
        "cards": partial(_parse_count, 0, MAX_CARDS),
        "nodes": partial(_parse_count, 1, MAX_NODES),
        "cpu": lambda text: quantities.parse_cores(_with_decimal_point(text)) or None,
    }


@lru_cache(1024)
def _column_name(heading: str) -> str:
    """Return the column for a heading: `created_at` for `Created At` or `createdAt`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold().strip("#\ufeff")
    name = "_".join(re.findall(r"[^\s_-]+", words))
    return _SYNONYMS.get(name, name)


def _is_header(cells: Sequence[str]) -> bool:
    """Return whether the cells are the header row.

    Two of the three required columns are enough, so that an error can name the missing one.
    """
    return len({_column_name(cell) for cell in cells}.intersection(_REQUIRED)) >= 2


def _parse_row(
    row: Row, parsers: Mapping[str, Callable[[str], object]], ignored: dict[str, None]
) -> dict[str, Any]:
    """Return a row's values by column, without the empty ones.

    An unknown heading is added to `ignored`, unless it looks like a misspelling of a column that
    the row lacks. That is an error.
    """
    values: dict[str, object] = {}
    for heading, value in row.cells:
        column = _column_name(heading)
        if column in values:
            raise FieldError("appears twice", column)
        if column in parsers:
            try:
                text = _cell_text(column, value)
                values[column] = None if text is None else parsers[column](text)
            except ValueError as error:
                raise FieldError(str(error), column) from None
        elif column and heading not in ignored:
            absent = parsers.keys() - {_column_name(each) for each, _ in row.cells}
            for meant in difflib.get_close_matches(column[:40], sorted(absent), 1, 0.83):
                raise FieldError(f"unknown; did you mean {meant}?", quoted(heading))
            ignored[heading] = None
    return {column: value for column, value in values.items() if value is not None}


def _build_job(values: dict[str, Any]) -> ImportedJob:
    if values.keys().isdisjoint(_REQUIRED):
        raise FieldError("is required; remove any row that is not a job, such as a total", "user")
    for column in _REQUIRED:
        if column not in values:
            raise FieldError("is required", column)
    if not (earlier_id := values.get("id", values.get("remote_id"))):
        raise FieldError("is required, unless there is a remote_id", "id")
    if not (times := [values[column] for column in _TIMES if column in values]):
        raise FieldError("is required, unless there is a started_at or an ended_at", "created_at")
    if values.get("ended_at", times[-1]) < values.get("started_at", min(times)):
        raise FieldError("is before started_at", "ended_at")
    sizes = {name: values.pop(column, None) for column, name in _FOOTPRINT_FIELDS.items()}
    implied = {"id": earlier_id, "created_at": times[0], "footprint": Footprint(**sizes)}
    return ImportedJob(**(values | implied))


def _cell_text(column: str, value: object) -> str | None:
    """Return a cell's text without what a spreadsheet adds, or None if the cell has no value."""
    if value is None:
        return None
    if not isinstance(value, str):
        raise ValueError("expected text or a number")
    text = value.strip().strip("\u200b")
    if _SHEET_ERROR.fullmatch(text):
        raise ValueError(f"{quoted(text)} is a spreadsheet's error; correct or clear the cell")
    text = kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(text)) else text
    if column in _NUMERIC_COLUMNS:
        return None if text.casefold() in _NUMERIC_NULLS else _full_width_to_ascii(text)
    return None if text in _NULLS else text


def _full_width_to_ascii(text: str) -> str:
    """Return the text with full-width characters, as Chinese keyboards type them, in ASCII."""
    return re.sub("[\\uff01-\\uff5e]+", lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def _parse_identifier(text: str) -> str:
    if _ROUNDED_NUMBER.fullmatch(text):
        raise ValueError(f"a spreadsheet has rounded {quoted(text)}; format the column as text")
    # A data frame exports 17 as 17.0 if the column also has empty cells.
    return as_label(re.sub(r"^([0-9]+)\.0$", r"\1", text))


def _parse_choice(choices: Mapping[str, T], text: str) -> T:
    if (spelling := _full_width_to_ascii(text).casefold()) not in choices:
        raise ValueError(f"{quoted(text)} is unknown; {suggestion(text, choices)}")
    return choices[spelling]


def _parse_state(text: str) -> JobState:
    if text.casefold() in ("waiting", *(state for state in JobState if not state.final)):
        raise ValueError(f"{quoted(text)} has not ended; PCM does not follow imported jobs")
    return _parse_choice(_STATES, text)


def _parse_count(least: int, most: int, text: str) -> int:
    if not least <= (count := as_count(_with_decimal_point(text))) <= most:
        raise ValueError(f"must be from {least} to {most:,}")
    return count


def _parse_size(text: str) -> int | None:
    return None if text == "0" else quantities.parse_bytes(_with_decimal_point(text)) or None


def _with_decimal_point(text: str) -> str:
    """Replace a decimal comma with a point.

    A comma before three digits is left alone, because it may separate thousands.
    """
    return re.sub(r"(?<=[0-9]),(?=[0-9]{1,2}(?![0-9]))", ".", text)
