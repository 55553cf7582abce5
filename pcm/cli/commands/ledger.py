"""`pcm usage` and `pcm ledger`: what was used, and what it cost."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import spreadsheet
from pcm.cli.formatting import Column, format_count
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output, Row
from pcm.cli.references import resolves
from pcm.domain.errors import InvalidInput

if TYPE_CHECKING:
    from pcm.domain.billing.ledger import LedgerLine

commands = typer.Typer()
_ledger = typer.Typer(help="List and correct the charges for jobs.")
commands.add_typer(_ledger, name="ledger")

Month = Annotated[
    str | None,
    typer.Option(
        metavar="YYYY-MM", help="The billing month, such as 2026-12. Default: this month."
    ),
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV, for a spreadsheet.")]

_FREE_TEXT = ("name", "note")
_ONLY_IN_CSV = ("name", "org", "nodes", "price")


@commands.command()
def usage(
    ctx: typer.Context,
    month: Month = None,
    by: Annotated[
        str, typer.Option(metavar="user|org|platform|job", help="What to group the totals by.")
    ] = "user",
    csv: Csv = False,
) -> None:
    """Show a month's total hours and cost."""
    from pcm import arguments
    from pcm.domain.billing.chargeback import Grouping
    from pcm.domain.billing.invoice_columns import total_columns

    pcm, grouping = Invocation.of(ctx), arguments.member("--by", by, Grouping)
    totals = pcm.client.usage(month, group_by=grouping.value)
    _print(pcm.output, totals, _columns(total_columns(grouping)), csv=csv, empty="nothing was used")
    if running := sum(total.running for total in totals):
        pcm.output.note(
            f"the cost leaves out {format_count(running, 'running attempt')}; see `accrued`"
        )
    if any(total.unpriced_time for total in totals):
        pcm.output.note("some jobs ran at no known price; `pcm ledger list` shows which")


@_ledger.command("list")
@resolves("job_id", "job")
def list_lines(
    ctx: typer.Context,
    job_id: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="A job's id, to list its lines from every month."),
    ] = None,
    month: Month = None,
    csv: Csv = False,
) -> None:
    """List the ledger lines of a job or a month, the oldest first."""
    pcm = Invocation.of(ctx)
    lines = pcm.client.ledger(job_id, month=month)
    _print(pcm.output, lines, _line_columns(csv=csv), csv=csv, empty="no ledger lines")


@_ledger.command()
@resolves("job_id", "job")
def correct(
    ctx: typer.Context,
    job_id: Annotated[str, typer.Argument(metavar="ID", help="The job that was charged.")],
    amount: Annotated[
        str,
        typer.Option("--amount", metavar="AMOUNT", help="The amount to add. A refund is negative."),
    ],
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the new ledger line.")],
    line: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="The ledger line to correct. Default: the job's last charge."
        ),
    ] = None,
    month: Month = None,
) -> None:
    """Correct a job's cost by adding a ledger line."""
    pcm = Invocation.of(ctx)
    added = pcm.client.correct_charge(job_id, amount, reason=reason, line=line, month=month)
    pcm.output.row(added, _line_columns(csv=False))


def _print(
    output: Output, rows: Sequence[Row], columns: Sequence[Column[Row]], *, csv: bool, empty: str
) -> None:
    if csv and output.json:
        raise InvalidInput("--csv and --json cannot be used together")
    if csv:
        output.log(spreadsheet.as_csv(rows, columns))
    else:
        output.table(rows, columns, empty=empty)


def _columns(readers: Mapping[str, Callable[[Row], object]]) -> list[Column[Row]]:
    return [Column(title, read, wrap=title in _FREE_TEXT) for title, read in readers.items()]


def _line_columns(*, csv: bool) -> list[Column["LedgerLine"]]:
    from pcm.domain.billing.invoice_columns import LINE_COLUMNS

    return [each for each in _columns(LINE_COLUMNS) if csv or each.title not in _ONLY_IN_CSV]
