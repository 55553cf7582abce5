"""Writes a command's table as CSV."""

from collections.abc import Iterable, Sequence

from pcm.cli.formatting import Column, Row
from pcm.domain.spreadsheet import csv_header, csv_lines


def as_csv(rows: Iterable[Row], columns: Sequence[Column[Row]]) -> str:
    """Return a header and a line for each row. Print it with `Output.log`, which writes UTF-8."""
    header = csv_header(column.title for column in columns)
    return header + csv_lines([column.read(row) for column in columns] for row in rows)
