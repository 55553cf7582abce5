"""The demo as a live board on a terminal, and as a line for each change anywhere else."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from pcm.cli.cells import cell, inert
from pcm.cli.output import Output
from pcm.cli.terminal import styled
from pcm.domain.jobs.views import Job, Platform

_TITLE = "PCM demo"
_NOTICE = "The five platforms are emulated on this machine; no real job runs."
_CAPTIONS_SHOWN = 3


@contextmanager
def opened(output: Output) -> Iterator["Board | Transcript"]:
    console = Console(file=output.screen) if output.screen else None
    if console is None or not console.is_interactive:
        yield Transcript(output)
        return
    with Live(console=console, auto_refresh=False, vertical_overflow="crop") as live:
        yield Board(live)


class Transcript:
    def __init__(self, output: Output) -> None:
        self._output, self._began = output, time.monotonic()
        self._told: dict[str, str] = {}
        output.log(f"{_TITLE}. {_NOTICE}\n", aside=output.json)

    def say(self, caption: str) -> None:
        line = f"{time.monotonic() - self._began:5.1f}s  {inert(caption)}\n"
        self._output.log(line, aside=self._output.json)

    def show(self, platforms: Sequence[Platform], jobs: Sequence[Job]) -> None:
        news = {f"platform {each.name}": str(each.health) for each in platforms if each.synced_at}
        for job in jobs:
            where = f" on {job.attempts[-1].platform}" if job.attempts else ""
            note = f": {_note(job)}" if _note(job) else ""
            news[f"job {job.name}"] = f"{job.state}{where}{note}"
        for subject, words in news.items():
            if self._told.get(subject) != words:
                self.say(f"  {subject} {words}")
        self._told = news


class Board:
    """It fits 80 by 24, and its columns have fixed widths so that nothing jumps."""

    def __init__(self, live: Live) -> None:
        self._live, self._began = live, time.monotonic()
        self._captions: list[tuple[str, str]] = []

    def say(self, caption: str) -> None:
        self._captions.append((f"{time.monotonic() - self._began:.0f}s", caption))

    def show(self, platforms: Sequence[Platform], jobs: Sequence[Job]) -> None:
        sites = _grid(("platform", 10), ("health", 11), ("active", 6))
        for each in platforms:
            trouble = each.reason.message if each.reason and each.held_since else None
            sites.add_row(*map(styled, (each.name, each.health, each.active)), _aside(trouble))
        work = _grid(("job", 10), ("state", 11), ("kind", 9), ("platform", 10))
        for job in jobs:
            where = job.attempts[-1].platform if job.attempts else None
            work.add_row(*map(styled, (job.name, job.state, job.kind, where)), _aside(_note(job)))
        captions = Table.grid(padding=(0, 1))
        captions.add_column(style="dim", justify="right", min_width=3)
        for caption in self._captions[-_CAPTIONS_SHOWN:]:
            style = "bold" if caption is self._captions[-1] else "dim"
            captions.add_row(caption[0], Text(caption[1], style))
        title = Text.assemble((_TITLE, "bold"), "  ", (_NOTICE, "yellow"))
        tables = Group(sites, "", work) if jobs else sites
        self._live.update(Group(title, "", tables, "", captions), refresh=True)


def _grid(*columns: tuple[str, int]) -> Table:
    """These columns, and a last one that takes the rest of the line."""
    grid = Table(box=None, pad_edge=False, header_style="bold", expand=True)
    for title, width in columns:
        grid.add_column(title.upper(), width=width, no_wrap=True)
    grid.add_column(ratio=1, no_wrap=True, overflow="ellipsis")
    return grid


def _aside(words: str | None) -> Text:
    return Text(cell(words) if words else "", "dim")


def _note(job: Job) -> str | None:
    if job.reason:
        return job.reason.message
    return job.endpoint or (f"attempt {len(job.attempts)}" if len(job.attempts) > 1 else None)
