"""`pcm webhooks`: the receivers of events, and what has been sent to them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation
from pcm.cli.references import resolves
from pcm.domain.errors import InvalidInput

if TYPE_CHECKING:
    from pcm.domain.webhooks import Delivery, Webhook

commands = typer.Typer(help="List webhooks and their deliveries, and resend deliveries.")

_WEBHOOKS: Sequence[Column["Webhook"]] = (
    Column("name", lambda webhook: webhook.name),
    Column("pending", lambda webhook: webhook.pending),
    Column("failed", lambda webhook: webhook.failed),
    Column("oldest pending", lambda webhook: webhook.oldest_pending_at),
    Column("problem", lambda webhook: webhook.problem, wrap=True),
)
_DELIVERIES: Sequence[Column["Delivery"]] = (
    Column("id", lambda delivery: delivery.id),
    Column("webhook", lambda delivery: delivery.webhook),
    Column("job", lambda delivery: delivery.job_id),
    Column("event", lambda delivery: delivery.payload["type"]),
    Column("state", lambda delivery: delivery.state),
    Column("tries", lambda delivery: delivery.tries),
    Column("next try", lambda delivery: delivery.due_at),
    Column("problem", lambda delivery: delivery.problem, wrap=True),
)
_OfWebhook = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only the deliveries to this webhook.")
]


@options.list_command(commands)
def list_webhooks(ctx: typer.Context) -> None:
    """List webhooks, with their backlogs."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.webhooks(), _WEBHOOKS, empty="no webhooks")


@commands.command()
@resolves("job", "job")
def deliveries(
    ctx: typer.Context,
    webhook: _OfWebhook = None,
    job: Annotated[
        str | None, typer.Option(metavar="ID", help="Only the deliveries about this job.")
    ] = None,
    state: Annotated[
        str | None, typer.Option("--state", metavar="STATE", help="pending, delivered or failed.")
    ] = None,
    limit: options.Limit = 100,
) -> None:
    """List deliveries, the oldest first."""
    pcm = Invocation.of(ctx)
    found = pcm.client.deliveries(webhook=webhook, job_id=job, state=state, limit=limit or None)
    pcm.output.table(found, _DELIVERIES, empty="no deliveries")
    options.note_limit(pcm.output, len(found), limit)


@commands.command()
def resend(
    ctx: typer.Context,
    ids: Annotated[
        list[int] | None, typer.Argument(metavar="ID", help="The ids of deliveries.")
    ] = None,
    failed: Annotated[
        bool, typer.Option("--failed", help="Resend every delivery that has failed.")
    ] = False,
    webhook: _OfWebhook = None,
) -> None:
    """Send deliveries again."""
    pcm = Invocation.of(ctx)
    if bool(ids) == failed or (webhook and not failed):
        raise InvalidInput(
            "give either the ids of deliveries, or --failed with an optional --webhook"
        )
    if not ids:
        ids = [x.id for x in pcm.client.deliveries(webhook=webhook, state="failed", limit=None)]
    pcm.output.table(pcm.client.resend_deliveries(ids), _DELIVERIES, empty="no delivery has failed")


@commands.command()
def forget(
    ctx: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A webhook's name.")],
) -> None:
    """Delete a webhook that is no longer configured.

    Its deliveries are deleted too.
    """
    pcm = Invocation.of(ctx)
    pcm.client.forget_webhook(name)
    pcm.output.result({"forgotten": name}, f"forgot the webhook {name}")
