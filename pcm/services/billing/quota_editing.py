"""Replaces or removes exactly one quota, as the console's form does.

`quota_admin.set_quota` cannot clear a figure, and `quota_admin.remove` cannot remove a permanent
quota without the temporary one.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from pcm.domain.billing.quota import Quota, describe_subject
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.services.billing import budgets, quota_admin
from pcm.services.shared.context import Context
from pcm.store import ledger, quotas
from pcm.store.database import Lock, Transaction


class Edit(NamedTuple):
    quota: Quota
    """The quota as it is to be, apart from its expiry. If it is empty, it is removed."""
    expires: timedelta | datetime | None
    replaces: Quota | None
    """The stored quota that the operator was looking at, or None if they are adding one."""


class Choices(NamedTuple):
    """What a quota may name, and the time zone in which its expiry is written."""

    platforms: list[str]
    accelerators: list[str]
    timezone: str


def choices(context: Context) -> Choices:
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        known = quota_admin.KnownNames(context, tx)
        return Choices(sorted(known.platforms), known.accelerators, str(ledger.zone(tx)))


def stored(context: Context, which: Quota, *, temporary: bool) -> Quota:
    """Return the quota that has the subject and the filter of `which`, or raise `NotFound`."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        if found := _stored(tx, which, temporary=temporary):
            return found
    who = describe_subject(which.scope, which.subject)
    raise NotFound(f"no such quota is set for {who}; it has expired or been removed")


def jobs_stopped_by(context: Context, edit: Edit) -> list[str]:
    """Check the edit, and return the running jobs that a budget would stop because of it."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        new, before = _checked(context, tx, edit), quotas.budgets(tx)
        after = [*(each for each in before if each != edit.replaces), new]
        return sorted(budgets.jobs_over(tx, after) - budgets.jobs_over(tx, before))


def save(context: Context, edit: Edit, by: str) -> None:
    """Raise `Refused` if the stored quota is not the one that the edit replaces."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        new = _checked(context, tx, edit)
        quota_admin.save_many(tx, [(edit.replaces, None if new.empty else new)], by)
    context.wake([WakeUp(Duty.PLACE)])


def _checked(context: Context, tx: Transaction, edit: Edit) -> Quota:
    """Return the quota that the edit would store."""
    new, old = edit.quota, edit.replaces
    # A quota can outlive the organisation or the platform that it names, and must stay editable.
    if old is None:
        quota_admin.check_names(context, tx, (new.scope, new.subject), new.narrowing)
    new = replace(new, expires_at=quota_admin.expiry_time(tx, edit.expires))
    if _stored(tx, new, temporary=new.temporary) != old:
        who = describe_subject(new.scope, new.subject)
        raise Refused(
            f"the quota of {who} has just been changed; look at it again"
            if old
            else f"{who} has such a quota already; edit that one"
        )
    return new


def _stored(tx: Transaction, which: Quota, *, temporary: bool) -> Quota | None:
    alike = quota_admin.same_subject_and_narrowing(tx, which)
    return next((each for each in alike if each.temporary == temporary), None)
