"""`pcm top`: a live view of platforms, waiting jobs, quotas and recent failures."""

import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.formatting import format_value
from pcm.cli.invocation import Invocation
from pcm.domain.errors import InvalidInput
from pcm.domain.quantities import parse_duration

if TYPE_CHECKING:
    from pcm.domain.monitoring.snapshot import Snapshot

commands = typer.Typer()

_MIN_INTERVAL_SECONDS = 0.1
_MAX_INTERVAL_SECONDS = 3600


@commands.command()
def top(
    ctx: typer.Context,
    interval: Annotated[
        str, typer.Option(metavar="DURATION", help="How long to wait between updates.")
    ] = "2s",
) -> None:
    """Watch platforms, waiting jobs, quotas and failures.

    Press q to quit. In a pipe or with --json, the command prints one snapshot and exits.
    """
    pcm, seconds = Invocation.of(ctx), _parse_interval(interval)
    snapshot = pcm.client.snapshot()
    if screen := pcm.output.screen:
        from pcm.cli import top_screen

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            top_screen.watch(snapshot, pcm.client.snapshot, screen, seconds)
    elif pcm.output.json:
        pcm.output.result(snapshot.to_json())
    else:
        pcm.output.log(
            "".join("\t".join(map(format_value, line)) + "\n" for line in _pipe_lines(snapshot))
        )


def _parse_interval(interval: str) -> float:
    with suppress(ValueError):
        seconds = parse_duration(interval).total_seconds()
        if _MIN_INTERVAL_SECONDS <= seconds <= _MAX_INTERVAL_SECONDS:
            return seconds
    raise InvalidInput("--interval: expected a duration from 100ms to 1h, such as 5s")


def _pipe_lines(snapshot: "Snapshot") -> Iterator[tuple[object, ...]]:
    yield "tick", snapshot.ticked_at
    for state, count in snapshot.jobs.items():
        yield "jobs", state, count
    for each in snapshot.platforms:
        platform, age = each.platform, each.status_age
        seconds = None if age is None else round(age.total_seconds())
        fields = (platform.name, platform.health, platform.served, *each.attempts.values(), seconds)
        yield "platform", *fields, len(platform.strays), platform.reason and platform.reason.message
    for wait in snapshot.waits:
        reason = wait.reason
        yield "waiting", wait.jobs, reason and reason.code, reason and reason.message
    for use in snapshot.quotas:
        limit = use.limit
        only = limit.quota.narrowing.describe()
        yield "quota", limit.scope, limit.subject, only, limit.measure, use.used, limit.amount
    for spend in snapshot.spend:
        yield "spend", spend.platform, spend.org, spend.amount
    for job in snapshot.failures:
        yield "failure", job.id, job.ended_at, job.name, job.user, job.reason and job.reason.message
