"""Adds, lists, pauses, resumes and removes schedules."""

import json
from dataclasses import replace
from datetime import datetime

from pcm.domain.audit import AuditEntry
from pcm.domain.errors import Forbidden, InvalidInput, NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import Principal
from pcm.domain.jobs.document import owner
from pcm.domain.jobs.pipelines import overall_state
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.schedules import documents
from pcm.domain.schedules.documents import Runnable
from pcm.domain.schedules.records import (
    MAX_JOBS_A_DAY,
    MAX_SCHEDULES,
    Overlap,
    Rights,
    Schedule,
    ScheduleRecord,
)
from pcm.domain.schedules.timetable import Timetable, parse_cron
from pcm.services.schedules import runs
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.services.transfers import snapshots
from pcm.store import audit, ledger, schedules
from pcm.store.database import Lock, Transaction
from pcm.store.schedules import ScheduleKey

_AUDITED = ("cron", "timezone", "overlap")
_PAST = ("created_at", "restored_at", "last_at", "last_outcome", "last_message", "last_run")


def add(
    context: Context,
    name: str,
    document: Runnable,
    *,
    cron: str,
    timezone: str | None,
    overlap: Overlap,
    update: bool,
    by: str,
) -> Schedule:
    """Store a schedule, if both the caller and its user could submit its document now.

    With `update`, it takes the place of the user's schedule of that name, if there is one.
    """
    document = runs.as_submitted(context, document)
    its_jobs, cron = documents.jobs_of(document), parse_cron(cron)
    key, rights = ScheduleKey(owner(its_jobs[0]), name), _rights_of(context.principal)
    with context.db.write() as tx:
        timetable = Timetable(cron, timezone or str(ledger.zone(tx)))
        _check_rate(timetable, len(its_jobs))
        next_at = timetable.after(tx.now)
        if runs.is_disabled(tx, key.user):
            raise Refused(f"the user {quoted(key.user)} is disabled, so nothing would run")
        first_run = documents.for_occurrence(document, name, next_at)
        warnings = runs.check(runs.as_owner(context, tx, key.user, rights), tx, first_run)

        tx.lock(Lock.SCHEDULES)
        old = schedules.lock(tx, key)
        if old and not update:
            raise Refused(f"there is a schedule {name} already; to change it, give --update")
        if not old and schedules.count(tx, key.user) >= MAX_SCHEDULES:
            raise Refused(f"a user may have {MAX_SCHEDULES} schedules; remove one first")
        record = ScheduleRecord(
            user=key.user,
            name=name,
            cron=cron,
            timezone=timetable.timezone,
            overlap=overlap,
            document=document.to_json(),
            folder=document.folder,
            rights=rights,
            created_at=tx.now,
            next_at=next_at,
            planned_at=tx.now,
        )
        if old:
            record = _in_place_of(old, record)
        schedules.put(tx, record)
        snapshots.pin(tx, _holder(key), its_jobs)
        _audit(tx, by, "update" if old else "add", key, old, record)
        return replace(_view(tx, record), warnings=warnings)


def list_schedules(context: Context, user: str | None) -> list[Schedule]:
    """Return a user's schedules. With None, an operator gets everybody's and others their own."""
    if context.require(Action.KEEP_SCHEDULES):
        user = permissions.own_subject(context, user)
    with context.db.read() as tx:
        return [_view(tx, each) for each in schedules.listed(tx, user)]


def set_paused(context: Context, user: str, name: str, by: str, *, paused: bool) -> Schedule:
    """Pause or resume a schedule. What was due during the pause is not caught up."""
    key = _own_key(context, user, name)
    with context.db.write() as tx:
        record = _lock(tx, key)
        if paused != (record.next_at is None):
            next_at: datetime | None = None
            if not paused:
                next_at = Timetable(record.cron, record.timezone).after(tx.now)
            schedules.update(tx, key, next_at=next_at, planned_at=tx.now)
            _audit(tx, by, "pause" if paused else "resume", key)
            record = replace(record, next_at=next_at)
        return _view(tx, record)


def remove(context: Context, user: str, name: str, by: str) -> None:
    """Delete a schedule. The runs that it has submitted go on."""
    key = _own_key(context, user, name)
    with context.db.write() as tx:
        record = _lock(tx, key)
        schedules.remove(tx, key)
        snapshots.unpin(tx, _holder(key))
        _audit(tx, by, "remove", key, record)


def _in_place_of(old: ScheduleRecord, new: ScheduleRecord) -> ScheduleRecord:
    """Return the new record with the old one's past, and any pause or occurrence that is due."""
    same_times = (old.cron, old.timezone) == (new.cron, new.timezone)
    timing = ("next_at", "planned_at") if same_times or old.next_at is None else ()
    return replace(new, **{name: getattr(old, name) for name in (*_PAST, *timing)})


def _rights_of(caller: Principal) -> Rights:
    if caller.direct:
        return Rights.DIRECT
    return Rights.PLAIN_USER if caller.on_behalf_of else Rights.OWNER


def _check_rate(timetable: Timetable, jobs_in_a_run: int) -> None:
    if (total := timetable.runs_in_a_day() * jobs_in_a_run) > MAX_JOBS_A_DAY:
        raise InvalidInput(
            f"cron: this would submit {total:,} jobs in a day, and a schedule may submit"
            f" {MAX_JOBS_A_DAY:,}; run it less often, or with fewer jobs",
            field="cron",
        )


def _own_key(context: Context, user: str, name: str) -> ScheduleKey:
    owners = context.require(Action.KEEP_SCHEDULES)
    if owners and user != owners.user:
        raise Forbidden(f"{quoted(owners.user)} may not change another user's schedule")
    return ScheduleKey(user, name)


def _lock(tx: Transaction, key: ScheduleKey) -> ScheduleRecord:
    if record := schedules.lock(tx, key):
        return record
    known = [each.name for each in schedules.listed(tx, key.user)]
    advice = f"; {suggestion(key.name, known)}" if known else ""
    raise NotFound(f"{quoted(key.user)} has no schedule {quoted(key.name)}{advice}")


def _holder(key: ScheduleKey) -> str:
    return json.dumps(["schedule", *key])


def _view(tx: Transaction, record: ScheduleRecord) -> Schedule:
    states = runs.latest_jobs(tx, record.last_run).values()
    return Schedule(
        **{name: value for name, value in vars(record).items() if name in Schedule.__annotations__},
        paused=record.next_at is None,
        last_run_state=overall_state(states) if states else None,
    )


def _audit(
    tx: Transaction,
    by: str,
    action: str,
    key: ScheduleKey,
    old: ScheduleRecord | None = None,
    new: ScheduleRecord | None = None,
) -> None:
    def facts(record: ScheduleRecord | None) -> dict[str, str] | None:
        return {name: str(getattr(record, name)) for name in _AUDITED} if record else None

    entry = AuditEntry(
        at=tx.now,
        actor=by,
        topic="schedule",
        subject=" ".join(key),
        action=action,
        old=facts(old),
        new=facts(new),
    )
    audit.add(tx, [entry])
