"""`pcm plan` and `pcm why`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import typer

from pcm.cli import options
from pcm.cli.cells import cell
from pcm.cli.errors import Status
from pcm.cli.invocation import Invocation

if TYPE_CHECKING:
    from pcm.domain.placement.explanations import Assignment, Objection

commands = typer.Typer()


@commands.command()
def plan(ctx: typer.Context, file: options.JobFile) -> Status:
    """Show where a job would run and at what price, and each other platform's objection.

    Nothing is stored. It exits 1 if the job would be refused.
    """
    pcm = Invocation.of(ctx)
    answer = pcm.client.plan(options.document(file))
    pcm.output.details(
        answer,
        [
            *(("run", _describe(each)) for each in answer.assignments),
            ("worst case", answer.worst_case_cost),
            ("refused" if answer.refused else "waits", answer.reason and answer.reason.message),
            *_objections(answer.objections),
        ],
    )
    return Status.FAILED if answer.refused else Status.DONE


@commands.command()
def why(ctx: typer.Context, job_id: options.JobId) -> None:
    """Say why a job waits or has ended, and what would change it."""
    pcm = Invocation.of(ctx)
    answer = pcm.client.why(job_id)
    pcm.output.details(
        answer,
        [
            ("state", answer.state),
            ("code", answer.reason and answer.reason.code),
            ("reason", answer.reason and answer.reason.message),
            ("position", answer.position),
            ("remedy", answer.remedy),
            *_objections(answer.objections),
        ],
    )


def _describe(each: "Assignment") -> str:
    spec = each.spec
    replicas = f"{each.replicas} replicas " if each.replicas > 1 else ""
    price = "unpriced" if spec.unit_price is None else f"{cell(spec.unit_price)} a node and hour"
    return f"{replicas}on {each.platform}, spec {spec.id} ({spec.describe()}), {price}"


def _objections(objections: Iterable["Objection"]) -> Iterator[tuple[str, str]]:
    return ((f"not {each.platform}", f"{each.message} ({each.code})") for each in objections)
