"""The `pcm platforms` commands that make an inquiry: a worker puts a question to the platform."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.formatting import Column, format_value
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
    Column("type", lambda spec: _or_unknown(spec.accelerator)),
    Column("card", lambda spec: _or_unknown(spec.card) if spec.cards else None),
    Column("cards", lambda spec: spec.cards),
    Column(
        "card memory", lambda spec: _format_bytes(spec.card_memory_bytes) if spec.cards else None
    ),
    Column("cpu", lambda spec: _or_unknown(spec.cpu)),
    Column("memory", lambda spec: _format_bytes(spec.memory_bytes)),
    Column("price", lambda spec: _or_unknown(spec.unit_price)),
    Column("kinds", lambda spec: ", ".join(sorted(spec.kinds)), wrap=True),
)
_LOAD: Sequence[Column["Load"]] = (
    Column("where", lambda load: "/".join(filter(None, (load.centre, load.queue))), wrap=True),
    Column("resource", lambda load: _or_unknown(load.resource)),
    Column("capacity", lambda load: _or_unknown(load.capacity)),
    Column("used", lambda load: _or_unknown(load.used)),
    Column("running", lambda load: _or_unknown(load.running)),
    Column("waiting", lambda load: _or_unknown(load.waiting)),
)


@commands.command()
def show(ctx: typer.Context, name: _Name, timeout: options.Timeout = "10s") -> None:
    """Show a platform's abilities, health, balance, sizes and load.

    For each type of card, the largest size of node is listed. If the platform does not answer, the
    command shows what PCM last stored about it.
    """
    pcm, seconds = Invocation.of(ctx), options.timeout_seconds(timeout)
    with pcm.output.progress(f"asking {name}"):
        overview = pcm.client.overview(name, timeout=seconds)
    pcm.output.details(overview, list(_fields(overview)))
    pcm.output.section("resource", overview.resources, _RESOURCES)
    pcm.output.section("load", overview.load or (), _LOAD)
    if overview.problem:
        pcm.output.note(f"showing stored data only: {overview.problem}")


@commands.command()
def images(ctx: typer.Context, name: _Name, timeout: options.Timeout = "60s") -> None:
    """List a platform's images.

    To use one, put its reference in a job's `image` field.
    """
    _list_assets(ctx, Invocation.of(ctx).client.images, name, timeout)


@commands.command()
def datasets(ctx: typer.Context, name: _Name, timeout: options.Timeout = "60s") -> None:
    """List a platform's datasets.

    To use one, put its reference in a job's `dataset` field.
    """
    _list_assets(ctx, Invocation.of(ctx).client.datasets, name, timeout)


@commands.command()
def algorithms(ctx: typer.Context, name: _Name, timeout: options.Timeout = "60s") -> None:
    """List a platform's algorithms.

    To use one, put its reference in a job's `code` field.
    """
    _list_assets(ctx, Invocation.of(ctx).client.algorithms, name, timeout)


def _list_assets(
    ctx: typer.Context, fetch: Callable[..., list["Asset"]], name: str, timeout: str | None
) -> None:
    output = Invocation.of(ctx).output
    with output.progress(f"asking {name}"):
        assets = fetch(name, timeout=options.timeout_seconds(timeout))
    output.table(assets, _ASSETS, empty=f"{name} has no {ctx.info_name}")


def _fields(overview: "Overview") -> Iterator[tuple[str, object]]:
    platform, abilities = overview.platform, overview.platform.abilities
    yield "name", platform.name
    yield "type", platform.type
    yield "health", platform.health
    yield "worker", platform.served
    yield "reason", platform.reason and platform.reason.message
    yield "balance", _or_unknown(platform.balance)
    yield "running", overview.running
    yield "active", f"{platform.active}/{platform.max_active or ''}".rstrip("/")
    yield "synced", platform.synced_at or "never"
    if abilities is None:
        yield "abilities", _UNKNOWN
        return
    kinds_by_fields: dict[str, list[str]] = {}
    for kind, ability in abilities.kinds.items():
        kinds_by_fields.setdefault(", ".join(sorted(ability.carries)), []).append(kind)
    for fields, kinds in kinds_by_fields.items():
        yield "runs", f"{', '.join(kinds)}: {fields}"
    yield "reports", ", ".join(sorted(abilities.extras)).replace("_", " ")


def _or_unknown(value: object) -> str:
    if value is None:
        return _UNKNOWN
    return f"{value:.12g}" if isinstance(value, float) else format_value(value)


def _format_bytes(size: int | None) -> str:
    return _UNKNOWN if size is None else describe_bytes(size)
