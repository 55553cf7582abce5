"""`pcm import` and `pcm specs backfill`: importing the jobs that an earlier system ran."""

import math
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.errors import Status
from pcm.cli.formatting import Column, format_count
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from pcm.cli.references import resolves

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
        str,
        typer.Argument(metavar="FILE", help="A CSV or JSON Lines file, or - for standard input."),
    ],
    timezone: Annotated[
        str | None,
        typer.Option(
            metavar="ZONE",
            help="The time zone of times that have no offset. Default: the installation's.",
        ),
    ] = None,
    dates: Annotated[
        str | None, typer.Option(metavar="dmy|mdy", help="How to read a date such as 03/05/2024.")
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The file's encoding, such as gbk, if it is not Unicode."
        ),
    ] = None,
) -> None:
    """Import the finished jobs that an earlier system ran.

    Either the whole file is imported or none of it, and importing it again is safe. Imported jobs
    are not charged for.
    """
    pcm = Invocation.of(ctx)
    with pcm.output.progress("importing"):
        report = pcm.client.import_jobs(file, timezone=timezone, dates=dates, encoding=encoding)
    counts = f"{report.updated:,} updated, {report.unchanged:,} unchanged"
    pcm.output.result(report.to_json(), f"{format_count(report.added, 'job')} added, {counts}")
    if report.ignored_columns:
        pcm.output.note(f"ignored columns: {', '.join(report.ignored_columns)}"[:1000])


@resolves("job_ids", "job")
def backfill(
    ctx: typer.Context,
    job_ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="The ids of imported jobs. Default: all."),
    ] = None,
    offline: Annotated[
        bool, typer.Option("--offline", help="Use only the imported data, and ask no platform.")
    ] = False,
    timeout: options.Timeout = None,
) -> Status:
    """Find the specs that imported jobs ran on.

    The output lists the jobs for which no spec was found. If the command is interrupted, the
    workers carry on. Run it again to go on waiting, or to retry the jobs that have no spec.
    """
    pcm, seconds = Invocation.of(ctx), options.timeout_seconds(timeout)
    with pcm.output.progress("backfilling") as show:
        watch = _progress_reporter(pcm.output, show)
        report = pcm.client.backfill(job_ids or None, offline=offline, timeout=seconds, watch=watch)
    pcm.output.result(report.to_json())
    if not pcm.output.json:
        pcm.output.table(report.unmatched, _UNMATCHED)
    pcm.output.note(f"{report.matched:,} of {format_count(report.total, 'imported job')} matched")
    return Status.FAILED if report.unmatched else Status.DONE


def _progress_reporter(
    output: Output, show: Callable[[str], None]
) -> Callable[["BackfillReport"], None]:
    """Return a callback that updates the spinner, and now and then prints a line for logs."""
    noted, noted_at = "", -math.inf

    def watch(report: "BackfillReport") -> None:
        nonlocal noted, noted_at
        text = f"{report.total - report.waiting:,} of {report.total:,} done"
        if report.obstacle:
            text += f"; {report.obstacle}; use --offline to go on without the platform"
        show(text)
        note_is_due = text != noted and time.monotonic() - noted_at > _SECONDS_BETWEEN_NOTES
        if report.waiting and note_is_due:
            noted, noted_at = text, time.monotonic()
            output.note(text)

    return watch
