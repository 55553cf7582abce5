"""`pcm schedules`: jobs that are submitted again and again."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pcm.cli import documents, options
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation
from pcm.cli.worker_warnings import warn_if_unserved

if TYPE_CHECKING:
    from pcm.domain.schedules.records import Schedule

commands = typer.Typer(help="Run a job, a sweep or a pipeline at set times.")

_Name = Annotated[str, typer.Argument(metavar="NAME", help="The schedule's name.")]


def _note(schedule: "Schedule") -> str | None:
    if schedule.last_outcome in (None, "submitted"):
        return schedule.last_message
    return f"{schedule.last_outcome}: {schedule.last_message}"


_COLUMNS: Sequence[Column["Schedule"]] = (
    Column("name", lambda each: each.name),
    Column("user", lambda each: each.user),
    Column("cron", lambda each: each.cron),
    Column("time zone", lambda each: each.timezone),
    Column("overlap", lambda each: each.overlap),
    Column("next", lambda each: each.next_at or "paused"),
    Column("last due", lambda each: each.last_at),
    Column("last run", lambda each: each.last_run),
    Column("state", lambda each: each.last_run_state),
    Column("note", _note, wrap=True),
)


@options.list_command(commands)
def list_schedules(
    ctx: typer.Context,
    user: options.OnlyUser = None,
) -> None:
    """List your schedules or, for an operator, everybody's."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.schedules(user), _COLUMNS, empty="no schedules")


@commands.command()
def add(
    ctx: typer.Context,
    name: _Name,
    file: options.JobFile,
    cron: Annotated[
        str, typer.Option(metavar="EXPRESSION", help='When to run, such as "0 2 * * *".')
    ],
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Such as Asia/Shanghai. Default: the installation's."),
    ] = None,
    overlap: Annotated[
        Literal["skip", "allow", "replace"],
        typer.Option(help="What to do if the last run has not ended."),
    ] = "skip",
    update: Annotated[
        bool, typer.Option("--update", help="Take the place of a schedule of this name.")
    ] = False,
    param: documents.Params = None,
    env: documents.Env = None,
    platform: documents.Platforms = None,
) -> None:
    """Submit the file's job, sweep or pipeline whenever --cron is due."""
    from pcm.files import read_runnable

    pcm = Invocation.of(ctx)
    overrides = documents.overrides(param, env, platform, None)
    document = documents.prepared(pcm, read_runnable(file), overrides)
    schedule = pcm.client.add_schedule(
        name, document, cron=cron, timezone=timezone, overlap=overlap, update=update
    )
    pcm.output.warn(schedule.warnings)
    pcm.output.row(schedule, _COLUMNS)
    warn_if_unserved(pcm, ())


@commands.command()
def pause(ctx: typer.Context, name: _Name, user: options.OfUser = None) -> None:
    """Submit no more runs until it is resumed."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.pause_schedule(name, user=user), _COLUMNS)


@commands.command()
def resume(ctx: typer.Context, name: _Name, user: options.OfUser = None) -> None:
    """End a pause. What was due during it does not run."""
    pcm = Invocation.of(ctx)
    pcm.output.row(pcm.client.resume_schedule(name, user=user), _COLUMNS)


@commands.command()
def remove(ctx: typer.Context, name: _Name, user: options.OfUser = None) -> None:
    """Remove a schedule. Runs that it has submitted go on."""
    pcm = Invocation.of(ctx)
    pcm.client.remove_schedule(name, user=user)
    pcm.output.result({"removed": name}, f"removed {name}")
