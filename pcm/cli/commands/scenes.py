"""`pcm scenes`: who is offered which specs, for which kind of job."""

from collections.abc import Sequence, Set
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import audit_output, options
from pcm.cli.formatting import Column
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.catalogue.access import Scene

commands = typer.Typer(
    help="Choose who may use which specs, for which kind of job.\n\n"
    "A scene offers some specs, for one kind of job, to some organisations or to everyone."
)

_Name = Annotated[str, typer.Argument(metavar="SCENE", help="A scene's name.")]
_Specs = Annotated[
    list[int] | None, typer.Option(metavar="ID", help="A spec to offer. Repeatable.")
]
_Orgs = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Offer the specs only to this organisation. Repeatable."),
]

_COLUMNS: Sequence[Column["Scene"]] = (
    Column("name", lambda scene: scene.name),
    Column("kind", lambda scene: scene.kind),
    Column("specs", lambda scene: ",".join(map(str, sorted(scene.specs))), wrap=True),
    Column("public", lambda scene: scene.public),
    Column("orgs", lambda scene: ",".join(sorted(scene.orgs)), wrap=True),
)


@options.list_command(commands)
def list_scenes(ctx: typer.Context) -> None:
    """List the scenes. A spec that is in no scene is public."""
    pcm = Invocation.of(ctx)
    pcm.output.table(pcm.client.scenes(), _COLUMNS, empty="no scenes")


@commands.command()
def add(
    ctx: typer.Context,
    name: _Name,
    spec: _Specs = None,
    org: _Orgs = None,
    kind: Annotated[
        str, typer.Option("--kind", metavar="KIND", help="The kind of job to offer them for.")
    ] = "train",
) -> None:
    """Add a scene, which offers specs for one kind of job.

    Without --org, the scene is open to everyone. Once a spec is in a scene, it is offered only
    through scenes.
    """
    pcm = Invocation.of(ctx)
    scene = pcm.client.add_scene(name, kind=kind, specs=spec or (), orgs=org or ())
    pcm.output.row(scene, _COLUMNS)


@commands.command()
def edit(
    ctx: typer.Context,
    name: _Name,
    spec: _Specs = None,
    org: _Orgs = None,
    public: Annotated[bool, typer.Option("--public", help="Offer the specs to everyone.")] = False,
) -> None:
    """Replace a scene's specs, its organisations, or both."""
    if public and org:
        ctx.fail("--public contradicts --org.")
    if not (spec or org or public):
        ctx.fail("Give --spec, --org or --public.")
    pcm = Invocation.of(ctx)
    before = _specs_in_scenes(pcm)
    scene = pcm.client.edit_scene(name, specs=spec or None, orgs=() if public else org or None)
    pcm.output.row(scene, _COLUMNS)
    _note_newly_public(pcm, before)


@commands.command()
def remove(ctx: typer.Context, name: _Name) -> None:
    """Remove a scene. Its specs become public, unless they are in another scene."""
    pcm = Invocation.of(ctx)
    scene = pcm.client.remove_scene(name)
    pcm.output.row(scene, _COLUMNS)
    _note_newly_public(pcm, scene.specs)


@commands.command()
def history(
    ctx: typer.Context,
    name: Annotated[
        str | None, typer.Argument(metavar="SCENE", help="A scene. Default: all.")
    ] = None,
    limit: options.Limit = 100,
) -> None:
    """Show who changed scenes, the oldest change first."""
    pcm = Invocation.of(ctx)
    audit_output.show(pcm.output, pcm.client.audit("scene", name, limit=limit or None), limit)


def _specs_in_scenes(pcm: Invocation) -> set[int]:
    return {spec_id for scene in pcm.client.scenes() for spec_id in scene.specs}


def _note_newly_public(pcm: Invocation, before: Set[int]) -> None:
    if public := sorted(before - _specs_in_scenes(pcm)):
        pcm.output.note(
            f"no longer in any scene, and so now public: spec {', '.join(map(str, public))}"
        )
