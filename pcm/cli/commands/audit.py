"""`pcm audit`: who changed what."""

from typing import Annotated

import typer

from pcm.cli import audit_output, options
from pcm.cli.invocation import Invocation

commands = typer.Typer()

_TOPICS = (
    "One of spec, org, user, token, scene, quota, platform, data, job, webhook, import, restore"
    " or installation. Default: all."
)


@commands.command("audit")
def list_entries(
    ctx: typer.Context,
    topic: Annotated[str | None, typer.Argument(metavar="TOPIC", help=_TOPICS)] = None,
    subject: Annotated[
        str | None,
        typer.Argument(metavar="SUBJECT", help="A name or id within the topic. Default: all."),
    ] = None,
    limit: options.Limit = 100,
) -> None:
    """Show who changed what, the oldest change first."""
    pcm = Invocation.of(ctx)
    entries = pcm.client.audit(topic, subject, limit=limit or None)
    audit_output.show(pcm.output, entries, limit, with_topic=True)
