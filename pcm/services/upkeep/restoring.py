"""Suspends work after a restore from backup, and resumes it once every platform is listed.

The listing of one platform is a survey, which its worker carries out in `surveying`. Work is
suspended for as long as any survey row exists. Those rows change only under the placement lock, so
no placing pass is still running when the suspension begins.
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
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.recovery import (
    SUSPENDED_FOR_RECOVERY,
    RecoveredJob,
    Survey,
    SurveyState,
    rebuild_attempts,
)
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.placement import fit
from pcm.domain.placement.decisions import Placement
from pcm.services.placement.snapshot import Snapshot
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
    lanes,
    platforms,
    queue_changes,
    recovery,
    schedules,
    usage,
)
from pcm.store.database import Lock, Transaction

_JOBS_AT_ONCE = 200


def begin(context: Context, by: str) -> list[Survey]:
    """Suspend work, start a survey of each platform, and return the surveys.

    Any existing surveys are discarded, because the backup may have been taken during an earlier
    recovery.
    """
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        known, live = lookups.known_platforms(tx, context.config), usage.by_platform(tx)
        wanted = [each for each in known.values() if live[each.name] or not each.retired]
        platforms.register(tx, wanted)
        # Surveys must reach back to the oldest active job, and to the time of the backup, after
        # which strays may have been created. The last event gives that time roughly.
        times = [
            recovery.oldest_active(tx),
            *(each.at for each in events.newest(tx, events.Selection(), 1)),
        ]
        since = min(filter(None, times), default=tx.now)
        schedules.mark_restored(tx)
        recovery.clear(tx)
        _start_surveys(
            tx, [Survey(platform=each.name, began_at=tx.now, since=since) for each in wanted]
        )
        message = f"{by} reported that the database was restored from a backup"
        events.add_after_id_gap(tx, Event(at=tx.now, type=EventType.RESTORED, message=message))
        _audit(tx, by, "database", "restored")
        if wanted:
            _mark_queue_suspended(tx)
    return progress(context)


def add_missing_surveys(context: Context) -> None:
    """During a recovery, start a survey of each configured platform that has none.

    Workers call this when they start, because a platform that was added after the backup may be
    known only from a worker's configuration.
    """
    with context.db.read() as tx:
        if not recovery.underway(tx):
            return
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        if surveys := recovery.every(tx):
            template = replace(surveys[min(surveys)], state=SurveyState.WAITING, problem=None)
            new = context.config.platforms.keys() - surveys.keys()
            _start_surveys(tx, [replace(template, platform=name) for name in new])


def progress(context: Context) -> list[Survey]:
    """Return the surveys. A waiting one says so if its platform is on hold or has no worker."""
    context.require(Action.MONITOR)
    with context.db.read() as tx:
        surveys, known = recovery.every(tx), platforms.every(tx)
    return [
        replace(survey, problem=obstacle.message)
        if survey.state is SurveyState.WAITING and (obstacle := known[name].obstacle(tx.now))
        else survey
        for name, survey in surveys.items()
    ]


def skip(context: Context, name: str, by: str) -> list[Survey]:
    """Stop waiting for one platform's survey, and return all the surveys.

    The recovery goes on with whatever is already known of that platform, which may be nothing.
    """
    context.require(Action.ADMINISTER)
    with changing(context) as changes:
        tx = changes.tx
        tx.lock(Lock.PLACEMENT)
        if not (surveys := recovery.every(tx)):
            raise Refused("no recovery is under way")
        if name not in surveys:
            raise NotFound(
                f"there is no survey of {quoted(name)}; {suggestion(name, list(surveys))}"
            )
        if surveys[name].state is SurveyState.WAITING:
            recovery.save(tx, replace(surveys[name], state=SurveyState.SKIPPED))
            _audit(tx, by, name, "skip")
            for lifecycle in changes.open(attempts.unsent_jobs(tx, name)).values():
                _mark_unsent_as_unknown(lifecycle, name)
    return progress(context)


def finish_if_ready(context: Context) -> Counter[str]:
    """If no survey is still waiting, adopt the remote jobs that were found and resume work.

    Otherwise, only mark the queued jobs as suspended. Return the number of jobs recovered.
    """
    counts: Counter[str] = Counter()
    while True:
        with changing(context) as changes:
            tx = changes.tx
            tx.lock(Lock.PLACEMENT)
            surveys = recovery.every(tx).values()
            if not surveys:
                # Another tick has finished the recovery.
                return counts
            if any(each.state is SurveyState.WAITING for each in surveys):
                _mark_queue_suspended(tx)
                return counts
            if found := recovery.pop_findings(tx, _JOBS_AT_ONCE):
                _adopt_remote_jobs(context, changes, found)
                counts["recovered"] += len(found)
                continue
            recovery.clear(tx)
            lanes.set_every_reason(tx, None)
            queue_changes.note_new_rules(tx)
            skipped = [each.platform for each in surveys if each.state is SurveyState.SKIPPED]
            message = "work resumes" + (f", having skipped {', '.join(skipped)}" if skipped else "")
            events.add(tx, [Event(at=tx.now, type=EventType.RECOVERED, message=message)])
            changes.wake_ups.add(WakeUp(Duty.PLACE))
            return counts


def _mark_queue_suspended(tx: Transaction) -> None:
    """Give the recovery as the reason why every queued job waits."""
    lanes.set_every_reason(tx, SUSPENDED_FOR_RECOVERY)


def _start_surveys(tx: Transaction, surveys: Iterable[Survey]) -> None:
    for survey in sorted(surveys, key=lambda each: each.platform):
        wake_up = WakeUp(Duty.SURVEY, survey.platform)
        recovery.add(tx, [survey])
        duties.register(tx, [wake_up])
        duties.schedule(tx, wake_up, tx.now)


def _mark_unsent_as_unknown(lifecycle: Lifecycle, platform: str) -> None:
    """Treat the job's unsent attempts on this platform as creates with an unknown outcome.

    They were about to be sent when the backup was taken, so they probably have been sent since.
    """
    for attempt in lifecycle.live():
        if attempt.platform == platform and attempt.unsent:
            lifecycle.update(
                replace(attempt, doubt_until=lifecycle.now, sent_at=attempt.created_at)
            )


def _adopt_remote_jobs(
    context: Context, changes: Changes, found: dict[str, list[RecoveredJob]]
) -> None:
    """Update each job from the remote jobs found for it, and record the rest as strays."""
    tx = changes.tx
    snapshot, lifecycles = Snapshot.read(tx, context.config), changes.open(found)
    placement = snapshot.placement
    pairs = [
        (lifecycles[job_id].job, document)
        for job_id, document in jobs.documents(tx, list(found)).items()
    ]
    requests = dict(zip((job.id for job, _ in pairs), snapshot.requests(pairs), strict=True))
    for job_id, lifecycle in lifecycles.items():
        request, was_blocked = requests.get(job_id), lifecycle.job.blockers
        findings = _candidates_first(found[job_id], request, placement)
        for stray in rebuild_attempts(
            lifecycle, findings, partial(_likely_spec, request, placement)
        ):
            strays.record_stray(tx, stray.platform, stray.sighting, job_id)
        if was_blocked and not lifecycle.job.blockers:
            dependencies.remove_all_of_job(tx, job_id)


def _candidates_first(
    findings: Sequence[RecoveredJob], request: fit.Request | None, placement: Placement
) -> list[RecoveredJob]:
    """Sort the findings so that those on platforms that the job may use come first.

    Two configured platforms that share an account both list the same remote job.
    """

    def is_not_candidate(finding: RecoveredJob) -> bool:
        platform = placement.capacities[finding.platform].platform
        return request is not None and not fit.is_candidate(request.document, platform)

    return sorted(findings, key=is_not_candidate)


def _likely_spec(request: fit.Request | None, placement: Placement, platform: str) -> Spec:
    """Return the spec that placement would choose on this platform, or else an unknown spec.

    This is a guess, because status reports do not say which spec a remote job has.
    """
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
