"""Draws tables and progress on a terminal.

Strings are always passed to Rich as `Text`, so that Rich never reads them as markup.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from enum import Enum
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pcm.cli.formatting import Column, Row, format_value

_STYLES = {
    **dict.fromkeys(("succeeded", "ok", "on_shelf"), "green"),
    **dict.fromkeys(("failed", "lost", "unreachable", "credentials_rejected"), "red"),
    **dict.fromkeys(("stopping", "stopped", "throttled", "unverified"), "yellow"),
    **dict.fromkeys(("down", "stalled"), "red"),
    "warning": "yellow",
    "running": "cyan",
}
_GAP = 2
_BAR_WIDTH = 24
_MIN_WRAPPED_WIDTH = 12


def table(rows: Sequence[Row], columns: Sequence[Column[Row]], stream: TextIO) -> str:
    """Return the rows as a table, without cutting any value.

    Empty columns are left out and free text is wrapped. If the table is still too wide, each record
    is shown with a field to a line instead.
    """
    console = Console(file=stream)
    filled = [
        (column, cells)
        for column in columns
        for cells in [[styled(column.read(row)) for row in rows]]
        if any(each.plain != "-" for each in cells)
    ]
    if sum(_min_width(*each) + _GAP for each in filled) - _GAP > console.width:
        return "\n".join(
            details([(column.title, column.read(row)) for column in columns], stream)
            for row in rows
        )
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for column, _ in filled:
        grid.add_column(Text(column.title.upper()), no_wrap=not column.wrap, overflow="fold")
    for line in zip(*(cells for _, cells in filled), strict=True):
        grid.add_row(*line)
    return _render(console, grid)


def details(fields: Sequence[tuple[str, object]], stream: TextIO) -> str:
    grid = Table.grid(padding=(0, _GAP))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in fields:
        if value not in (None, ""):
            grid.add_row(styled(name), styled(value))
    return _render(Console(file=stream), grid)


@contextmanager
def spinner(text: str, stream: TextIO) -> Iterator[Callable[[str], None]]:
    console = Console(file=stream)
    with console.status(styled(text), spinner="line") as status:
        yield lambda new: status.update(styled(new))


@contextmanager
def bar(stream: TextIO, amount: Callable[[int], str]) -> Iterator[Callable[[int, int, str], None]]:
    with Live(console=Console(file=stream), transient=True, redirect_stderr=False) as live:

        def update(done: int, total: int, text: str) -> None:
            line = Table.grid(padding=(0, _GAP), expand=True)
            line.add_column(width=_BAR_WIDTH)
            line.add_column(no_wrap=True, ratio=1)
            line.add_row(
                ProgressBar(total, done), styled(f"{amount(done)}/{amount(total)}  {text}")
            )
            live.update(line)

        yield update


def _min_width(column: Column[Row], cells: Sequence[Text]) -> int:
    widest = max(len(column.title), *(each.cell_len for each in cells))
    return min(widest, _MIN_WRAPPED_WIDTH) if column.wrap else widest


def _render(console: Console, grid: Table) -> str:
    with console.capture() as capture:
        console.print(grid)
    return capture.get()


def styled(value: object) -> Text:
    """Return the value as Rich text, with times in the local zone and states in colour."""
    if isinstance(value, datetime):
        return Text(_local_time(value))
    return Text(
        format_value(value), style=_STYLES.get(value.value, "") if isinstance(value, Enum) else ""
    )


def _local_time(time: datetime) -> str:
    local, today = time.astimezone(), datetime.now(UTC).astimezone().date()
    return f"{local:%H:%M:%S}" if local.date() == today else f"{local:%Y-%m-%d %H:%M}"
