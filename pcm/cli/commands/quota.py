"""`pcm quota`: limits on jobs, cards and money."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.formatting import Column, format_value
from pcm.cli.invocation import Invocation
from pcm.domain.billing.quota import Measure, Quota, describe_subject

if TYPE_CHECKING:
    from pcm.domain.billing.accounts import Account

commands = typer.Typer(help="Set and show limits on jobs, cards and spending.")

User = Annotated[
    str | None, typer.Option("--user", metavar="NAME", help="The user that the quota applies to.")
]
Org = Annotated[
    str | None,
    typer.Option("--org", metavar="NAME", help="The organisation that the quota applies to."),
]
Each = Annotated[
    str | None,
    typer.Option(
        metavar="user|org", help="The default quota, which each user or organisation gets."
    ),
]
Kinds = Annotated[
    list[str] | None,
    typer.Option("--kind", metavar="KIND", help="Count only jobs of this kind. Repeatable."),
]
Platforms = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Count only jobs on this platform. Repeatable."),
]
Accelerators = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TYPE", help="Count only jobs on this accelerator, such as GPU. Repeatable."
    ),
]

_QUOTA: Sequence[Column[Quota]] = (
    Column("for", lambda quota: describe_subject(quota.scope, quota.subject), wrap=True),
    Column("only", lambda quota: quota.narrowing.describe(), wrap=True),
    Column("jobs", lambda quota: quota.jobs),
    Column("cards", lambda quota: quota.cards),
    Column("budget", lambda quota: quota.budget),
    Column("stops running", lambda quota: quota.stop_running),
    Column("expires", lambda quota: quota.expires_at),
)
_ACCOUNT: Sequence[Column["Account"]] = (
    Column("for", lambda each: describe_subject(each.scope, each.subject), wrap=True),
    Column("only", lambda each: each.narrowing.describe(), wrap=True),
    Column("jobs", lambda each: _used_of_limit(each, each.jobs, Measure.JOBS)),
    Column("cards", lambda each: _used_of_limit(each, each.cards, Measure.CARDS)),
    Column("spent", lambda each: _used_of_limit(each, each.spent, Measure.BUDGET)),
    Column("reserved", lambda each: each.subject and each.reserved),
    Column("waiting", lambda each: each.subject and each.waiting),
    Column(
        "expires",
        lambda each: min(
            filter(None, (x.quota.expires_at for x in each.limits.values())), default=None
        ),
    ),
)


@commands.command("set")
def set_quota(
    ctx: typer.Context,
    user: User = None,
    org: Org = None,
    each: Each = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most jobs on platforms at once. Each replica counts."),
    ] = None,
    cards: Annotated[
        int | None, typer.Option(metavar="N", help="The most cards in use at once.")
    ] = None,
    budget: Annotated[
        str | None, typer.Option(metavar="AMOUNT", help="The most that may be spent each month.")
    ] = None,
    stop_running: Annotated[
        bool | None,
        typer.Option(
            "--stop-running/--keep-running",
            help="Whether running jobs are stopped when the budget runs out. Unless this has"
            " been set, they keep running.",
        ),
    ] = None,
    kind: Kinds = None,
    platform: Platforms = None,
    accelerator: Accelerators = None,
    expires: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN",
            help="Make the quota temporary, until a time such as 7d or 2027-01-31. After"
            " that, the permanent quota applies again.",
        ),
    ] = None,
) -> None:
    """Set a quota's limits.

    Say whose quota it is with --user, --org or --each. Limits that you leave out do not change.
    """
    pcm = Invocation.of(ctx)
    quota = pcm.client.set_quota(
        user=user,
        org=org,
        each=each,
        kind=kind,
        platform=platform,
        accelerator=accelerator,
        jobs=jobs,
        cards=cards,
        budget=budget,
        stop_running=stop_running,
        expires=expires,
    )
    pcm.output.row(quota, _QUOTA)


@commands.command()
def remove(
    ctx: typer.Context,
    user: User = None,
    org: Org = None,
    each: Each = None,
    kind: Kinds = None,
    platform: Platforms = None,
    accelerator: Accelerators = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="jobs|cards|budget", help="Remove only this limit. Repeatable."),
    ] = None,
    temporary: Annotated[
        bool, typer.Option("--temporary", help="Remove only the temporary quota.")
    ] = False,
) -> None:
    """Remove a quota, and print what was removed.

    Identify the quota with the same options that you gave to `pcm quota set`.
    """
    pcm = Invocation.of(ctx)
    removed = pcm.client.remove_quota(
        user=user,
        org=org,
        each=each,
        kind=kind,
        platform=platform,
        accelerator=accelerator,
        only=only,
        temporary=temporary,
    )
    pcm.output.table(removed, _QUOTA)


@options.list_command(commands)
def list_quotas(ctx: typer.Context) -> None:
    """List the quotas that have been set."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.quotas(), _QUOTA, empty="no quotas")


@commands.command()
def show(
    ctx: typer.Context,
    user: User = None,
    org: Org = None,
    kind: Kinds = None,
    platform: Platforms = None,
    accelerator: Accelerators = None,
) -> None:
    """Show the jobs, cards and money in use, and their limits."""
    pcm = Invocation.of(ctx)
    accounts = pcm.client.accounts(
        user=user, org=org, kind=kind, platform=platform, accelerator=accelerator
    )
    pcm.output.table(accounts, _ACCOUNT, empty="no quotas, and nothing in use")


def _used_of_limit(account: "Account", used: object, measure: Measure) -> str:
    """Return "USED/LIMIT", or only "USED" if there is no limit. A default quota's use is "-"."""
    shown, limit = format_value(account.subject and used), account.limits.get(measure)
    return f"{shown}/{format_value(limit.amount)}" if limit else shown
