"""Giving queued jobs their attempts. One pass runs at a time, so limits hold exactly."""

import heapq
from collections import Counter
from collections.abc import Iterator

from pcm.domain import placement
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.fit import Request
from pcm.domain.kinds import Kind
from pcm.domain.placement import Plan
from pcm.domain.reasons import Code, Reason
from pcm.domain.records import UNREADABLE
from pcm.domain.specs import Spec
from pcm.services import venues
from pcm.services.changes import changing
from pcm.services.context import Context
from pcm.store import attempts, jobs, queue
from pcm.store.database import Lock, Transaction
from pcm.store.queue import Waiting

BATCH = 500
_PAGE = 100


def place_due(context: Context) -> Counter[str]:
    tally: Counter[str] = Counter()
    with changing(context) as changes:
        tx = changes.tx
        tx.lock(Lock.PLACEMENT)
        heads = queue.heads(tx)
        decisions, waits = _decide(tx, heads, _plans(context, tx, heads))
        queue.set_reasons(tx, waits)
        for job_id, life in changes.open(decisions).items():
            decision = decisions[job_id]
            if isinstance(decision, Reason):
                life.halt(decision)
                tally["failed"] += 1
            elif replicas := life.unplaced():
                life.place(replicas[0], decision, context.installation)
                tally["placed"] += 1
        if len(decisions) == BATCH:
            changes.wake_ups.add(WakeUp(Duty.PLACE))
    return tally


def withdraw_unsent(
    context: Context, platform: str, reason: Reason, kind: Kind | None = None
) -> None:
    """Queue again the jobs that a platform cannot be sent now, so that another may take them."""
    with changing(context) as changes:
        for life in changes.open(attempts.unsent_jobs(changes.tx, platform, kind)).values():
            for attempt in life.live():
                if attempt.platform == platform and attempt.unsent:
                    life.refuse(attempt, reason)


def _plans(context: Context, tx: Transaction, heads: list[Waiting]) -> dict[str, Plan]:
    """One plan for each shape, made from its oldest job."""
    if not heads:
        return {}
    places = venues.current(tx, context.config).values()
    ids = [head.job_id for head in heads]
    documents = jobs.documents(tx, ids)
    return {
        job.shape: placement.plan(Request(documents[job.id], job.rejections), places)
        for job in jobs.get(tx, ids)
        if job.id in documents
    }


def _decide(
    tx: Transaction, heads: list[Waiting], plans: dict[str, Plan]
) -> tuple[dict[str, Spec | Reason], dict[str, Reason]]:
    """In order of arrival: each job's spec or why it fails, and why each other shape waits."""
    decisions: dict[str, Spec | Reason] = {}
    waits: dict[str, Reason] = {}
    lines = {head.shape: _line_behind(tx, head) for head in heads}
    front = sorted(heads)
    while front and len(decisions) < BATCH:
        job = heapq.heappop(front)
        if job.shape not in plans:
            decisions[job.job_id] = Reason(Code.UNPLACEABLE, UNREADABLE)
            continue
        plan = plans[job.shape]
        if hopeless := plan.hopeless():
            decisions[job.job_id] = hopeless
        elif isinstance(choice := plan.choose(tx.now), Reason):
            waits[job.shape] = choice
            continue
        else:
            venue, decisions[job.job_id] = choice
            venue.admit(plan.kind)
        if following := next(lines[job.shape], None):
            heapq.heappush(front, following)
    return decisions, waits


def _line_behind(tx: Transaction, job: Waiting) -> Iterator[Waiting]:
    while page := queue.behind(tx, job, _PAGE):
        yield from page
        if len(page) < _PAGE:
            return
        job = page[-1]
