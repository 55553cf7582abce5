"""Applies the policy to the jobs that a request names, and to what its answer mentions."""

from collections.abc import Collection, Container, Iterable, Sequence
from typing import TypeVar

from pcm.domain.audit import AuditEntry
from pcm.domain.errors import Forbidden, NotFound
from pcm.domain.events import Event
from pcm.domain.identity import concealment, policy
from pcm.domain.identity.concealment import Concealer
from pcm.domain.identity.policy import ON_BEHALF_HEADER, Action
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.origin import Origin
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.references import unknown_in
from pcm.domain.jobs.sweeps import SweepRecord
from pcm.domain.jobs.views import Job, Platform
from pcm.domain.names import noun_of
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.placement.explanations import Explanation, Plan
from pcm.services.shared.context import Context
from pcm.store import audit, ownership
from pcm.store.database import Transaction

Document = TypeVar("Document", bound=JobSpec)


def require_jobs(context: Context, action: Action, ids: Sequence[str]) -> None:
    """Raise unless the caller may do this with each of these jobs, sweeps and pipelines.

    One that the caller may not even read raises the same `NotFound` as one that does not exist. A
    job's owner never changes, so the check need not share a transaction with the action.
    """
    caller = context.principal
    if (owners := context.require(action)) is None or not ids:
        return
    with context.db.read() as tx:
        found = ownership.of(tx, ids)
    for each in ids:
        noun, owner = noun_of(each), found.get(each)
        if owner is None or not policy.allows(caller, Action.READ_JOBS, owner.user, owner.org):
            raise NotFound(f"there is no {noun} {quoted(each)}")
        if not owners.cover(owner.user, owner.org):
            raise Forbidden(f"the {noun} {each} is another user's, and only its user may {action}")
        if not policy.allows_with_job(caller, action, owner):
            raise Forbidden(f"the job {each} is a notebook, whose log only its user may read")


def as_submitted(
    context: Context, documents: Sequence[Document], steps: Container[str] = ()
) -> list[Document]:
    """Return the documents, with their origin, and with the caller as the default user.

    Raise `Forbidden` for a job of another user, or with secrets that the caller may not use. Raise
    `Refused` if one names a job, or takes outputs, that the caller may not read.
    The names in `steps` are those of a pipeline's steps, and are not looked up as ids.
    """
    caller, owners = context.principal, context.require(Action.SUBMIT_JOBS)
    if caller.direct:
        return list(documents)
    origin = Origin.OPERATOR if policy.allows(caller, Action.RUN_ON_WORKERS) else Origin.USER
    owned = [each.with_defaults(user=caller.user).with_origin(origin) for each in documents]
    if other := next((x.user for x in owned if owners and x.user != owners.user), None):
        advice = f"or name that user in {ON_BEHALF_HEADER}" if caller.on_behalf_of else ""
        raise Forbidden(
            f"user: {quoted(caller.user)} may not submit a job for {quoted(other)};"
            f" leave user out{advice and ', '}{advice}"
        )
    for each in owned:
        require_secrets(context, each, "submit a job")
    for field, (action, ids) in _named_jobs(owned).items():
        others = [each for each in ids if each not in steps]
        try:
            require_jobs(context, action, others)
        except NotFound as error:
            raise unknown_in(field, others, error) from None
    return owned


def _named_jobs(documents: Sequence[JobSpec]) -> dict[str, tuple[Action, dict[str, None]]]:
    """Return, for each field, what its documents do with other jobs, and those jobs' ids."""
    named: dict[str, tuple[Action, dict[str, None]]] = {}

    def add(field: str, action: Action, ids: Iterable[str]) -> None:
        named.setdefault(field, (action, {}))[1].update(dict.fromkeys(ids))

    for document in documents:
        for name, source in (document.inputs or {}).items():
            add(f"inputs.{name}", Action.READ_OUTPUTS, [source])
        if document.resume:
            add("resume", Action.READ_OUTPUTS, [document.resume])
        add("after", Action.READ_JOBS, document.after)
    return named


def require_inputs(context: Context, tx: Transaction, job_id: str, ids: Collection[str]) -> None:
    """Raise `Forbidden` unless the caller may read the outputs that a job's copy would get."""
    owners = context.require(Action.READ_OUTPUTS)
    if owners and not all(owners.cover(x.user, x.org) for x in ownership.of(tx, ids).values()):
        raise Forbidden(f"the job {job_id} takes as an input outputs that you may not read")


def require_secrets(context: Context, document: JobSpec, doing: str) -> None:
    """Raise `Forbidden` if the job has secrets, and the caller may not choose what it runs."""
    if document.secrets and not policy.may_use_secrets(context.principal, document.user):
        user = quoted(document.user or "")
        raise Forbidden(
            f"secrets: only {user}, or a service that acts for them, may {doing} that uses them"
        )


def as_rerun(context: Context, document: JobSpec) -> JobSpec:
    """Return a stored job's document, for the caller to release or restart.

    The job may then run on a worker's host only if both its submitter and this caller may do that.
    """
    trusted = policy.allows(context.principal, Action.RUN_ON_WORKERS)
    return document if trusted else document.with_origin(Origin.USER)


def own_subject(context: Context, user: str | None) -> str:
    """Return the caller's user, for a question that they may ask only about themselves."""
    if user is not None and user != context.principal.user:
        raise Forbidden(f"{quoted(context.principal.user)} may not ask about another user")
    return context.principal.user


def audit_jobs(
    context: Context, tx: Transaction, action: str, jobs: Iterable[Job | JobRecord | SweepRecord]
) -> None:
    """Record what a caller of the server did to jobs or sweeps that are not the caller's own."""
    caller = context.principal
    entries = [
        AuditEntry(
            at=tx.now,
            actor=caller.name,
            on_behalf_of=caller.on_behalf_of,
            topic="job",
            subject=job.id,
            action=action,
        )
        for job in jobs
        if not caller.direct and (caller.on_behalf_of or job.user != caller.name)
    ]
    if entries:
        audit.add(tx, entries)


def conceal_jobs(context: Context, tx: Transaction, jobs: list[Job]) -> list[Job]:
    """Return the jobs as the caller may see them."""
    if _sees_everything(context):
        return jobs
    return list(map(_concealer(context, tx, jobs).job, jobs))


def conceal_answer(context: Context, answer: concealment.Answer) -> concealment.Answer:
    """Return a plan or an explanation as the caller may see it."""
    if _sees_everything(context):
        return answer
    with context.db.read() as tx:
        return _concealer(context, tx, [answer]).answer(answer)


def conceal_platforms(context: Context, tx: Transaction, found: list[Platform]) -> list[Platform]:
    """Return the platforms as the caller may see them."""
    if policy.allows(context.principal, Action.READ_PLATFORMS):
        return found
    return list(map(_concealer(context, tx, found).platform, found))


def conceal_text(context: Context, tx: Transaction, message: str) -> str:
    """Return a message as the caller may see it."""
    if _sees_everything(context):
        return message
    owners = ownership.of(tx, concealment.mentioned_ids([message]))
    return Concealer(context.principal, owners).text(message)


def conceal_from_all(tx: Transaction, message: str) -> str:
    """Return a message that names no job, for a reading that several callers may share."""
    return concealment.without_ids(message, ownership.of(tx, concealment.mentioned_ids([message])))


def conceal_events(context: Context, tx: Transaction, events: list[Event]) -> list[Event]:
    """Return the events as the caller may see them."""
    if _sees_everything(context):
        return events
    return list(map(Concealer(context.principal, owners_in_events(tx, events)).event, events))


def owners_in_events(tx: Transaction, events: Sequence[Event]) -> dict[str, policy.Ownership]:
    """Return who owns each job that these events are about, or that they mention."""
    mentioned = concealment.mentioned_ids(each.message for each in events)
    return ownership.of(tx, mentioned | {each.job_id for each in events if each.job_id})


def _sees_everything(context: Context) -> bool:
    return policy.allows(context.principal, Action.ADMINISTER)


def _concealer(
    context: Context, tx: Transaction, answers: Sequence[Job | Plan | Explanation | Platform]
) -> Concealer:
    messages = (message for each in answers for message in concealment.messages_of(each))
    ids = concealment.mentioned_ids(messages)
    ids.update(*(concealment.ids_in_document(each) for each in answers if isinstance(each, Job)))
    return Concealer(context.principal, ownership.of(tx, ids))
