"""`pcm data`: where named datasets, images, code and models have copies."""

from collections.abc import Sequence
from typing import Annotated

import typer

from pcm.cli import options
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation
from pcm.domain.placement.copies import DataCopy

commands = typer.Typer(help="Record which platforms have copies of named data.")

_TYPES = "dataset, image, code or model."
_Type = Annotated[str, typer.Argument(metavar="TYPE", help=_TYPES)]
_Name = Annotated[str, typer.Argument(metavar="NAME", help="The name that jobs refer to as @NAME.")]

_COLUMNS: Sequence[Column[DataCopy]] = (
    Column("type", lambda copy: copy.type),
    Column("name", lambda copy: copy.name, wrap=True),
    Column("platform", lambda copy: copy.platform),
    Column("reference", lambda copy: copy.reference, wrap=True),
)


@commands.command()
def add(
    ctx: typer.Context,
    data_type: _Type,
    name: _Name,
    on: Annotated[
        list[str],
        typer.Option(
            metavar="PLATFORM=REFERENCE",
            help="A platform with a copy, and the copy's id or path there. Repeatable.",
        ),
    ],
) -> None:
    """Record where data has copies, or change their references."""
    pcm = Invocation.of(ctx)
    references = options.parse_pairs("--on", "PLATFORM=REFERENCE", on)
    pcm.output.table(pcm.client.add_data(data_type, name, references), _COLUMNS)


@options.list_command(commands)
def list_data(
    ctx: typer.Context,
    data_type: Annotated[str | None, typer.Argument(metavar="TYPE", help=_TYPES)] = None,
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The data's name. Default: all.")
    ] = None,
) -> None:
    """List the recorded copies."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.data(data_type, name), _COLUMNS, empty="no copies")


@commands.command()
def remove(
    ctx: typer.Context,
    data_type: _Type,
    name: _Name,
    on: Annotated[
        list[str] | None,
        typer.Option(metavar="PLATFORM", help="Forget only the copy on this platform. Repeatable."),
    ] = None,
) -> None:
    """Forget copies. The data itself is not touched."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.remove_data(data_type, name, on or ()), _COLUMNS)
