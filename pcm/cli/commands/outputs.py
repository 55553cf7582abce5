"""`pcm outputs` and `pcm download`: the files that a job left in `PCM_OUTPUT`."""

from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import options
from pcm.cli.collection_wait import wait_for_collection
from pcm.cli.formatting import Column, format_count
from pcm.cli.invocation import Invocation
from pcm.cli.references import resolves
from pcm.domain.errors import InvalidInput
from pcm.domain.names import looks_like_id
from pcm.domain.quantities import format_size

if TYPE_CHECKING:
    from pcm.domain.transfers.listings import OutputFile, Outputs

commands = typer.Typer()

_Replica = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=0, help="The replica whose outputs to use. Default: 0, the first."
    ),
]


@commands.command()
@resolves("job_id", "job")
def outputs(
    ctx: typer.Context,
    job_id: options.JobId,
    replica: _Replica = None,
    retry: Annotated[
        bool, typer.Option("--retry", help="Try again to collect outputs if that has failed.")
    ] = False,
    timeout: options.Timeout = None,
) -> None:
    """List the files that a job left in PCM_OUTPUT.

    The job may have succeeded, failed or been stopped. The command waits while the files are being
    collected from the platform.
    """
    pcm = Invocation.of(ctx)
    found = _collected(pcm, job_id, replica, timeout, retry=retry)
    if pcm.output.json:
        pcm.output.result(found.to_json())
    else:
        pcm.output.table(found.items, _columns(on_screen=pcm.output.screen is not None))
    _require_ready(pcm, found)


@commands.command()
@resolves("job_id", "job")
def download(
    ctx: typer.Context,
    job_id: options.JobId,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders among them. Default: all."),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="The folder that gets them. Default: one named after the job's id."
        ),
    ] = None,
    replica: _Replica = None,
    timeout: options.Timeout = None,
) -> None:
    """Copy a job's outputs into a folder.

    Each file's SHA-256 is checked before it gets its name and replaces any file of that name. To
    resume an interrupted download, repeat the command. --timeout limits only the wait for the
    files to be collected from the platform.
    """
    pcm = Invocation.of(ctx)
    if to == "":
        raise InvalidInput("--to: expected the path of a folder")
    found = _collected(pcm, job_id, replica, timeout, retry=True)
    _require_ready(pcm, found)
    # The id may have come from a server, so it names the folder only if it has an id's form.
    folder = to or (job_id if looks_like_id(job_id) else "outputs")
    with pcm.output.bar(format_size) as update:
        done = pcm.client.download(
            job_id,
            paths or (),
            to=folder,
            replica=found.replica,
            timeout=0,
            watch=lambda done, total: update(done, total, "downloading"),
        )
    pcm.output.result(done.to_json(), done.folder)
    if done.items:
        size = format_size(sum(each.size for each in done.items))
        skipped = f", of which {done.skipped:,} had been downloaded before" if done.skipped else ""
        pcm.output.note(f"downloaded {format_count(len(done.items), 'file')} ({size}){skipped}")


def _collected(
    pcm: Invocation, job_id: str, replica: int | None, timeout: str | None, *, retry: bool
) -> "Outputs":
    seconds, job = options.timeout_seconds(timeout), pcm.client.get(job_id)

    def ask(patience: float, *, retry: bool = False) -> "Outputs":
        return pcm.client.outputs(job_id, replica=replica or 0, retry=retry, timeout=patience)

    def awaited(found: "Outputs") -> str | None:
        note = f"waiting for the outputs of {job.id} to be collected"
        return (
            ": ".join(filter(None, (note, found.message))) if found.state == "collecting" else None
        )

    first = ask(0, retry=retry)
    if replica is None and any(each.replica for each in job.attempts):
        pcm.output.note("these are the outputs of replica 0; use --replica N for another")
    platforms = [each.platform for each in job.attempts if each.replica == first.replica][-1:]
    return wait_for_collection(pcm, first, ask, awaited, seconds, platforms)


def _require_ready(pcm: Invocation, found: "Outputs") -> None:
    """Raise unless the files can be had. Say if there are none, or if some were left out."""
    from pcm.domain.transfers.listings import why_not_ready

    if found.state != "ready":
        raise why_not_ready(found.job_id, found.state, found.message)
    if found.message:
        pcm.output.note(found.message)
    if not found.items:
        pcm.output.note(f"{found.job_id} left no files in $PCM_OUTPUT")


def _columns(*, on_screen: bool) -> list[Column["OutputFile"]]:
    """A terminal gets rounded sizes and the start of each checksum, and a pipe exact values."""
    return [
        Column("path", lambda file: file.path, wrap=True),
        Column("size", lambda file: format_size(file.size) if on_screen else file.size),
        Column("sha256", lambda file: file.sha256[:12] if on_screen else file.sha256),
        Column("executable", lambda file: file.executable),
    ]
