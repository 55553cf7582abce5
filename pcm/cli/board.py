"""The screen of `pcm top`. A row is one line, cut where it must be, so that nothing jumps."""

import os
import select
import sys
import termios
import time
import tty
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import TextIO

from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from pcm.cli.cells import cell, counted
from pcm.cli.terminal import styled
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.jobs.views import Job
from pcm.domain.monitoring.snapshot import Activity, QuotaUse, Snapshot, Wait
from pcm.domain.platforms.state import Health
from pcm.domain.states import AttemptState

_LATE_TICK = timedelta(seconds=30)
_GAUGE = 10
_WIDEST_NAME = 20
_NUMBERS = ("run", "pend", "jobs", "seen", "used", "limit", "ago", "spent")
# A section takes a blank line and a heading besides its rows.
_OVERHEAD = 2


@dataclass(frozen=True)
class _Section:
    titles: Sequence[str]
    rows: Sequence[Sequence[Text]]


def watch(first: Snapshot, read: Callable[[], Snapshot], stream: TextIO, interval: float) -> None:
    """Until `q` is pressed. While the database is away, the last snapshot stays up."""
    console, snapshot, problem = Console(file=stream), first, None
    if not console.is_interactive:
        console.print(draw(snapshot, sys.maxsize))
        return
    with _keys() as quits_within, Live(console=console, screen=True, auto_refresh=False) as live:
        while True:
            live.update(draw(snapshot, console.height, problem), refresh=True)
            if quits_within(interval):
                return
            try:
                snapshot, problem = read(), None
            except DatabaseUnavailable as error:
                problem = f"not up to date, and still trying: {error}"


def draw(now: Snapshot, height: int, problem: str | None = None) -> RenderableType:
    head = [_title(now), _counts(now), *(_line(each, "bold red") for each in _alarms(now, problem))]
    sections = [
        _Section(
            ("platform", "health", "run", "pend", "seen", "spent", ""),
            [_platform(each, now) for each in now.platforms],
        ),
        _Section(("waiting for", "jobs", ""), [_wait(each) for each in now.waits]),
        _Section(("quota", "of", "", "used", "limit", ""), [_quota(each) for each in now.quotas]),
        _Section(("failed", "name", "user", "ago", ""), [_failure(x, now) for x in now.failures]),
    ]
    sections = [each for each in sections if each.rows]
    room = _share([len(x.rows) for x in sections], height - len(head) - _OVERHEAD * len(sections))
    return Group(*head, *(Group("", _table(*each)) for each in zip(sections, room, strict=True)))


def _title(now: Snapshot) -> Text:
    spent = sum((each.amount for each in now.spend), Decimal(0))
    ended = ", ".join(f"{count:,} {state}" for state, count in now.jobs.items() if state.final)
    rest = f"  {now.at.astimezone():%H:%M:%S}  {ended}; {spent:,.2f} spent this month"
    return Text.assemble(("PCM", "bold"), (rest, "dim"), no_wrap=True, overflow="ellipsis")


def _counts(now: Snapshot) -> Text:
    parts = [
        Text.assemble((f"{count:,} ", "bold"), styled(state))
        for state, count in now.jobs.items()
        if count and not state.final
    ]
    if now.oldest_queued is not None:
        parts.append(Text(f"oldest queued {_age(now.oldest_queued)}", "dim"))
    return Text("  ", no_wrap=True, overflow="ellipsis").join(parts or [Text("no active jobs")])


def _alarms(now: Snapshot, problem: str | None) -> Iterator[str]:
    if problem:
        yield problem
    elif now.ticked_at is None or now.at - now.ticked_at > _LATE_TICK:
        since = f"for {_age(now.at - now.ticked_at)}" if now.ticked_at else "yet"
        yield f"no tick {since}: is `pcm up`, or beat with a control worker, running?"


def _platform(activity: Activity, now: Snapshot) -> list[Text]:
    it, running = activity.platform, activity.attempts[AttemptState.RUNNING]
    health = styled(it.health) if it.served else Text("no worker", "red")
    if it.served and it.health is Health.CREDENTIALS_REJECTED:
        health = Text("no login", "red")
    notes = [
        it.strays and counted(len(it.strays), "stray"),
        it.reason and it.reason.message.removeprefix(f"{it.name} "),
        it.last_sync and it.last_sync.error and "the last sync failed",
    ]
    spent = sum((each.amount for each in now.spend if each.platform == it.name), Decimal(0))
    waiting = sum(activity.attempts.values()) - running
    figures = (*map(_figure, (running, waiting)), Text(_age(activity.status_age)), _figure(spent))
    return [styled(it.name), health, *figures, _line("; ".join(x for x in notes if x), "yellow")]


def _wait(wait: Wait) -> list[Text]:
    why = wait.reason
    return [
        styled(why.code if why else "placing"),
        _figure(wait.jobs),
        _line(why.message if why else None),
    ]


def _quota(use: QuotaUse) -> list[Text]:
    limit, filled = use.limit, min(int(use.share * _GAUGE), _GAUGE)
    colour = "yellow" if use.share >= 0.9 else "green"
    gauge = Text.assemble(("#" * filled, colour), ("." * (_GAUGE - filled), "dim"))
    whose, only = styled(f"{limit.scope} {limit.subject}"), limit.quota.narrowing.describe()
    figures = map(_figure, (use.used, limit.amount))
    return [whose, styled(limit.measure), gauge, *figures, _line(only and f"only {only}")]


def _failure(job: Job, now: Snapshot) -> list[Text]:
    ago = Text(_age(now.at - (job.ended_at or now.at)))
    why = _line(job.reason.message if job.reason else None)
    return [Text(job.id, "red"), styled(job.name), styled(job.user), ago, why]


def _share(wanted: Sequence[int], lines: int) -> list[int]:
    """A line to each section in turn, so that a long one crowds out no other."""
    given = [1] * len(wanted)
    while sum(given) < min(lines, sum(wanted)):
        _, neediest = min((has, n) for n, has in enumerate(given) if has < wanted[n])
        given[neediest] += 1
    return given


def _table(section: _Section, room: int) -> Table:
    grid = Table(box=None, pad_edge=False, header_style="bold", expand=True)
    for title in section.titles[:-1]:
        side: JustifyMethod = "right" if title in _NUMBERS else "left"
        grid.add_column(title.upper(), justify=side, no_wrap=True, max_width=_WIDEST_NAME)
    hidden = len(section.rows) - room
    grid.add_column(Text(f"({hidden:,} more)" if hidden else "", "dim"), ratio=1, no_wrap=True)
    for row in section.rows[:room]:
        grid.add_row(*row)
    return grid


def _line(words: str | None, style: str = "dim") -> Text:
    return Text(cell(words) if words else "", style, no_wrap=True, overflow="ellipsis")


def _figure(value: int | Decimal) -> Text:
    return Text(f"{value:,.2f}" if isinstance(value, Decimal) else f"{value:,}")


def _age(age: timedelta | None) -> str:
    if age is None:
        return "-"
    seconds = max(int(age.total_seconds()), 0)
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{seconds // n}{unit}" for unit, n in units if seconds >= 2 * n), f"{seconds}s")


@contextmanager
def _keys() -> Iterator[Callable[[float], bool]]:
    """Yields a wait, which any key cuts short. It says whether the viewer has left."""

    def unattended(seconds: float) -> bool:
        time.sleep(seconds)
        return False

    def attended(seconds: float) -> bool:
        pressed = select.select([sys.stdin], [], [], seconds)[0]
        return bool(pressed) and os.read(sys.stdin.fileno(), 1).lower() in (b"q", b"")

    if not (sys.stdin and sys.stdin.isatty()):
        yield unattended
        return
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield attended
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
