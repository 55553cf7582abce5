"""`pcm quota`: limits on jobs, cards and money."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.cells import Column, cell
from pcm.cli.invocation import Invocation
from pcm.domain.billing.quota import Measure, Quota, whose

if TYPE_CHECKING:
    from pcm.domain.billing.accounts import Account

commands = typer.Typer(help="Limits on jobs, cards and money.")

User = Annotated[str | None, typer.Option("--user", metavar="NAME", help="This user.")]
Org = Annotated[str | None, typer.Option("--org", metavar="NAME", help="This organisation.")]
Each = Annotated[
    str | None,
    typer.Option(metavar="user|org", help="The default for every user, or every organisation."),
]
Kinds = Annotated[
    list[str] | None, typer.Option("--kind", metavar="KIND", help="Only such jobs. Repeatable.")
]
Platforms = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only there. Repeatable.")
]
Accelerators = Annotated[
    list[str] | None, typer.Option(metavar="TYPE", help="Only on these, such as GPU. Repeatable.")
]

_QUOTA: Sequence[Column[Quota]] = (
    Column("for", lambda quota: whose(quota.scope, quota.subject), wrap=True),
    Column("only", lambda quota: quota.narrowing.describe(), wrap=True),
    Column("jobs", lambda quota: quota.jobs),
    Column("cards", lambda quota: quota.cards),
    Column("budget", lambda quota: quota.budget),
    Column("stops running", lambda quota: quota.stop_running),
    Column("expires", lambda quota: quota.expires_at),
)
_ACCOUNT: Sequence[Column["Account"]] = (
    Column("for", lambda each: whose(each.scope, each.subject), wrap=True),
    Column("only", lambda each: each.narrowing.describe(), wrap=True),
    Column("jobs", lambda each: _of_limit(each, each.jobs, Measure.JOBS)),
    Column("cards", lambda each: _of_limit(each, each.cards, Measure.CARDS)),
    Column("spent", lambda each: _of_limit(each, each.spent, Measure.BUDGET)),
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
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Active jobs at once.")] = None,
    cards: Annotated[int | None, typer.Option(metavar="N", help="Cards at once.")] = None,
    budget: Annotated[str | None, typer.Option(metavar="AMOUNT", help="For each month.")] = None,
    stop_running: Annotated[
        bool | None,
        typer.Option(
            "--stop-running/--keep-running",
            help="What an exhausted budget does to running jobs. At first it keeps them.",
        ),
    ] = None,
    kind: Kinds = None,
    platform: Platforms = None,
    accelerator: Accelerators = None,
    expires: Annotated[
        str | None,
        typer.Option(metavar="WHEN", help="Such as 7d or 2027-01-31. The lasting quota returns."),
    ] = None,
) -> None:
    """Set some of a quota's figures, and keep the others."""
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
        typer.Option(metavar="jobs|cards|budget", help="Just this figure. Repeatable."),
    ] = None,
    temporary: Annotated[
        bool, typer.Option("--temporary", help="Just the quota that expires.")
    ] = False,
) -> None:
    """Remove a quota, named as it was set, and print it as it was."""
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


@options.listing(commands)
def list_quotas(ctx: typer.Context) -> None:
    """List the quotas as they were set."""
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
    """Show what is in use, and the limits on it."""
    pcm = Invocation.of(ctx)
    accounts = pcm.client.accounts(
        user=user, org=org, kind=kind, platform=platform, accelerator=accelerator
    )
    pcm.output.table(accounts, _ACCOUNT, empty="no quotas, and nothing in use")


def _of_limit(account: "Account", used: object, measure: Measure) -> str:
    shown, limit = cell(account.subject and used), account.limits.get(measure)
    return f"{shown}/{cell(limit.amount)}" if limit else shown
