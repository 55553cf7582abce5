"""`pcm specs`: the catalogue."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options, staffing
from pcm.cli.cells import Column
from pcm.cli.errors import Status
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.specs import Spec
    from pcm.domain.standing import SyncReport

commands = typer.Typer(help="The catalogue of what platforms offer.")

_COLUMNS: Sequence[Column["Spec"]] = (
    Column("id", lambda spec: spec.id),
    Column("platform", lambda spec: spec.platform),
    Column("size", lambda spec: spec.describe(), wrap=True),
    Column("kinds", lambda spec: ",".join(sorted(spec.kinds)), wrap=True),
    Column("price", lambda spec: spec.unit_price),
    Column("status", lambda spec: spec.status),
    Column("available", lambda spec: spec.available),
    Column("where", lambda spec: "/".join(filter(None, (spec.centre, spec.queue))), wrap=True),
)
_REPORT: Sequence[Column["SyncReport"]] = (
    Column("platform", lambda report: report.platform),
    Column("offered", lambda report: report.offered),
    Column("added", lambda report: report.added),
    Column("changed", lambda report: report.changed),
    Column("withdrawn", lambda report: report.withdrawn),
    Column("set aside", lambda report: "; ".join(report.set_aside), wrap=True),
    Column("error", lambda report: report.error, wrap=True),
)


@commands.command("list")
def list_specs(
    ctx: typer.Context,
    platform: options.OnPlatform = None,
    status: Annotated[
        str | None,
        typer.Option("--status", metavar="STATUS", help="unverified, on_shelf or off_shelf."),
    ] = None,
    accelerator: Annotated[str | None, typer.Option(metavar="TYPE", help="Such as GPU.")] = None,
    card: Annotated[str | None, typer.Option(metavar="NAME", help="Such as A100.")] = None,
) -> None:
    """List specs, of every status unless filtered."""
    pcm = Invocation.of(ctx)
    specs = pcm.client.specs(platform=platform, status=status, accelerator=accelerator, card=card)
    pcm.output.table(specs, _COLUMNS, empty="no specs")


@commands.command()
def sync(
    ctx: typer.Context,
    platform: Annotated[
        str | None, typer.Argument(metavar="[PLATFORM]", help="Default: all.")
    ] = None,
    timeout: options.Timeout = "60s",
) -> Status:
    """Fetch platforms' specs now, and wait for the result."""
    pcm, seconds = Invocation.of(ctx), options.seconds(timeout)
    if platform is None:
        staffing.warn_if_unserved(pcm)
    elif any(each.name == platform for each in pcm.client.platforms()):
        staffing.warn_if_unserved(pcm, [platform])
    with pcm.output.progress("syncing"):
        reports = pcm.client.sync_specs(platform, timeout=seconds)
    pcm.output.table(reports, _REPORT, empty="no platforms")
    return Status.FAILED if any(report.error for report in reports) else Status.DONE


@commands.command()
def shelve(
    ctx: typer.Context,
    spec_id: Annotated[int, typer.Argument(metavar="ID", help="A spec's id.")],
    price: Annotated[
        str | None,
        typer.Option(metavar="AMOUNT", help="For a node and an hour. Default: the one it has."),
    ] = None,
) -> None:
    """Offer a spec to jobs."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.shelve(spec_id, price=price), _COLUMNS)
