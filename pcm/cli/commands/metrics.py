"""`pcm metrics`: prints the Prometheus metrics once, or serves them over HTTP."""

import re
import signal
from contextlib import closing, suppress
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from pcm.cli.invocation import Invocation
from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.field_errors import quoted

commands = typer.Typer()

_DEFAULT_ADDRESS = "127.0.0.1:9464"
_HOST_NAME = r"[\w-]{1,63}(?:\.[\w-]{1,63}){0,9}"
_ADDRESS = re.compile(rf"(?:\[([0-9A-Fa-f:.]{{2,45}})\]|({_HOST_NAME})):([0-9]{{1,5}})", re.ASCII)


class _OptionalAddressCommand(TyperCommand):
    """Lets --serve be given without a value, which Typer has no setting for."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled = [
            f"--serve={_DEFAULT_ADDRESS}"
            if word == "--serve" and following.startswith("-")
            else word
            for word, following in zip(args, [*args[1:], "-"], strict=False)
        ]
        return super().parse_args(ctx, filled)


@commands.command(cls=_OptionalAddressCommand)
def metrics(
    ctx: typer.Context,
    serve: Annotated[
        str | None,
        typer.Option(
            metavar="[ADDRESS:PORT]",
            help=f"Serve them at /metrics, with no login. Default address: {_DEFAULT_ADDRESS}.",
        ),
    ] = None,
) -> None:
    """Print or serve the installation's Prometheus metrics."""
    pcm = Invocation.of(ctx)
    if serve is not None:
        _serve(pcm, *_parse_address(serve))
    elif pcm.output.json:
        pcm.output.result(_parse_samples(pcm.client.metrics()))
    else:
        pcm.output.log(pcm.client.metrics())


def _serve(pcm: Invocation, host: str, port: int) -> None:
    from pcm.cli.exporter import DatabaseCollector, Exporter

    pcm.refuse_if_server_was_meant("metrics --serve")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        closing(DatabaseCollector(pcm.config, pcm.output.note)) as collector,
        Exporter(host, port, collector, pcm.output.note) as exporter,
    ):
        pcm.output.note(f"serving {exporter.url} until Ctrl-C or SIGTERM")
        pcm.output.result({"url": exporter.url})
        exporter.serve_forever()


def _parse_address(given: str) -> tuple[str, int]:
    found = _ADDRESS.fullmatch(given.strip())
    if not found or int(found[3]) > 65535:
        raise InvalidInput(f"--serve: {quoted(given)} is not an address such as {_DEFAULT_ADDRESS}")
    return found[1] or found[2], int(found[3])


def _parse_samples(text: str) -> list[dict[str, object]]:
    from prometheus_client.parser import text_string_to_metric_families

    return [
        {"name": sample.name, "labels": sample.labels, "value": sample.value}
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    ]
