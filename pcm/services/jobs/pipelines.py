"""Submits, plans, reads and lists pipelines."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from pcm.config import Config
from pcm.domain import names
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import InvalidInput, NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import owner
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.pipelines import (
    Pipeline,
    PipelinePlan,
    PipelineRecord,
    StepOf,
    view_pipeline,
)
from pcm.domain.jobs.warnings import JobWarning
from pcm.domain.paging import Page, page_of
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.placement import review
from pcm.services.jobs import explaining, intake
from pcm.services.jobs.admission import Admission, Draft
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.store import jobs, pipelines
from pcm.store.database import Transaction


def submit(context: Context, document: PipelineSpec) -> Pipeline:
    """Store a pipeline with the jobs of all its steps, or store nothing, and return the pipeline.

    If the document's key has been used before, the pipeline that has that key is returned instead.
    """
    document = as_submitted(context, document)
    with context.db.write() as tx:
        pipeline = enqueue(tx, context.config, document)
        if not pipeline.repeated:
            permissions.audit_jobs(context, tx, "submit", jobs.get(tx, pipeline.jobs))
    context.wake([WakeUp(Duty.PLACE)])
    return pipeline


def as_submitted(context: Context, document: PipelineSpec) -> PipelineSpec:
    """Do for each step what `permissions.as_submitted` does for a job."""
    steps = permissions.as_submitted(context, list(document.steps.values()), document.steps)
    return replace(document, steps=dict(zip(document.steps, steps, strict=True)))


def enqueue(tx: Transaction, config: Config, document: PipelineSpec) -> Pipeline:
    """Do the work of `submit` in the caller's transaction. The caller then wakes placement."""
    drafts = _drafts(tx, config, document)
    first = next(iter(drafts.values()))
    record = PipelineRecord(
        id=names.pipeline_id(secrets.randbits(64)),
        user=owner(first.document),
        org=first.job.org,
        key=document.key,
        name=document.name,
        created_at=tx.now,
        graph=document.graph(),
    )
    if added := pipelines.add(tx, record, document):
        job_ids: dict[str, str] = {}
        for name in document.steps:
            step, job = StepOf(record.id, name), document.job_for(name, job_ids)
            with naming_step(name):
                job_ids[name] = intake.enqueue(tx, config, [job], step=step)[0].id
        _require_outputs(drafts)
    else:
        pipeline_id, original = pipelines.with_key(tx, record.user, document.key)
        if problem := intake.conflict(document, original, f"pipeline {pipeline_id}"):
            raise problem
        record = require(tx, pipeline_id)
    return replace(view(tx, [record])[0].with_warnings(_warnings(drafts)), repeated=not added)


def check(tx: Transaction, config: Config, document: PipelineSpec) -> tuple[JobWarning, ...]:
    """Raise what admission would raise for the pipeline, or else return its warnings, each once."""
    drafts = _drafts(tx, config, document)
    for name, draft in drafts.items():
        if draft.problem:
            raise draft.problem.prefixed(f"step {name}")
    _require_outputs(drafts)
    return tuple(dict.fromkeys(x for each in _warnings(drafts).values() for x in each))


def plan(context: Context, document: PipelineSpec) -> PipelinePlan:
    """Return where each step would run and what it could cost. Nothing is stored."""
    document, plans = as_submitted(context, document), {}
    for name, step in document.steps.items():
        with naming_step(name):
            plans[name] = explaining.plan(context, step, document.steps)
    with context.db.read() as tx:
        drafts = _drafts(tx, context.config, document)
    if not any(each.refused for each in plans.values()):
        _require_outputs(drafts)
    warnings = _warnings(drafts)
    return PipelinePlan(steps={k: replace(v, warnings=warnings[k]) for k, v in plans.items()})


def get(context: Context, pipeline_id: str) -> Pipeline:
    permissions.require_jobs(context, Action.READ_JOBS, [pipeline_id])
    with context.db.read() as tx:
        return view(tx, [require(tx, pipeline_id)])[0]


def list_pipelines(
    context: Context, user: str | None, name: str | None, limit: int, cursor: str | None
) -> Page[Pipeline]:
    """Return the newest pipelines that match. `cursor` is the id of the one to start after."""
    owners = context.require(Action.READ_JOBS)
    wanted = {k: v for k, v in (("user", user), ("name", name)) if v is not None}
    with context.db.read() as tx:
        if cursor:
            last = pipelines.get(tx, [cursor]).get(cursor)
            if last is None or (owners and not owners.cover(last.user, last.org)):
                raise InvalidInput("cursor: expected the `next` of an earlier page", field="cursor")
        found = pipelines.newest(tx, owners, wanted, cursor, limit + 1)
        page = page_of(found, limit, lambda each: each.id)
        return Page(view(tx, page.items), page.next)


def view(tx: Transaction, records: Sequence[PipelineRecord]) -> list[Pipeline]:
    jobs_of = pipelines.jobs_of(tx, [each.id for each in records])
    return [view_pipeline(each, jobs_of[each.id]) for each in records]


def require(tx: Transaction, pipeline_id: str, *, lock: bool = False) -> PipelineRecord:
    record = pipelines.get(tx, [pipeline_id], lock=lock).get(pipeline_id)
    if record is None:
        raise NotFound(f"there is no pipeline {quoted(pipeline_id)}")
    return record


@contextmanager
def naming_step(name: str) -> Iterator[None]:
    """Put the step's name at the start of a refusal's message."""
    try:
        yield
    except (Refused, InvalidInput) as error:
        raise error.prefixed(f"step {name}") from None


def _drafts(tx: Transaction, config: Config, document: PipelineSpec) -> dict[str, Draft]:
    """Return what each step's job would be, before any of them has an id."""
    admission = Admission(tx, config, list(document.steps.values()), document.steps)
    drafts = {}
    for name, step in document.steps.items():
        with naming_step(name):
            drafts[name] = admission.draft(step)
    return drafts


def _read_steps(drafts: dict[str, Draft]) -> set[str]:
    """Return the steps whose outputs another step takes as an input."""
    return {source for each in drafts.values() for source in each.document.sources} & set(drafts)


def _require_outputs(drafts: dict[str, Draft]) -> None:
    """Refuse a step that would run, and be paid for, only for the next to fail without an input."""
    for name in sorted(_read_steps(drafts)):
        platforms = drafts[name].platforms
        if platforms and len(review.keeping_outputs(platforms)) == len(platforms):
            raise Refused(
                f"step {name}: another step takes its outputs, but PCM cannot collect them from"
                f" {', '.join(platforms)}, and it can run nowhere else"
            )


def _warnings(drafts: dict[str, Draft]) -> dict[str, tuple[JobWarning, ...]]:
    read = _read_steps(drafts)
    return {
        name: (*draft.warnings, *(review.about_input(draft.platforms) if name in read else ()))
        for name, draft in drafts.items()
    }
