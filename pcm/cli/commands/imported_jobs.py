"""`pcm import` and `pcm specs backfill`: the job history of an earlier system."""

import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.cells import Column, counted
from pcm.cli.errors import Status
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output

if TYPE_CHECKING:
    from pcm.domain.catalogue.imported_jobs import BackfillReport, Unmatched

commands = typer.Typer()

_SECONDS_BETWEEN_NOTES = 10
_UNMATCHED: Sequence[Column["Unmatched"]] = (
    Column("job", lambda each: each.job_id),
    Column("platform", lambda each: each.platform),
    Column("earlier id", lambda each: each.earlier_id, wrap=True),
    Column("problem", lambda each: each.problem, wrap=True),
)


@commands.command("import")
def import_jobs(
    ctx: typer.Context,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="CSV or JSON Lines, or - for standard input.")
    ],
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="For times with no offset. Default: the installation's."),
    ] = None,
    dates: Annotated[
        str | None, typer.Option(metavar="dmy|mdy", help="How to read a date such as 03/05/2024.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="If it is not Unicode, such as gbk.")
    ] = None,
) -> None:
    """Import the ended jobs of an earlier system.

    All of the file is imported or none, and it is safe to repeat. Nothing is charged for them.
    """
    pcm = Invocation.of(ctx)
    with pcm.output.progress("importing"):
        report = pcm.client.import_jobs(file, timezone=timezone, dates=dates, encoding=encoding)
    counts = f"{report.updated:,} updated, {report.unchanged:,} unchanged"
    pcm.output.result(report.to_json(), f"{counted(report.added, 'job')} added, {counts}")
    if report.ignored_columns:
        pcm.output.note(f"ignored columns: {', '.join(report.ignored_columns)}"[:1000])


def backfill(
    ctx: typer.Context,
    job_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID...]", help="Default: all imported jobs.")
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Ask no platform: use only what was imported.")
    ] = False,
    timeout: options.Timeout = None,
) -> Status:
    """Find imported jobs' specs, and list the jobs that have none.

    Workers carry on if this is interrupted. Run it again to resume, or to retry the unmatched.
    """
    pcm, seconds = Invocation.of(ctx), options.seconds(timeout)
    with pcm.output.progress("backfilling") as show:
        watch = _watcher(pcm.output, show)
        report = pcm.client.backfill(job_ids or None, offline=offline, timeout=seconds, watch=watch)
    pcm.output.result(report.to_json())
    if not pcm.output.json:
        pcm.output.table(report.unmatched, _UNMATCHED)
    pcm.output.note(f"{report.matched:,} of {counted(report.total, 'imported job')} matched")
    return Status.FAILED if report.unmatched else Status.DONE


def _watcher(output: Output, show: Callable[[str], None]) -> Callable[["BackfillReport"], None]:
    """Updates the spinner, and leaves a line now and then for a log or a pipe."""
    noted, noted_at = "", -math.inf

    def watch(report: "BackfillReport") -> None:
        nonlocal noted, noted_at
        text = f"{report.total - report.waiting:,} of {report.total:,} done"
        if report.obstacle:
            text += f"; {report.obstacle}; --offline goes on without it"
        show(text)
        is_news = text != noted and time.monotonic() - noted_at > _SECONDS_BETWEEN_NOTES
        if report.waiting and is_news:
            noted, noted_at = text, time.monotonic()
            output.note(text)

    return watch
