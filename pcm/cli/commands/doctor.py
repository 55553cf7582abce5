"""`pcm doctor`: what is wrong with an installation, and what to do about it."""

from collections.abc import Iterator, Sequence

import typer

from pcm.cli.errors import Status
from pcm.cli.formatting import Column, format_count
from pcm.cli.invocation import Invocation
from pcm.domain.monitoring.checks import Check, Result

commands = typer.Typer()

_COLUMNS: Sequence[Column[Check]] = (
    Column("check", lambda each: each.check),
    Column("result", lambda each: each.result),
    Column("detail", lambda each: each.detail, wrap=True),
    Column("what to do", lambda each: each.advice, wrap=True),
)


@commands.command()
def doctor(ctx: typer.Context) -> Status:
    """Check the installation, and say how to fix any problem.

    The checks cover the configuration, the database, the broker, storage, the workers and each
    platform. The command logs in to the platforms whose secrets are set on this host. It creates no
    job. Through a server, it checks only that server, your token and role, the workers and, for
    an operator, the server's storage.
    """
    pcm = Invocation.of(ctx)
    with pcm.output.progress("checking"):
        checks = list(_diagnose(pcm))
    pcm.output.table(checks, _COLUMNS)
    if failures := sum(each.result is Result.FAILED for each in checks):
        pcm.output.note(f"{format_count(failures, 'check')} failed")
    return Status.FAILED if failures else Status.DONE


def _diagnose(pcm: Invocation) -> Iterator[Check]:
    if pcm.server:
        from pcm.cli import server_checks

        return server_checks.diagnose(pcm.client, pcm.server)
    from pcm.services.monitoring import diagnosis

    return diagnosis.diagnose(pcm.config_path)
