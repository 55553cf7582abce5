"""`pcm specs`: the catalogue of node sizes that platforms offer."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import audit_output, options, worker_warnings
from pcm.cli.commands import imported_jobs
from pcm.cli.errors import Status
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.catalogue.specs import Queue, Spec
    from pcm.domain.platforms.state import SyncReport

commands = typer.Typer(help="List, price and offer the node sizes that platforms have.")

_Id = Annotated[int, typer.Argument(metavar="ID", help="A spec's id.")]
_Reason = Annotated[str | None, typer.Option(metavar="TEXT", help="Why, for the audit trail.")]
_Centre = Annotated[
    str | None, typer.Option(metavar="NAME", help="The platform's computing centre.")
]
_Queue = Annotated[str | None, typer.Option(metavar="NAME", help="The platform's queue or pool.")]
_Accelerator = Annotated[
    str | None, typer.Option(metavar="TYPE", help="The type of accelerator, such as GPU.")
]
_Card = Annotated[str | None, typer.Option(metavar="NAME", help="The model of card, such as A100.")]
_Cards = Annotated[int | None, typer.Option(metavar="N", help="Cards in a node.")]
_Cpu = Annotated[str | None, typer.Option(metavar="N", help="Cores in a node.")]
_Memory = Annotated[
    str | None, typer.Option(metavar="SIZE", help="Memory in a node, such as 64Gi.")
]
_CardMemory = Annotated[str | None, typer.Option(metavar="SIZE", help="Memory on each card.")]
_SharedMemory = Annotated[str | None, typer.Option(metavar="SIZE", help="Shared memory in a node.")]
_Internet = Annotated[bool | None, typer.Option(help="Whether jobs can reach the internet.")]

_COLUMNS: Sequence[Column["Spec"]] = (
    Column("id", lambda spec: spec.id),
    Column("platform", lambda spec: spec.platform),
    Column("size", lambda spec: spec.describe(), wrap=True),
    Column("kinds", lambda spec: ",".join(sorted(spec.kinds)), wrap=True),
    Column("price", lambda spec: spec.unit_price),
    Column("status", lambda spec: spec.status),
    Column("available", lambda spec: spec.available),
    Column("where", lambda spec: "/".join(filter(None, (spec.centre, spec.queue))), wrap=True),
    Column("source id", lambda spec: spec.source_id, wrap=True),
)
_QUEUES: Sequence[Column["Queue"]] = (
    Column("platform", lambda queue: queue.platform),
    Column("centre", lambda queue: queue.centre, wrap=True),
    Column("queue", lambda queue: queue.queue, wrap=True),
    Column("accelerator", lambda queue: queue.accelerator),
    Column("card", lambda queue: queue.card),
    Column("specs", lambda queue: queue.specs),
    Column("available", lambda queue: queue.available),
    Column("on shelf", lambda queue: queue.on_shelf),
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


@options.list_command(commands)
def list_specs(
    ctx: typer.Context,
    user: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Show only the specs that this user may use now."),
    ] = None,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="A kind of job, such as train.")
    ] = None,
    platform: options.OnPlatform = None,
    status: Annotated[
        str | None,
        typer.Option("--status", metavar="STATUS", help="unverified, on_shelf or off_shelf."),
    ] = None,
    spec_id: Annotated[int | None, typer.Option("--id", metavar="ID", help="A spec's id.")] = None,
    source_id: Annotated[
        str | None, typer.Option(metavar="ID", help="The platform's own id for the spec.")
    ] = None,
    centre: _Centre = None,
    queue: _Queue = None,
    accelerator: _Accelerator = None,
    card: _Card = None,
    cards: _Cards = None,
    cpu: _Cpu = None,
    memory: _Memory = None,
    card_memory: _CardMemory = None,
    shared_memory: _SharedMemory = None,
    internet: _Internet = None,
) -> None:
    """List specs. A spec is one size of node on one platform.

    The options are filters, and sizes must match exactly. By default every spec is listed.
    """
    pcm = Invocation.of(ctx)
    specs = pcm.client.specs(
        user=user,
        kind=kind,
        platform=platform,
        status=status,
        id=spec_id,
        source_id=source_id,
        centre=centre,
        queue=queue,
        accelerator=accelerator,
        card=card,
        cards=cards,
        cpu=cpu,
        memory=memory,
        card_memory=card_memory,
        shared_memory=shared_memory,
        internet=internet,
    )
    pcm.output.table(specs, _COLUMNS, empty="no specs")


@commands.command()
def queues(ctx: typer.Context, platform: options.OnPlatform = None) -> None:
    """List the platforms' queues, with their numbers of specs."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.queues(platform), _QUEUES, empty="no queues")


@commands.command()
def sync(
    ctx: typer.Context,
    platform: Annotated[
        str | None, typer.Argument(metavar="PLATFORM", help="A platform's name. Default: all.")
    ] = None,
    timeout: options.Timeout = "60s",
) -> Status:
    """Fetch platforms' specs now, and wait for the result."""
    pcm, seconds = Invocation.of(ctx), options.timeout_seconds(timeout)
    if platform is None:
        worker_warnings.warn_if_unserved(pcm)
    elif any(each.name == platform for each in pcm.client.platforms()):
        worker_warnings.warn_if_unserved(pcm, [platform])
    with pcm.output.progress("syncing"):
        reports = pcm.client.sync_specs(platform, timeout=seconds)
    pcm.output.table(reports, _REPORT, empty="no platforms")
    return Status.FAILED if any(report.error for report in reports) else Status.DONE


@commands.command()
def add(
    ctx: typer.Context,
    platform: Annotated[str, typer.Argument(metavar="PLATFORM", help="A platform's name.")],
    source_id: Annotated[
        str, typer.Argument(metavar="SOURCE_ID", help="The platform's id for the size.")
    ],
    kind: Annotated[
        list[str] | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            help="A kind of job that may use it. Repeatable. Default: all that the platform runs.",
        ),
    ] = None,
    centre: _Centre = None,
    queue: _Queue = None,
    accelerator: _Accelerator = None,
    card: _Card = None,
    cards: _Cards = None,
    cpu: _Cpu = None,
    memory: _Memory = None,
    card_memory: _CardMemory = None,
    shared_memory: _SharedMemory = None,
    internet: _Internet = None,
    max_nodes: Annotated[
        int | None, typer.Option(metavar="N", help="The most nodes that one job may use.")
    ] = None,
    detail: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=VALUE",
            help="An extra value that the platform's adapter needs. Repeatable.",
        ),
    ] = None,
    price: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="The price per node-hour.")
    ] = None,
    reason: _Reason = None,
) -> None:
    """Add a size that the platform accepts but does not list.

    Jobs cannot use the new spec until you run `pcm specs shelve`.
    """
    pcm = Invocation.of(ctx)
    spec = pcm.client.add_spec(
        platform,
        source_id,
        kinds=kind or (),
        centre=centre,
        queue=queue,
        accelerator=accelerator,
        card=card,
        cards=cards,
        cpu=cpu,
        memory=memory,
        card_memory=card_memory,
        shared_memory=shared_memory,
        internet=internet,
        max_nodes=max_nodes,
        detail=options.parse_pairs("--detail", "KEY=VALUE", detail or ()),
        price=price,
        reason=reason,
    )
    pcm.output.row(spec, _COLUMNS)


# With this setting, a price of -1 is refused for being negative and not as an unknown option.
@commands.command(context_settings={"ignore_unknown_options": True})
def price(
    ctx: typer.Context,
    spec_id: _Id,
    amount: Annotated[str, typer.Argument(metavar="AMOUNT", help="The price per node-hour.")],
    reason: _Reason = None,
) -> None:
    """Set a spec's price. Later syncs keep this price."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.price_spec(spec_id, amount, reason=reason), _COLUMNS)


@commands.command()
def shelve(
    ctx: typer.Context,
    spec_id: _Id,
    price: Annotated[
        str | None,
        typer.Option(metavar="AMOUNT", help="The price per node-hour. Default: the current price."),
    ] = None,
    reason: _Reason = None,
) -> None:
    """Put a spec on the shelf, so that jobs can use it."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.shelve(spec_id, price=price, reason=reason), _COLUMNS)


@commands.command()
def unshelve(ctx: typer.Context, spec_id: _Id, reason: _Reason = None) -> None:
    """Take a spec off the shelf, so that no new job uses it.

    Jobs that have already been placed on it carry on.
    """
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.unshelve(spec_id, reason=reason), _COLUMNS)


@commands.command()
def history(
    ctx: typer.Context,
    spec_id: Annotated[
        int | None, typer.Argument(metavar="ID", help="A spec's id. Default: all.")
    ] = None,
    limit: options.Limit = 100,
) -> None:
    """Show who changed specs and how, the oldest change first."""
    pcm = Invocation.of(ctx)
    audit_output.show(pcm.output, pcm.client.spec_history(spec_id, limit=limit or None), limit)


commands.command()(imported_jobs.backfill)
