"""Declares and parses the arguments and options that several commands share."""

from collections.abc import Callable, Iterable
from typing import Annotated, Literal

import typer

from pcm.cli.output import Output
from pcm.domain.errors import InvalidInput
from pcm.domain.names import Noun, noun_of
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.quantities import parse_duration

_ListCommand = Callable[[typer.Context], None]

LogLevel = Literal["debug", "info", "warning", "error"]
JobFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A job or a pipeline, or - for standard input.")
]
JobId = Annotated[str, typer.Argument(metavar="ID", help="A job's id, its start, or a name.")]
JobOrSweep = Annotated[
    str,
    typer.Argument(metavar="ID", help="The id of a job, sweep or pipeline, its start, or a name."),
]
JobIds = Annotated[
    list[str],
    typer.Argument(
        metavar="ID", help="The ids of jobs, sweeps or pipelines, their starts, or names."
    ),
]
Limit = Annotated[
    int, typer.Option(metavar="N", min=0, help="Show only the newest N, or all with 0.")
]
OfUser = Annotated[
    str | None, typer.Option("--user", metavar="USER", help="Whose they are. Default: yours.")
]
OnlyUser = Annotated[
    str | None, typer.Option("--user", metavar="USER", help="Show only this user's.")
]
OnPlatform = Annotated[
    str | None, typer.Option(metavar="NAME", help="Show only those on this platform.")
]
Timeout = Annotated[
    str | None, typer.Option(metavar="DURATION", help="Stop waiting after this long, such as 90s.")
]


def noun(given_id: str) -> Noun:
    """Return whether an id, as it was typed, is a job's, a sweep's or a pipeline's."""
    return noun_of(given_id.strip().lower())


def parse_pairs(option: str, form: str, entries: Iterable[str]) -> dict[str, str]:
    """Parse a repeatable option's KEY=VALUE entries. `option` and `form` are for error messages."""
    found: dict[str, str] = {}
    for entry in entries:
        key, _, value = entry.partition("=")
        if not (key and value):
            raise InvalidInput(f"{option}: expected {form}, not {quoted(entry)}")
        if found.setdefault(key, value) != value:
            raise InvalidInput(f"{option}: {quoted(key)} is given two values")
    return found


def timeout_seconds(timeout: str | None) -> float | None:
    try:
        return None if timeout is None else parse_duration(timeout).total_seconds()
    except ValueError as error:
        raise InvalidInput(f"--timeout: {error}") from None


def list_command(group: typer.Typer) -> Callable[[_ListCommand], _ListCommand]:
    """Register a function as the group's `list` command, which also runs if none is named."""

    def register(command: _ListCommand) -> _ListCommand:
        @group.callback(invoke_without_command=True)
        def list_by_default(ctx: typer.Context) -> None:
            if not ctx.invoked_subcommand:
                command(ctx)

        return group.command("list")(command)

    return register


def note_limit(output: Output, found: int, limit: int) -> None:
    """Tell the user if --limit may have cut the list short."""
    if limit and found == limit:
        output.note(f"showing only the newest {limit}; use --limit 0 to list all")
