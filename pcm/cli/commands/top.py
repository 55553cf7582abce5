"""`pcm top`: platforms, the queue, quotas and recent failures, as they change."""

import signal
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli.cells import cell
from pcm.cli.invocation import Invocation
from pcm.domain.errors import InvalidInput
from pcm.domain.quantities import parse_duration

if TYPE_CHECKING:
    from pcm.domain.monitoring.snapshot import Snapshot

commands = typer.Typer()

_INTERVALS = (0.1, 3600)


@commands.command()
def top(
    ctx: typer.Context,
    interval: Annotated[str, typer.Option(metavar="DURATION", help="Between updates.")] = "2s",
) -> None:
    """Watch platforms, the queue, quotas and failures.

    In a pipe or with --json, it prints one snapshot.
    """
    pcm, seconds = Invocation.of(ctx), _seconds(interval)
    snapshot = pcm.client.snapshot()
    if screen := pcm.output.screen:
        from pcm.cli import board

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            board.watch(snapshot, pcm.client.snapshot, screen, seconds)
    elif pcm.output.json:
        pcm.output.result(snapshot.to_json())
    else:
        pcm.output.log("".join("\t".join(map(cell, line)) + "\n" for line in _lines(snapshot)))


def _seconds(interval: str) -> float:
    with suppress(ValueError):
        if _INTERVALS[0] <= (seconds := parse_duration(interval).total_seconds()) <= _INTERVALS[1]:
            return seconds
    raise InvalidInput("--interval: expected a duration from 100ms to 1h, such as 5s")


def _lines(now: "Snapshot") -> Iterator[tuple[object, ...]]:
    yield "tick", now.ticked_at
    for state, count in now.jobs.items():
        yield "jobs", state, count
    for each in now.platforms:
        it, age = each.platform, each.status_age
        seconds = None if age is None else round(age.total_seconds())
        standing = (it.name, it.health, it.served, *each.attempts.values(), seconds, len(it.strays))
        yield "platform", *standing, it.reason and it.reason.message
    for wait in now.waits:
        why = wait.reason
        yield "waiting", wait.jobs, why and why.code, why and why.message
    for use in now.quotas:
        limit = use.limit
        only = limit.quota.narrowing.describe()
        yield "quota", limit.scope, limit.subject, only, limit.measure, use.used, limit.amount
    for spend in now.spend:
        yield "spend", spend.platform, spend.org, spend.amount
    for job in now.failures:
        yield "failure", job.id, job.ended_at, job.name, job.user, job.reason and job.reason.message
