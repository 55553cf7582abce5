"""`pcm simulate`: replaying a workload trace through the scheduler."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.formatting import format_count
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.domain.errors import InvalidInput

if TYPE_CHECKING:
    from pcm.domain.simulation.jobs import Start, TraceJob
    from pcm.domain.simulation.report import Report

commands = typer.Typer()

_MAX_CARDS = 10_000_000
_BAR_STEPS = 500
_HOUR = 3600


@commands.command()
def simulate(
    ctx: typer.Context,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="A trace in the Standard Workload Format, plain or gzip, or - for standard input.",
        ),
    ],
    cards: Annotated[
        int, typer.Option(metavar="N", min=1, max=_MAX_CARDS, help="The size of the pool.")
    ],
    starts: Annotated[
        str | None,
        typer.Option(metavar="OUT.csv", help="Write each job's number and start to this file."),
    ] = None,
) -> None:
    """Replay a workload trace, and report the waits.

    The scheduler that the workers use decides each start, on a simulated clock. A processor of the
    trace counts as a card, and a job's requested time is its max_runtime. No configuration,
    database or worker is used.
    """
    from pcm.cli.starts_file import starts_file
    from pcm.domain.simulation import swf
    from pcm.domain.simulation.report import summarise
    from pcm.files import read_source

    output = Invocation.of(ctx).output
    data, source = read_source(file, swf.MAX_BYTES)
    with output.progress("reading the trace"):
        trace = swf.read_trace(data, source, cards)
    with ExitStack() as stack:
        write = None if starts is None else stack.enter_context(starts_file(starts, file))
        try:
            started = _replay_with_bar(output, trace.jobs, cards)
        except OverflowError:
            raise InvalidInput(
                f"{source}: the jobs would take thousands of years; check that times are in seconds"
            ) from None
        report = summarise(started, cards, trace.left_out)
        try:
            if write:
                write(started)
        finally:
            # The report is printed even if the disk filled up, so that the replay is not wasted.
            output.details(report, _fields(report))


def _replay_with_bar(output: Output, jobs: Sequence["TraceJob"], cards: int) -> list["Start"]:
    from pcm.domain.simulation.replay import replay

    started: list[Start] = []
    step = max(1, len(jobs) // _BAR_STEPS)
    with output.bar() as show:
        show(0, len(jobs), "jobs started")
        for start in replay(jobs, cards):
            started.append(start)
            if len(started) % step == 0:
                show(len(started), len(jobs), "jobs started")
    return started


def _fields(report: "Report") -> list[tuple[str, object]]:
    from pcm.domain.simulation.swf import describe_left_out

    jobs = f"{report.jobs:,} of {format_count(report.users, 'user')}"
    left_out = report.left_out
    return [
        ("cards", f"{report.cards:,}"),
        (
            "jobs",
            f"{jobs}; {report.large_jobs:,} large, {report.jobs_without_limit:,} with no limit",
        ),
        ("left out", f"{left_out.total():,}: {describe_left_out(left_out)}" if left_out else None),
        ("mean wait", _format_wait(report.mean_wait_seconds)),
        ("p95 wait", _format_wait(report.p95_wait_seconds)),
        ("worst wait", _format_wait(report.worst_wait_seconds)),
        ("large jobs' mean wait", _format_wait(report.large_jobs_mean_wait_seconds)),
        ("median user's mean wait", _format_wait(report.median_user_mean_wait_seconds)),
        ("utilisation", f"{report.utilisation:.1%}"),
    ]


def _format_wait(seconds: float | None) -> str | None:
    return None if seconds is None else f"{seconds / _HOUR:,.2f} h ({seconds:,.0f} s)"
