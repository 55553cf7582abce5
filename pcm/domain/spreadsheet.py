"""Writes CSV that a spreadsheet opens correctly."""

import csv
import io
import re
from collections.abc import Iterable

from pcm.domain.value_text import as_text

# Without a byte-order mark, Excel reads the file in the system's legacy encoding.
_BOM = "\ufeff"
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def csv_header(titles: Iterable[str]) -> str:
    """Return the start of a file, which must be written as UTF-8."""
    return _BOM + csv_lines([titles])


def csv_lines(rows: Iterable[Iterable[object]]) -> str:
    """Return a line for each row of values."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_field, row) for row in rows)
    return text.getvalue()


def _field(value: object) -> str:
    """Format one field. If a spreadsheet would run it as a formula, prefix an apostrophe."""
    text = "" if value is None else as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
