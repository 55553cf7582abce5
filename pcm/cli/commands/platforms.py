"""`pcm platforms`: shows each platform's health, and closes a platform to new jobs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.commands import inquiries
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation
from pcm.domain import cards

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Platform

commands = typer.Typer(help="Inspect platforms, and close or open them to new jobs.")
commands.add_typer(inquiries.commands)

_Name = Annotated[str, typer.Argument(metavar="NAME", help="A platform's name.")]
_Reason = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Why. It is shown on the jobs that have to wait.")
]
_Duration = Annotated[
    str | None,
    typer.Option(
        "--for", metavar="DURATION", help="Reopen the platform after this long, such as 2h."
    ),
]

_COLUMNS: Sequence[Column["Platform"]] = (
    Column("name", lambda each: each.name),
    Column("type", lambda each: each.type),
    Column("health", lambda each: each.health),
    Column("worker", lambda each: each.served),
    Column("active", lambda each: f"{each.active}/{each.max_active or ''}".rstrip("/")),
    Column("balance", lambda each: each.balance),
    Column("last work", lambda each: each.worked_at),
    Column("strays", lambda each: len(each.strays)),
    Column("problem", lambda each: _problem(each), wrap=True),
    Column("cards", lambda each: _cards(each)),
)


@options.list_command(commands)
def list_platforms(ctx: typer.Context) -> None:
    """List the platforms, with their health and workers."""
    pcm = Invocation.of(ctx)
    platforms = pcm.client.platforms()
    pcm.output.table(platforms, _COLUMNS, empty="no platforms")
    for stray in (stray for platform in platforms for stray in platform.strays):
        remote = f"{stray.remote_name} (id {stray.remote_id})"
        origin = f"job {stray.job_id}" if stray.job_id else "no known job, and is left running"
        pcm.output.note(
            f"{stray.platform} has a stray remote job, {remote}: it belongs to {origin}"
        )


@commands.command()
def cordon(
    ctx: typer.Context, name: _Name, reason: _Reason = None, duration: _Duration = None
) -> None:
    """Stop placing new jobs on a platform.

    The jobs that are already there carry on.
    """
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.cordon(name, reason=reason, duration=duration), _COLUMNS)


@commands.command()
def drain(
    ctx: typer.Context, name: _Name, reason: _Reason = None, duration: _Duration = None
) -> None:
    """Cordon a platform, and take back the jobs that wait there.

    Those jobs are placed again. Jobs that are already running are left to finish.
    """
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.cordon(name, reason=reason, duration=duration, drain=True), _COLUMNS)


@commands.command()
def uncordon(
    ctx: typer.Context,
    name: _Name,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why, for the audit trail.")
    ] = None,
) -> None:
    """Reopen a platform that was cordoned or drained."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.uncordon(name, reason=reason), _COLUMNS)


def _cards(platform: "Platform") -> str:
    """Return text such as `12`, `12/64` or `A100 12/64, V100 0/8`."""
    parts = []
    for card, used, limit in cards.against_limits(platform.cards, platform.max_cards):
        count = str(used) if limit is None else f"{used}/{limit}"
        parts.append(f"{card} {count}" if card else count)
    return ", ".join(parts)


def _problem(platform: "Platform") -> str | None:
    if platform.reason:
        return platform.reason.message
    error = platform.last_sync and platform.last_sync.error
    return f"the last sync failed: {error}" if error else None
