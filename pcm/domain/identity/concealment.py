"""Takes out of an answer whatever its reader may not know.

A stored reason is shared by many readers, and may name the jobs that fill a quota or that room is
kept for. So it is concealed when it is read, and not when it is written.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pcm.domain import names
from pcm.domain.events import Event, EventType
from pcm.domain.fast_records import copy_with
from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action, Ownership
from pcm.domain.identity.principal import Principal
from pcm.domain.jobs.views import Job, Platform
from pcm.domain.kinds import Kind
from pcm.domain.placement.explanations import Explanation, Plan
from pcm.domain.reasons import Objection, Reason

Answer = TypeVar("Answer", Plan, Explanation)
Worded = TypeVar("Worded", Reason, Objection)

_ONE = "another user's job"
# A sweep's or a pipeline's id, or a job's id by itself or inside the name of a remote job.
_MENTION = re.compile(
    r"(?:\bthe (?:job|sweep|pipeline) )?"
    rf"\b(?:pcm[0-9a-z]{{{names.INSTALLATION_ID_LENGTH}}}(?=[0-9a-z]{{17}}\b))?"
    rf"(?P<id>(?:(?:{names.SWEEP_PREFIX}|{names.PIPELINE_PREFIX})[0-9a-z]|[a-z])"
    rf"[0-9a-z]{{{names.JOB_ID_LENGTH - 1}}})"
    r"(?:[0-9a-z]{5})?\b"
)
_SEVERAL = re.compile(rf"{_ONE}(?:, {_ONE})+")


def mentioned_ids(messages: Iterable[str]) -> set[str]:
    """Return the words in these messages that could be the ids of jobs or sweeps."""
    return {match["id"] for message in messages for match in _MENTION.finditer(message)}


def without_ids(message: str, ids: Container[str]) -> str:
    """Return the message with "a job" wherever it mentions one of these jobs or sweeps."""
    return _MENTION.sub(lambda found: "a job" if found["id"] in ids else found[0], message)


def ids_in_document(job: Job) -> list[str]:
    """Return the ids in the `after`, `inputs` and `resume` of a job's document."""
    document = job.document or {}
    inputs, resume = document.get("inputs") or {}, document.get("resume")
    return [*document.get("after", ()), *inputs.values(), *([resume] if resume else ())]


def messages_of(answer: Job | Plan | Explanation | Platform) -> Iterator[str]:
    """Yield each message in an answer that `Concealer` may have to change."""
    reasons: list[Reason | Objection | None] = [answer.reason]
    if isinstance(answer, Job):
        reasons += (attempt.reason for attempt in answer.attempts)
    elif not isinstance(answer, Platform):
        reasons += answer.objections
    elif answer.cordon and answer.cordon.reason:
        yield answer.cordon.reason
    yield from (each.message for each in reasons if each)


@dataclass(frozen=True)
class Concealer:
    """Rewrites answers for one reader."""

    reader: Principal
    owners: Mapping[str, Ownership]
    """Who owns each job that the answers mention, and each job that an event is about."""

    def may_read(self, job_id: str, action: Action = Action.READ_JOBS) -> bool:
        owner = self.owners.get(job_id)
        return owner is not None and policy.allows(self.reader, action, owner.user, owner.org)

    def job(self, job: Job) -> Job:
        document = job.document
        if document and ids_in_document(job):
            document = self._document(document)
        if job.outputs and not policy.allows(self.reader, Action.READ_OUTPUTS, job.user, job.org):
            # Metrics and the names of files are the job's own words, as its log is.
            job = copy_with(job, outputs=replace(job.outputs, message=None), metrics={})
        return copy_with(
            job,
            document=document,
            reason=job.reason and self._worded(job.reason),
            endpoint=None if self._hides_address(job) else job.endpoint,
            attempts=tuple(
                copy_with(each, reason=self._worded(each.reason)) if each.reason else each
                for each in job.attempts
            ),
        )

    def answer(self, answer: Answer) -> Answer:
        return replace(
            answer,
            reason=answer.reason and self._worded(answer.reason),
            objections=tuple(map(self._worded, answer.objections)),
        )

    def platform(self, platform: Platform) -> Platform:
        """Leave a platform's health and abilities, and take out the site account's affairs."""
        reason = platform.reason and self._worded(platform.reason)
        cordon = platform.cordon
        if cordon and cordon.reason:
            cordon = replace(cordon, reason=self.text(cordon.reason))
        return replace(
            platform, reason=reason, cordon=cordon, balance=None, strays=(), last_sync=None
        )

    def event(self, event: Event) -> Event:
        owner = self.owners.get(event.job_id or "")
        if event.type is EventType.ENDPOINT and (owner is None or self._hides_address(owner)):
            return replace(event, message="the job has an address")
        message = self.text(event.message, Action.READ_FEED)
        return event if message == event.message else replace(event, message=message)

    def _document(self, document: dict[str, Any]) -> dict[str, Any]:
        # An id is replaced and not left out, so that a copy cannot start without waiting.
        def shown(job_id: str) -> str:
            return job_id if self.may_read(job_id) else _ONE

        if after := document.get("after"):
            document = document | {"after": list(map(shown, after))}
        if inputs := document.get("inputs"):
            document = document | {"inputs": {name: shown(x) for name, x in inputs.items()}}
        if resume := document.get("resume"):
            document = document | {"resume": shown(resume)}
        return document

    def _hides_address(self, job: Job | Ownership) -> bool:
        if job.kind is not Kind.NOTEBOOK:
            return False
        return not policy.allows(self.reader, Action.OPEN_JOBS, job.user, job.org)

    def _worded(self, reason: Worded) -> Worded:
        message = self.text(reason.message)
        return reason if message == reason.message else replace(reason, message=message)

    def text(self, message: str, action: Action = Action.READ_JOBS) -> str:
        def conceal(mention: re.Match[str]) -> str:
            is_hidden = mention["id"] in self.owners and not self.may_read(mention["id"], action)
            return _ONE if is_hidden else mention[0]

        text = _MENTION.sub(conceal, message)
        return _SEVERAL.sub(lambda run: f"{run[0].count(_ONE)} jobs of other users", text)
