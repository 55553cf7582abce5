"""`pcm plan` and `pcm why`: where a job would run, and why it is waiting or has ended."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import typer

from pcm.cli import options
from pcm.cli.errors import Status
from pcm.cli.formatting import format_value
from pcm.cli.invocation import Invocation
from pcm.cli.job_text import describe_allocation
from pcm.cli.references import resolves

if TYPE_CHECKING:
    from pcm.domain.placement.explanations import Assignment
    from pcm.domain.reasons import Objection

commands = typer.Typer()


@commands.command()
def plan(ctx: typer.Context, file: options.JobFile) -> Status:
    """Show where a job would run and at what price.

    For each other platform, the output says why the job would not run there. The job is not
    submitted. The exit status is 1 if it would be refused.
    """
    pcm = Invocation.of(ctx)
    answer = pcm.client.plan(options.read_document(pcm, file))
    types = {each.name: each.type for each in pcm.client.platforms()} if answer.platform else {}
    pcm.output.warn(answer.warnings)
    pcm.output.details(
        answer,
        [
            *(
                ("run", _describe_assignment(each, types.get(each.platform)))
                for each in answer.assignments
            ),
            ("worst case", answer.worst_case_cost),
            ("refused" if answer.refused else "waits", answer.reason and answer.reason.message),
            *_objections(answer.objections),
        ],
    )
    return Status.FAILED if answer.refused else Status.DONE


@commands.command()
@resolves("job_id", "job")
def why(ctx: typer.Context, job_id: options.JobId) -> None:
    """Explain why a job is waiting or has ended, and what to do."""
    pcm = Invocation.of(ctx)
    answer = pcm.client.why(job_id)
    pcm.output.details(
        answer,
        [
            ("state", answer.state),
            ("code", answer.reason and answer.reason.code),
            ("reason", answer.reason and answer.reason.message),
            ("position", answer.position),
            ("queue position", answer.queue_position),
            ("expected start", answer.expected_start),
            *([("reserved in", answer.reserved_in)] if answer.reserved_in else []),
            *([("prioritized", True)] if answer.prioritized else []),
            ("remedy", answer.remedy),
            *_objections(answer.objections),
        ],
    )


def _describe_assignment(assignment: "Assignment", platform_type: str | None) -> str:
    spec = assignment.spec
    size = describe_allocation(spec, assignment.allocation, platform_type)
    replicas = f"{assignment.replicas} replicas " if assignment.replicas > 1 else ""
    price = (
        "unpriced" if spec.unit_price is None else f"{format_value(spec.unit_price)} per node-hour"
    )
    return f"{replicas}on {assignment.platform}, spec {spec.id} ({size}), {price}"


def _objections(objections: Iterable["Objection"]) -> Iterator[tuple[str, str]]:
    return ((f"not on {each.platform}", f"{each.message} ({each.code})") for each in objections)
