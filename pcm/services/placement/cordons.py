"""Closes a platform to new jobs, and opens it again."""

from datetime import timedelta

from pcm.domain.audit import AuditEntry
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.views import Platform
from pcm.domain.platforms.state import Cordon
from pcm.services.shared import lookups, queries
from pcm.services.shared.context import Context
from pcm.store import attempts, audit, jobs, platforms
from pcm.store.database import Lock, Transaction


def cordon(
    context: Context,
    name: str,
    by: str,
    why: str | None,
    duration: timedelta | None,
    *,
    drain: bool,
) -> Platform:
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        new = Cordon(
            actor=by, reason=why, until=tx.now + duration if duration else None, drain=drain
        )
        _store_cordon(context, tx, name, by, why, new)
    context.wake([WakeUp(Duty.TICK)])
    return queries.get_platform(context, name)


def uncordon(context: Context, name: str, by: str, why: str | None) -> Platform:
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        _store_cordon(context, tx, name, by, why, None)
    context.wake([WakeUp(Duty.PLACE)])
    return queries.get_platform(context, name)


def to_be_drained(context: Context, name: str) -> list[JobRecord]:
    """Return the jobs that a drain would take back from the platform now."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        lookups.require_platform(context, tx, name)
        ids = {*attempts.pending_jobs(tx, [name]), *attempts.unsent_jobs(tx, name)}
        return jobs.get(tx, sorted(ids))


def _store_cordon(
    context: Context, tx: Transaction, name: str, by: str, why: str | None, new: Cordon | None
) -> None:
    # The lock waits for a placing pass that is under way, so no job is admitted after the cordon.
    tx.lock(Lock.PLACEMENT)
    platforms.register(tx, [lookups.require_platform(context, tx, name)])
    old = platforms.get(tx, name, lock=True).cordon_at(tx.now)
    platforms.update(tx, name, cordon=new)
    if new != old:
        change = AuditEntry(
            at=tx.now,
            actor=by,
            topic="platform",
            subject=name,
            reason=why,
            action="uncordon" if new is None else "drain" if new.drain else "cordon",
            old=old.to_json() if old else None,
            new=new.to_json() if new else None,
        )
        audit.add(tx, [change])
