"""Shows the demo: as a live screen on a terminal, and otherwise as a line for each change."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from pcm.cli.formatting import escape_controls, format_value
from pcm.cli.job_text import describe_state
from pcm.cli.output import Output
from pcm.cli.terminal import styled
from pcm.domain.jobs.views import Job, Platform
from pcm.domain.states import JobState

_TITLE = "PCM demo"
_NOTICE = "The five platforms are emulated on this machine; no real job runs."
_CAPTIONS_SHOWN = 3


@contextmanager
def open_view(output: Output) -> Iterator["LiveView | LineView"]:
    console = Console(file=output.screen) if output.screen else None
    if console is None or not console.is_interactive:
        yield LineView(output)
        return
    with Live(console=console, auto_refresh=False, vertical_overflow="crop") as live:
        yield LiveView(live)


class LineView:
    def __init__(self, output: Output) -> None:
        self._output, self._began = output, time.monotonic()
        self._printed: dict[str, str] = {}
        output.log(f"{_TITLE}. {_NOTICE}\n", to_stderr=output.json)

    def caption(self, text: str) -> None:
        line = f"{time.monotonic() - self._began:5.1f}s  {escape_controls(text)}\n"
        self._output.log(line, to_stderr=self._output.json)

    def show(self, platforms: Sequence[Platform], jobs: Sequence[Job]) -> None:
        statuses = {
            f"platform {each.name}": str(each.health) for each in platforms if each.synced_at
        }
        for job in jobs:
            placed = job.attempts and job.state is not JobState.QUEUED
            where = f" on {job.attempts[-1].platform}" if placed else ""
            statuses[f"job {job.name}"] = describe_state(job.state, where, _note(job))
        for subject, text in statuses.items():
            if self._printed.get(subject) != text:
                self.caption(f"  {subject} {text}")
        self._printed = statuses


class LiveView:
    """Fits a terminal of 80 by 24. Columns have fixed widths, so the layout does not shift."""

    def __init__(self, live: Live) -> None:
        self._live, self._began = live, time.monotonic()
        self._captions: list[tuple[str, str]] = []

    def caption(self, text: str) -> None:
        self._captions.append((f"{time.monotonic() - self._began:.0f}s", text))

    def show(self, platforms: Sequence[Platform], jobs: Sequence[Job]) -> None:
        platform_table = _grid(("platform", 10), ("health", 11), ("active", 6))
        for each in platforms:
            problem = each.reason.message if each.reason and each.held_since else None
            platform_table.add_row(
                *map(styled, (each.name, each.health, each.active)), _dim(problem)
            )
        job_table = _grid(("job", 10), ("state", 11), ("kind", 9), ("platform", 10))
        for job in jobs:
            where = job.attempts[-1].platform if job.attempts else None
            job_table.add_row(
                *map(styled, (job.name, job.state, job.kind, where)), _dim(_note(job))
            )
        captions = Table.grid(padding=(0, 1))
        captions.add_column(style="dim", justify="right", min_width=3)
        for caption in self._captions[-_CAPTIONS_SHOWN:]:
            style = "bold" if caption is self._captions[-1] else "dim"
            captions.add_row(caption[0], Text(caption[1], style))
        title = Text.assemble((_TITLE, "bold"), "  ", (_NOTICE, "yellow"))
        tables = Group(platform_table, "", job_table) if jobs else platform_table
        self._live.update(Group(title, "", tables, "", captions), refresh=True)


def _grid(*columns: tuple[str, int]) -> Table:
    """Return a table of these (title, width) columns, plus one that takes the rest of the line."""
    grid = Table(box=None, pad_edge=False, header_style="bold", expand=True)
    for title, width in columns:
        grid.add_column(title.upper(), width=width, no_wrap=True)
    grid.add_column(ratio=1, no_wrap=True, overflow="ellipsis")
    return grid


def _dim(text: str | None) -> Text:
    return Text(format_value(text) if text else "", "dim")


def _note(job: Job) -> str | None:
    if job.reason:
        return job.reason.message
    return job.endpoint or (f"attempt {len(job.attempts)}" if len(job.attempts) > 1 else None)
