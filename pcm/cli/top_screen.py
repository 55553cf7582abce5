"""Draws the screen of `pcm top`.

Each row is cut to one line, so that the layout does not shift between updates.
"""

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

from pcm.cli.formatting import format_count, format_value
from pcm.cli.terminal import styled
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.jobs.views import Job
from pcm.domain.monitoring.snapshot import Activity, QuotaUse, Snapshot, Wait
from pcm.domain.platforms.state import Health
from pcm.domain.states import AttemptState

_LATE_TICK = timedelta(seconds=30)
_GAUGE_WIDTH = 10
_MAX_COLUMN_WIDTH = 20
_RIGHT_ALIGNED = ("run", "pend", "jobs", "seen", "used", "limit", "ago", "spent")
# A section takes a blank line and a heading besides its rows.
_SECTION_OVERHEAD_LINES = 2


@dataclass(frozen=True)
class _Section:
    titles: Sequence[str]
    rows: Sequence[Sequence[Text]]


def watch(first: Snapshot, read: Callable[[], Snapshot], stream: TextIO, interval: float) -> None:
    """Redraw until `q` is pressed. While the database is down, keep showing the last snapshot."""
    console, snapshot, problem = Console(file=stream), first, None
    if not console.is_interactive:
        console.print(draw(snapshot, sys.maxsize))
        return
    with (
        _keyboard() as wait_for_quit,
        Live(console=console, screen=True, auto_refresh=False) as live,
    ):
        while True:
            live.update(draw(snapshot, console.height, problem), refresh=True)
            if wait_for_quit(interval):
                return
            try:
                snapshot, problem = read(), None
            except DatabaseUnavailable as error:
                problem = f"this screen is out of date; still trying: {error}"


def draw(snapshot: Snapshot, height: int, problem: str | None = None) -> RenderableType:
    """Lay out a screen of `height` lines. `problem` says reason the snapshot is out of date."""
    head = [
        _title(snapshot),
        _job_counts(snapshot),
        *(_one_line(each, "bold red") for each in _alarms(snapshot, problem)),
    ]
    sections = [
        _Section(
            ("platform", "health", "run", "pend", "seen", "spent", ""),
            [_platform_row(each, snapshot) for each in snapshot.platforms],
        ),
        _Section(("waiting for", "jobs", ""), [_wait_row(each) for each in snapshot.waits]),
        _Section(
            ("quota", "of", "", "used", "limit", ""), [_quota_row(each) for each in snapshot.quotas]
        ),
        _Section(
            ("failed", "name", "user", "ago", ""),
            [_failure_row(x, snapshot) for x in snapshot.failures],
        ),
    ]
    sections = [each for each in sections if each.rows]
    room = _allot_rows(
        [len(x.rows) for x in sections],
        height - len(head) - _SECTION_OVERHEAD_LINES * len(sections),
    )
    return Group(*head, *(Group("", _table(*each)) for each in zip(sections, room, strict=True)))


def _title(snapshot: Snapshot) -> Text:
    spent = sum((each.amount for each in snapshot.spend), Decimal(0))
    ended = ", ".join(f"{count:,} {state}" for state, count in snapshot.jobs.items() if state.final)
    rest = f"  {snapshot.at.astimezone():%H:%M:%S}  {ended}; {spent:,.2f} spent this month"
    return Text.assemble(("PCM", "bold"), (rest, "dim"), no_wrap=True, overflow="ellipsis")


def _job_counts(snapshot: Snapshot) -> Text:
    parts = [
        Text.assemble((f"{count:,} ", "bold"), styled(state))
        for state, count in snapshot.jobs.items()
        if count and not state.final
    ]
    if snapshot.oldest_queued is not None:
        parts.append(Text(f"oldest queued {_format_age(snapshot.oldest_queued)}", "dim"))
    return Text("  ", no_wrap=True, overflow="ellipsis").join(parts or [Text("no active jobs")])


def _alarms(snapshot: Snapshot, problem: str | None) -> Iterator[str]:
    if problem:
        yield problem
    elif snapshot.ticked_at is None or snapshot.at - snapshot.ticked_at > _LATE_TICK:
        since = (
            f"for {_format_age(snapshot.at - snapshot.ticked_at)}" if snapshot.ticked_at else "yet"
        )
        yield f"no tick {since}: is `pcm up`, or beat with a control worker, running?"


def _platform_row(activity: Activity, snapshot: Snapshot) -> list[Text]:
    platform, running = activity.platform, activity.attempts[AttemptState.RUNNING]
    health = styled(platform.health) if platform.served else Text("no worker", "red")
    if platform.served and platform.health is Health.CREDENTIALS_REJECTED:
        health = Text("no login", "red")
    notes = [
        platform.strays and format_count(len(platform.strays), "stray"),
        platform.reason and platform.reason.message.removeprefix(f"{platform.name} "),
        platform.last_sync and platform.last_sync.error and "the last sync failed",
    ]
    spent = sum(
        (each.amount for each in snapshot.spend if each.platform == platform.name), Decimal(0)
    )
    waiting = sum(activity.attempts.values()) - running
    numbers = (
        *map(_number, (running, waiting)),
        Text(_format_age(activity.status_age)),
        _number(spent),
    )
    return [
        styled(platform.name),
        health,
        *numbers,
        _one_line("; ".join(x for x in notes if x), "yellow"),
    ]


def _wait_row(wait: Wait) -> list[Text]:
    reason = wait.reason
    return [
        styled(reason.code if reason else "placing"),
        _number(wait.jobs),
        _one_line(reason.message if reason else None),
    ]


def _quota_row(use: QuotaUse) -> list[Text]:
    limit, filled = use.limit, min(int(use.share * _GAUGE_WIDTH), _GAUGE_WIDTH)
    colour = "yellow" if use.share >= 0.9 else "green"
    gauge = Text.assemble(("#" * filled, colour), ("." * (_GAUGE_WIDTH - filled), "dim"))
    owner, only = styled(f"{limit.scope} {limit.subject}"), limit.quota.narrowing.describe()
    numbers = map(_number, (use.used, limit.amount))
    return [owner, styled(limit.measure), gauge, *numbers, _one_line(only and f"only {only}")]


def _failure_row(job: Job, snapshot: Snapshot) -> list[Text]:
    ago = Text(_format_age(snapshot.at - (job.ended_at or snapshot.at)))
    reason = _one_line(job.reason.message if job.reason else None)
    return [Text(job.id, "red"), styled(job.name), styled(job.user), ago, reason]


def _allot_rows(wanted: Sequence[int], lines: int) -> list[int]:
    """Return how many rows each section gets, given how many it has.

    Lines go to the sections in turn, so that a long section cannot crowd out the others.
    """
    given = [1] * len(wanted)
    while sum(given) < min(lines, sum(wanted)):
        _, shortest = min((rows, index) for index, rows in enumerate(given) if rows < wanted[index])
        given[shortest] += 1
    return given


def _table(section: _Section, room: int) -> Table:
    grid = Table(box=None, pad_edge=False, header_style="bold", expand=True)
    for title in section.titles[:-1]:
        side: JustifyMethod = "right" if title in _RIGHT_ALIGNED else "left"
        grid.add_column(title.upper(), justify=side, no_wrap=True, max_width=_MAX_COLUMN_WIDTH)
    hidden = len(section.rows) - room
    grid.add_column(Text(f"({hidden:,} more)" if hidden else "", "dim"), ratio=1, no_wrap=True)
    for row in section.rows[:room]:
        grid.add_row(*row)
    return grid


def _one_line(text: str | None, style: str = "dim") -> Text:
    return Text(format_value(text) if text else "", style, no_wrap=True, overflow="ellipsis")


def _number(value: int | Decimal) -> Text:
    return Text(f"{value:,.2f}" if isinstance(value, Decimal) else f"{value:,}")


def _format_age(age: timedelta | None) -> str:
    if age is None:
        return "-"
    seconds = max(int(age.total_seconds()), 0)
    units = (("d", 86400), ("h", 3600), ("m", 60))
    return next((f"{seconds // n}{unit}" for unit, n in units if seconds >= 2 * n), f"{seconds}s")


@contextmanager
def _keyboard() -> Iterator[Callable[[float], bool]]:
    """Yield a function that waits some seconds, or until a key is pressed.

    The function returns True if the key was `q` or standard input has ended.
    """

    def sleep(seconds: float) -> bool:
        time.sleep(seconds)
        return False

    def wait_for_key(seconds: float) -> bool:
        pressed = select.select([sys.stdin], [], [], seconds)[0]
        return bool(pressed) and os.read(sys.stdin.fileno(), 1).lower() in (b"q", b"")

    if not (sys.stdin and sys.stdin.isatty()):
        yield sleep
        return
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield wait_for_key
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
