"""Writes CSV that a spreadsheet opens correctly."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal

from pcm.cli.formatting import Column, Row, format_value

# Without a byte-order mark, Excel reads the file in the system's legacy encoding.
_BOM = "\ufeff"
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def as_csv(rows: Iterable[Row], columns: Sequence[Column[Row]]) -> str:
    """Return a header and a line for each row. Print it with `Output.log`, which writes UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_field(column.title) for column in columns)
    writer.writerows([_field(column.read(row)) for column in columns] for row in rows)
    return _BOM + text.getvalue()


def _field(value: object) -> str:
    """Format one field. If a spreadsheet would run it as a formula, prefix an apostrophe."""
    if value is None:
        return ""
    text = format_value(value) if isinstance(value, bool | datetime | Decimal) else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
