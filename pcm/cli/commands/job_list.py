"""`pcm list`: the jobs that match some filters."""

from typing import Annotated

import typer

from pcm.cli import job_filters, options
from pcm.cli.invocation import Invocation
from pcm.cli.job_table import COLUMNS

commands = typer.Typer()


@commands.command("list")
def list_jobs(
    ctx: typer.Context,
    state: job_filters.States = None,
    user: job_filters.User = None,
    org: job_filters.Org = None,
    platform: job_filters.Platform = None,
    kind: job_filters.Kind = None,
    name: job_filters.Name = None,
    key: job_filters.Key = None,
    label: job_filters.Labels = None,
    sweep: job_filters.Sweep = None,
    created_before: job_filters.Before = None,
    created_after: job_filters.After = None,
    limit: options.Limit = 100,
    cursor: Annotated[
        str | None, typer.Option(metavar="ID", help="Start after the job that has this full id.")
    ] = None,
) -> None:
    """List jobs, the newest first."""
    pcm = Invocation.of(ctx)
    if sweep is not None:
        (sweep,) = pcm.client.resolve([sweep], only="sweep")
    # One more job is read, to learn whether the list goes on.
    jobs = pcm.client.list(
        state=state,
        user=user,
        org=org,
        platform=platform,
        kind=kind,
        name=name,
        key=key,
        label=label,
        sweep=sweep,
        created_before=created_before,
        created_after=created_after,
        limit=limit + 1 if limit else None,
        cursor=cursor,
    )
    pcm.output.table(jobs[: limit or None], COLUMNS, empty="no jobs")
    if 0 < limit < len(jobs):
        pcm.output.note(
            f"showing only the {'next' if cursor else 'newest'} {limit}; use --limit 0 to list all,"
            f" or --cursor {jobs[limit - 1].id} to go on"
        )
