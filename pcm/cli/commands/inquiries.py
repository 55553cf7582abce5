"""The commands under `pcm platforms` that have a worker ask the platform."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.cells import Column, cell
from pcm.cli.invocation import Invocation
from pcm.domain.quantities import describe_bytes

if TYPE_CHECKING:
    from pcm.domain.catalogue.specs import Spec
    from pcm.domain.platforms.inquiries import Asset, Load
    from pcm.domain.platforms.overview import Overview

commands = typer.Typer()

_Name = Annotated[str, typer.Argument(metavar="NAME", help="A platform's name.")]
_UNKNOWN = "unknown"

_ASSETS: Sequence[Column["Asset"]] = (
    Column("reference", lambda asset: asset.reference, wrap=True),
    Column("name", lambda asset: asset.name, wrap=True),
)
_RESOURCES: Sequence[Column["Spec"]] = (
    Column("type", lambda spec: _known(spec.accelerator)),
    Column("card", lambda spec: _known(spec.card) if spec.cards else None),
    Column("cards", lambda spec: spec.cards),
    Column("card memory", lambda spec: _bytes(spec.card_memory_bytes) if spec.cards else None),
    Column("cpu", lambda spec: _known(spec.cpu)),
    Column("memory", lambda spec: _bytes(spec.memory_bytes)),
    Column("price", lambda spec: _known(spec.unit_price)),
    Column("kinds", lambda spec: ", ".join(sorted(spec.kinds)), wrap=True),
)
_LOAD: Sequence[Column["Load"]] = (
    Column("where", lambda load: "/".join(filter(None, (load.centre, load.queue))), wrap=True),
    Column("resource", lambda load: _known(load.resource)),
    Column("capacity", lambda load: _known(load.capacity)),
    Column("used", lambda load: _known(load.used)),
    Column("running", lambda load: _known(load.running)),
    Column("waiting", lambda load: _known(load.waiting)),
)


@commands.command()
def show(ctx: typer.Context, name: _Name, timeout: options.Timeout = "10s") -> None:
    """Show a platform's abilities, health, balance, resources and load.

    The resources are the largest size of each card. If the platform does not answer, what is
    stored is shown.
    """
    pcm, seconds = Invocation.of(ctx), options.seconds(timeout)
    with pcm.output.progress(f"asking {name}"):
        overview = pcm.client.overview(name, timeout=seconds)
    pcm.output.details(overview, list(_fields(overview)))
    pcm.output.section("resource", overview.resources, _RESOURCES)
    pcm.output.section("load", overview.load or (), _LOAD)
    if overview.problem:
        pcm.output.note(f"showing what is stored: {overview.problem}")


@commands.command()
def images(ctx: typer.Context, name: _Name, timeout: options.Timeout = "60s") -> None:
    """List a platform's images, each with what a job's `image` would say."""
    _list(ctx, Invocation.of(ctx).client.images, name, timeout)


@commands.command()
def datasets(ctx: typer.Context, name: _Name, timeout: options.Timeout = "60s") -> None:
    """List a platform's datasets, each with what a job's `dataset` would say."""
    _list(ctx, Invocation.of(ctx).client.datasets, name, timeout)


@commands.command()
def algorithms(ctx: typer.Context, name: _Name, timeout: options.Timeout = "60s") -> None:
    """List a platform's algorithms, each with what a job's `code` would say."""
    _list(ctx, Invocation.of(ctx).client.algorithms, name, timeout)


def _list(
    ctx: typer.Context, ask: Callable[..., list["Asset"]], name: str, timeout: str | None
) -> None:
    output = Invocation.of(ctx).output
    with output.progress(f"asking {name}"):
        assets = ask(name, timeout=options.seconds(timeout))
    output.table(assets, _ASSETS, empty=f"{name} has no {ctx.info_name}")


def _fields(overview: "Overview") -> Iterator[tuple[str, object]]:
    platform, abilities = overview.platform, overview.platform.abilities
    yield "name", platform.name
    yield "type", platform.type
    yield "health", platform.health
    yield "worker", platform.served
    yield "reason", platform.reason and platform.reason.message
    yield "balance", _known(platform.balance)
    yield "running", overview.running
    yield "active", f"{platform.active}/{platform.max_active or ''}".rstrip("/")
    yield "synced", platform.synced_at or "never"
    if abilities is None:
        yield "abilities", _UNKNOWN
        return
    kinds_by_fields: dict[str, list[str]] = {}
    for kind, able in abilities.kinds.items():
        kinds_by_fields.setdefault(", ".join(sorted(able.carries)), []).append(kind)
    for fields, kinds in kinds_by_fields.items():
        yield "runs", f"{', '.join(kinds)}: {fields}"
    yield "reports", ", ".join(sorted(abilities.extras)).replace("_", " ")


def _known(value: object) -> str:
    if value is None:
        return _UNKNOWN
    return f"{value:.12g}" if isinstance(value, float) else cell(value)


def _bytes(size: int | None) -> str:
    return _UNKNOWN if size is None else describe_bytes(size)
