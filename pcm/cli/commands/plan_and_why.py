"""`pcm plan` and `pcm why`: where a job would run, and why it is waiting or has ended."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import typer

from pcm.cli import documents, options
from pcm.cli.errors import Status
from pcm.cli.formatting import format_value
from pcm.cli.invocation import Invocation
from pcm.cli.job_text import describe_allocation
from pcm.cli.references import resolves

if TYPE_CHECKING:
    from pcm.domain.jobs.pipelines import PipelinePlan
    from pcm.domain.placement.explanations import Assignment, Plan
    from pcm.domain.reasons import Objection

commands = typer.Typer()


@commands.command()
def plan(
    ctx: typer.Context,
    file: options.JobFile,
    param: documents.Params = None,
    env: documents.Env = None,
    platform: documents.Platforms = None,
    name: documents.Name = None,
) -> Status:
    """Show where a job or a pipeline would run, and at what price.

    For each other platform, the output says why the job would not run there. Nothing is
    submitted. The exit status is 1 if it would be refused.
    """
    from pcm.domain.jobs.pipeline_document import PipelineSpec
    from pcm.files import read_runnable

    pcm, overrides = Invocation.of(ctx), documents.overrides(param, env, platform, name)
    document = documents.prepared(pcm, read_runnable(file, sweeps=False), overrides)
    answer: Plan | PipelinePlan
    if isinstance(document, PipelineSpec):
        answer = pcm.client.plan_pipeline(document)
        types, lines = _platform_types(pcm, answer.steps.values()), []
        for step, each in answer.steps.items():
            lines += [("step", step), *_plan_lines(each, types)]
        lines.append(("worst case in all", answer.worst_case_cost))
    else:
        answer = pcm.client.plan(document)
        lines = _plan_lines(answer, _platform_types(pcm, [answer]))
    pcm.output.warn(answer.warnings)
    pcm.output.details(answer, lines)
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


def _platform_types(pcm: Invocation, plans: Iterable["Plan"]) -> dict[str, str]:
    is_needed = any(each.platform for each in plans)
    return {each.name: each.type for each in pcm.client.platforms()} if is_needed else {}


def _plan_lines(plan: "Plan", types: dict[str, str]) -> list[tuple[str, object]]:
    return [
        *(("run", _describe_assignment(x, types.get(x.platform))) for x in plan.assignments),
        ("worst case", plan.worst_case_cost),
        ("refused" if plan.refused else "waits", plan.reason and plan.reason.message),
        *_objections(plan.objections),
    ]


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
