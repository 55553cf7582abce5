"""`pcm usage` and `pcm ledger`: what was used, and what it cost."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import spreadsheet
from pcm.cli.formatting import Column, format_count
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output, Row
from pcm.cli.references import resolves
from pcm.domain.errors import InvalidInput

if TYPE_CHECKING:
    from pcm.domain.billing.chargeback import UsageTotal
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

_TOTAL_COLUMNS: Sequence[Column["UsageTotal"]] = (
    Column("paid by", lambda total: total.paid_by),
    Column("jobs", lambda total: total.jobs),
    Column("hours", lambda total: _hours(total.time)),
    Column("card hours", lambda total: _hours(total.card_time)),
    Column("cost", lambda total: total.cost),
    Column("corrections", lambda total: total.corrections or None),
    Column("estimated hours", lambda total: _hours(total.estimated_time) or None),
    Column("unpriced hours", lambda total: _hours(total.unpriced_time) or None),
    Column("running", lambda total: total.running or None),
    Column("accrued", lambda total: total.accrued if total.running else None),
)
_CSV_LINE_COLUMNS: Sequence[Column["LedgerLine"]] = (
    Column("line", lambda line: line.id),
    Column("month", lambda line: line.month),
    Column("type", lambda line: line.type),
    Column("job", lambda line: line.job_id),
    Column("name", lambda line: line.job_name, wrap=True),
    Column("user", lambda line: line.user),
    Column("org", lambda line: line.org),
    Column("platform", lambda line: line.platform),
    Column("nodes", lambda line: line.nodes),
    Column("price", lambda line: line.unit_price),
    Column("hours", lambda line: _hours(line.run_time)),
    Column("amount", lambda line: line.amount),
    Column("note", lambda line: _note(line), wrap=True),
)
_LINE_COLUMNS = [
    each for each in _CSV_LINE_COLUMNS if each.title not in ("name", "org", "nodes", "price")
]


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

    pcm, by = Invocation.of(ctx), arguments.member("--by", by, Grouping).value
    totals = pcm.client.usage(month, group_by=by)
    columns: list[Column[UsageTotal]] = [
        Column("month", lambda total: total.month),
        Column(by, lambda total: total.subject),
    ]
    if by == "job":
        columns.append(Column("name", lambda total: total.job_name, wrap=True))
    _print(pcm.output, totals, [*columns, *_TOTAL_COLUMNS], csv=csv, empty="nothing was used")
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
    _print(
        pcm.output,
        lines,
        _CSV_LINE_COLUMNS if csv else _LINE_COLUMNS,
        csv=csv,
        empty="no ledger lines",
    )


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
    pcm.output.row(added, _LINE_COLUMNS)


def _print(
    output: Output, rows: Sequence[Row], columns: Sequence[Column[Row]], *, csv: bool, empty: str
) -> None:
    if csv and output.json:
        raise InvalidInput("--csv and --json cannot be used together")
    if csv:
        output.log(spreadsheet.as_csv(rows, columns))
    else:
        output.table(rows, columns, empty=empty)


def _hours(time: timedelta) -> Decimal:
    from pcm.domain.billing.ledger import hours

    return hours(time)


def _note(line: "LedgerLine") -> str:
    notes = {
        f"{line.actor}: {line.reason}": line.reason,
        "unpriced": line.amount is None,
        "estimated": line.estimated,
    }
    return ", ".join(note for note, applies in notes.items() if applies)
