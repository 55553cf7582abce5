"""Arguments and options that several commands take."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.output import Output
from pcm.domain.errors import InvalidInput
from pcm.domain.names import SWEEP_PREFIX
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.quantities import parse_duration

if TYPE_CHECKING:
    from pcm.domain.jobs.document import JobSpec

_Listing = Callable[[typer.Context], None]

JobFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A job document, or - for standard input.")
]
JobId = Annotated[str, typer.Argument(metavar="ID", help="A job's id.")]
JobOrSweep = Annotated[str, typer.Argument(metavar="ID", help="A job's or a sweep's id.")]
JobIds = Annotated[list[str], typer.Argument(metavar="ID...", help="Jobs' or sweeps' ids.")]
Limit = Annotated[int, typer.Option(metavar="N", min=0, help="Only the newest N; 0 for all.")]
OnPlatform = Annotated[str | None, typer.Option(metavar="NAME", help="Only on this platform.")]
Timeout = Annotated[
    str | None, typer.Option(metavar="DURATION", help="Give up after this long, such as 90s.")
]


def document(file: str) -> "JobSpec":
    """The job in a `JobFile`. It belongs to whoever is logged in, unless it names a user."""
    from pcm.client.connection import login_name
    from pcm.files import read_job

    return read_job(file).with_defaults(user=login_name())


def is_sweep(given_id: str) -> bool:
    return given_id.strip().lower().startswith(SWEEP_PREFIX)


def pairs(option: str, form: str, entries: Iterable[str]) -> dict[str, str]:
    """The values of a repeatable option whose `form` is like KEY=VALUE."""
    found: dict[str, str] = {}
    for entry in entries:
        key, _, value = entry.partition("=")
        if not (key and value):
            raise InvalidInput(f"{option}: expected {form}, not {quoted(entry)}")
        if found.setdefault(key, value) != value:
            raise InvalidInput(f"{option}: {quoted(key)} is given two values")
    return found


def seconds(timeout: str | None) -> float | None:
    try:
        return None if timeout is None else parse_duration(timeout).total_seconds()
    except ValueError as error:
        raise InvalidInput(f"--timeout: {error}") from None


def listing(group: typer.Typer) -> Callable[[_Listing], _Listing]:
    """Make a function the group's `list` command, and what the group does when given none."""

    def register(command: _Listing) -> _Listing:
        @group.callback(invoke_without_command=True)
        def bare(ctx: typer.Context) -> None:
            if not ctx.invoked_subcommand:
                command(ctx)

        return group.command("list")(command)

    return register


def note_limit(output: Output, found: int, limit: int) -> None:
    if limit and found == limit:
        output.note(f"these are the newest {limit}; --limit 0 lists all")
