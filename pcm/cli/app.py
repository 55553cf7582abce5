"""Builds the tree of commands, gives each `--config` and `--json`, and runs the one named."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from pcm.cli.commands import (
    audit,
    completion,
    data,
    db,
    declaration,
    demo,
    doctor,
    health,
    imported_jobs,
    init,
    job_list,
    jobs,
    ledger,
    login,
    logs_and_events,
    metrics,
    orgs,
    outputs,
    pipelines,
    plan_and_why,
    platforms,
    quota,
    run,
    scenes,
    schedules,
    serve,
    simulate,
    specs,
    stop,
    sweeps,
    tokens,
    top,
    up,
    user_secrets,
    users,
    webhooks,
)
from pcm.cli.errors import Status
from pcm.cli.invocation import Invocation
from pcm.cli.root_group import RootGroup
from pcm.domain.errors import InvalidInput

app = typer.Typer(
    cls=RootGroup,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(run.commands)
app.add_typer(up.commands)
app.add_typer(serve.commands)
app.add_typer(demo.commands)
app.add_typer(init.commands)
app.add_typer(doctor.commands)
app.add_typer(health.commands)
app.add_typer(completion.commands)
app.add_typer(jobs.commands)
app.add_typer(job_list.commands)
app.add_typer(stop.commands)
app.add_typer(logs_and_events.commands)
app.add_typer(outputs.commands)
app.add_typer(plan_and_why.commands)
app.add_typer(sweeps.commands, name="sweep")
app.add_typer(pipelines.commands, name="pipeline")
app.add_typer(schedules.commands, name="schedules")
app.add_typer(data.commands, name="data")
app.add_typer(imported_jobs.commands)
app.add_typer(specs.commands, name="specs")
app.add_typer(orgs.commands, name="orgs")
app.add_typer(users.commands, name="users")
app.add_typer(tokens.commands, name="tokens")
app.add_typer(user_secrets.commands, name="secrets")
app.add_typer(login.commands)
app.add_typer(scenes.commands, name="scenes")
app.add_typer(platforms.commands, name="platforms")
app.add_typer(quota.commands, name="quota")
app.add_typer(declaration.commands)
app.add_typer(ledger.commands)
app.add_typer(webhooks.commands, name="webhooks")
app.add_typer(audit.commands)
app.add_typer(top.commands)
app.add_typer(metrics.commands)
app.add_typer(simulate.commands)
app.add_typer(db.commands, name="db")


def dispatch(arguments: list[str], invocation: Invocation) -> int:
    """Run the command that the arguments name, and return its exit status.

    A command returns a `Status`, or None for 0. A usage error is raised as `InvalidInput`.
    """
    root = typer.main.get_command(app)
    _add_to_subcommands([each for each in root.params if each.name in ("config", "json")], root)
    try:
        with root.make_context("pcm", arguments, obj=invocation) as ctx:
            return int(root.invoke(ctx) or Status.DONE)
    except typer.Exit as early_exit:
        return early_exit.exit_code
    except typer.TyperException as error:
        # Parsing may have failed before it reached --json, and the error must still be JSON.
        invocation.output.json |= "--json" in arguments
        command = getattr(getattr(error, "ctx", None), "command_path", "pcm")
        raise InvalidInput(f"{error.format_message()} (see `{command} --help`)") from None


def _add_to_subcommands(options: list[Any], group: object) -> None:
    for command in group.commands.values() if isinstance(group, TyperGroup) else ():
        command.params.extend(options)
        _add_to_subcommands(options, command)


def _use_config(ctx: typer.Context, path: str | None) -> None:
    if path == "":
        raise InvalidInput("--config: expected a file name")
    if path is not None:
        Invocation.of(ctx).config_path = path


def _use_json(ctx: typer.Context, wanted: bool) -> None:
    Invocation.of(ctx).output.json |= bool(wanted)


@app.callback(invoke_without_command=True)
def _root(
    ctx: typer.Context,
    config: Annotated[
        str | None,
        typer.Option(
            "--config",
            metavar="FILE",
            help="The configuration file. Default: the one that PCM_CONFIG names, or ./pcm.yaml.",
            callback=_use_config,
            expose_value=False,
        ),
    ] = None,
    json: Annotated[
        bool,
        typer.Option(
            "--json",
            help="Print the result as one JSON value.",
            callback=_use_json,
            expose_value=False,
            is_eager=True,
        ),
    ] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Run AI jobs across compute platforms."""
    output = Invocation.of(ctx).output
    if version:
        from importlib import metadata

        number = metadata.version("pcm")
        output.result({"version": number}, f"pcm {number}")
        raise typer.Exit
    if ctx.invoked_subcommand is None:
        if output.json:
            ctx.fail("Missing command.")
        output.log(ctx.get_help() + "\n", to_stderr=True)
        raise typer.Exit(Status.BAD_INPUT)
