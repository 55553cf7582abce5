"""After a restore from backup: holding all work, and resuming it once the platforms are listed.

Surveys change only under the placement lock, so no placing pass overlaps the start of a hold.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.specs import UNKNOWN_SPEC, Spec
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound, Refused
from pcm.domain.events import Event, EventType
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.recovery import (
    SUSPENDED_FOR_RECOVERY,
    RecoveredJob,
    Survey,
    SurveyState,
    catch_up,
)
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.placement import fit
from pcm.domain.placement.decisions import Placement
from pcm.services.placement import snapshot
from pcm.services.remote import strays
from pcm.services.shared import lookups
from pcm.services.shared.changes import Changes, changing
from pcm.services.shared.context import Context
from pcm.store import (
    attempts,
    audit,
    dependencies,
    duties,
    events,
    jobs,
    platforms,
    queue,
    recovery,
    usage,
)
from pcm.store.database import Lock, Transaction

_JOBS_AT_ONCE = 200


def begin(context: Context, by: str) -> list[Survey]:
    """It always starts afresh, since the backup may have been taken during an earlier recovery."""
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        known, live = lookups.known_platforms(tx, context.config), usage.by_platform(tx)
        wanted = [each for each in known.values() if live[each.name] or not each.retired]
        platforms.register(tx, wanted)
        # The last event says roughly when the backup was taken, and so where strays may begin.
        moments = [recovery.oldest_active(tx), *(each.at for each in events.latest(tx, None, 1))]
        since = min(filter(None, moments), default=tx.now)
        recovery.clear(tx)
        _open(tx, [Survey(platform=each.name, began_at=tx.now, since=since) for each in wanted])
        message = f"{by} said that the database was restored from a backup"
        events.add_after_id_gap(tx, Event(at=tx.now, type=EventType.RESTORED, message=message))
        _audit(tx, by, "database", "restored")
        if wanted:
            queue.set_reasons(tx, {head.shape: SUSPENDED_FOR_RECOVERY for head in queue.heads(tx)})
    return progress(context)


def enlist(context: Context) -> None:
    """A platform that was added after the backup may be in this worker's configuration alone."""
    with context.db.read() as tx:
        if not recovery.underway(tx):
            return
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        if surveys := recovery.every(tx):
            first = replace(surveys[min(surveys)], state=SurveyState.WAITING, problem=None)
            new = context.config.platforms.keys() - surveys.keys()
            _open(tx, [replace(first, platform=name) for name in new])


def progress(context: Context) -> list[Survey]:
    with context.db.read() as tx:
        surveys, known = recovery.every(tx), platforms.every(tx)
    return [
        replace(survey, problem=obstacle.message)
        if survey.state is SurveyState.WAITING and (obstacle := known[name].obstacle(tx.now))
        else survey
        for name, survey in surveys.items()
    ]


def skip(context: Context, name: str, by: str) -> list[Survey]:
    """Go on with whatever is known of a platform, which may be nothing."""
    with changing(context) as changes:
        tx = changes.tx
        tx.lock(Lock.PLACEMENT)
        if not (surveys := recovery.every(tx)):
            raise Refused("no recovery is under way")
        if name not in surveys:
            raise NotFound(f"no survey is of {quoted(name)}; {suggestion(name, list(surveys))}")
        if surveys[name].state is SurveyState.WAITING:
            recovery.save(tx, replace(surveys[name], state=SurveyState.SKIPPED))
            _audit(tx, by, name, "skip")
            for lifecycle in changes.open(attempts.unsent_jobs(tx, name)).values():
                _doubt_unsent(lifecycle, name)
    return progress(context)


def conclude(context: Context) -> Counter[str]:
    """Once no survey is waiting, adopt what they found and lift the hold."""
    counts: Counter[str] = Counter()
    while True:
        with changing(context) as changes:
            tx = changes.tx
            tx.lock(Lock.PLACEMENT)
            surveys = recovery.every(tx).values()
            if not surveys or any(each.state is SurveyState.WAITING for each in surveys):
                queue.set_reasons(
                    tx, {head.shape: SUSPENDED_FOR_RECOVERY for head in queue.heads(tx) if surveys}
                )
                return counts
            if found := recovery.take(tx, _JOBS_AT_ONCE):
                _adopt(context, changes, found)
                counts["recovered"] += len(found)
                continue
            recovery.clear(tx)
            skipped = [each.platform for each in surveys if each.state is SurveyState.SKIPPED]
            message = "work resumes" + (f", having skipped {', '.join(skipped)}" if skipped else "")
            events.add(tx, [Event(at=tx.now, type=EventType.RECOVERED, message=message)])
            changes.wake_ups.add(WakeUp(Duty.PLACE))
            return counts


def _open(tx: Transaction, surveys: Iterable[Survey]) -> None:
    for survey in sorted(surveys, key=lambda each: each.platform):
        wake_up = WakeUp(Duty.SURVEY, survey.platform)
        recovery.add(tx, [survey])
        duties.register(tx, [wake_up])
        duties.schedule(tx, wake_up, tx.now)


def _doubt_unsent(lifecycle: Lifecycle, platform: str) -> None:
    """These were about to be sent when the backup was taken, so most likely they were."""
    for attempt in lifecycle.live():
        if attempt.platform == platform and attempt.unsent:
            lifecycle.update(
                replace(attempt, doubt_until=lifecycle.now, sent_at=attempt.created_at)
            )


def _adopt(context: Context, changes: Changes, found: dict[str, list[RecoveredJob]]) -> None:
    tx = changes.tx
    placement, lifecycles = snapshot.without_usage(tx, context.config), changes.open(found)
    pairs = [
        (lifecycles[job_id].job, doc) for job_id, doc in jobs.documents(tx, list(found)).items()
    ]
    requests = dict(zip((job.id for job, _ in pairs), snapshot.requests(tx, pairs), strict=True))
    for job_id, lifecycle in lifecycles.items():
        request, blocked = requests.get(job_id), lifecycle.job.blockers
        findings = _candidates_first(found[job_id], request, placement)
        for stray in catch_up(lifecycle, findings, partial(_likely_spec, request, placement)):
            strays.record_stray(tx, stray.platform, stray.sighting, job_id)
        if blocked and not lifecycle.job.blockers:
            dependencies.drop(tx, job_id)


def _candidates_first(
    findings: Sequence[RecoveredJob], request: fit.Request | None, placement: Placement
) -> list[RecoveredJob]:
    """Two configured platforms that share an account both show the same remote job."""

    def ruled_out(finding: RecoveredJob) -> bool:
        platform = placement.capacities[finding.platform].platform
        return request is not None and not fit.is_candidate(request.document, platform)

    return sorted(findings, key=ruled_out)


def _likely_spec(request: fit.Request | None, placement: Placement, platform: str) -> Spec:
    """No platform says which spec a job has, so it is the one that placement would choose."""
    capacity = placement.capacities[platform]
    if request and isinstance(
        specs := fit.suitable_specs(request, capacity, placement.access), list
    ):
        return specs[0]
    cards = request.document.resources.card_count if request else 0
    return replace(UNKNOWN_SPEC, platform=platform, cards=cards)


def _audit(tx: Transaction, by: str, subject: str, action: str) -> None:
    audit.add(
        tx, [AuditEntry(at=tx.now, actor=by, topic="restore", subject=subject, action=action)]
    )
