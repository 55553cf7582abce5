"""Sets and removes quotas, and reports how much of each is used.

Jobs are checked against quotas during placement, by `pcm.domain.billing.quota_check`.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property

from pcm.domain.audit import AuditEntry
from pcm.domain.billing.accounts import Account
from pcm.domain.billing.quota import Measure, Quota, QuotaFilter, Scope, describe_subject
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.cards import ACCELERATORS
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Forbidden, InvalidInput, NotFound
from pcm.domain.events import format_time
from pcm.domain.identity.policy import Action, Owners
from pcm.domain.kinds import Kind
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.services.billing import budgets
from pcm.services.shared import lookups, metering, permissions
from pcm.services.shared.context import Context
from pcm.store import access, audit, ledger, ownership, quotas, specs, usage
from pcm.store.database import Lock, Transaction

Subject = tuple[Scope, str | None]


def set_quota(
    context: Context, given: Quota, expires: timedelta | datetime | None, by: str
) -> Quota:
    """Set the figures that `given` specifies, keep the others, and return the resulting quota."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        # The lock waits for any placing pass that is under way, so no job is admitted under the old
        # quota after this function returns.
        tx.lock(Lock.PLACEMENT)
        budgets.lock_for_editing(tx)
        check_names(context, tx, (given.scope, given.subject), given.narrowing)
        given = replace(given, expires_at=expiry_time(tx, expires))
        old = next(
            (x for x in same_subject_and_narrowing(tx, given) if x.temporary == given.temporary),
            None,
        )
        new = replace(old or given, **{k: v for k, v in vars(given).items() if v is not None})
        _save_and_audit(tx, "set", old, new, by)
    context.wake([WakeUp(Duty.PLACE)])
    return new


def remove(
    context: Context, which: Quota, measures: Collection[Measure], by: str, *, temporary: bool
) -> list[Quota]:
    """Remove the given measures from a quota, or all of them if none is given.

    With `temporary`, only the temporary quota is changed; otherwise the permanent one is too.
    Return the changed quotas as they were before. Raise `NotFound` if there was nothing to remove.
    """
    context.require(Action.ADMINISTER)
    cleared = {measure.value: None for measure in measures or Measure}
    if Measure.BUDGET in cleared:
        cleared["stop_running"] = None
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        budgets.lock_for_editing(tx)
        found = [
            old for old in same_subject_and_narrowing(tx, which) if old.temporary or not temporary
        ]
        pairs = [(old, replace(old, **cleared)) for old in found]  # type: ignore[arg-type]
        changed = [(old, new) for old, new in pairs if old != new]
        if not changed:
            who = describe_subject(which.scope, which.subject)
            raise NotFound(f"no such quota is set for {who}; `pcm quota list` shows those that are")
        for old, new in changed:
            _save_and_audit(tx, "remove", old, new, by)
    context.wake([WakeUp(Duty.PLACE)])
    return [old for old, _ in changed]


def save_many(tx: Transaction, pairs: Sequence[tuple[Quota | None, Quota | None]], by: str) -> None:
    """Store (old, new) pairs of quotas, where None stands for no quota.

    The caller must own `Lock.PLACEMENT`, and have checked the names.
    """
    if pairs:
        budgets.lock_for_editing(tx)
    for old, new in pairs:
        if new:
            _save_and_audit(tx, "set", old, new, by)
        elif old:
            empty = Quota(scope=old.scope, subject=old.subject, narrowing=old.narrowing)
            _save_and_audit(tx, "remove", old, replace(empty, expires_at=old.expires_at), by)


def list_quotas(context: Context) -> list[Quota]:
    """Return every quota or, to a user, those that can limit a job that the user may read."""
    owners = context.require(Action.READ_USAGE)
    with context.db.read() as tx:
        if owners is None:
            return quotas.every(tx)
        orgs = owners.orgs | access.memberships(tx, [owners.user])[owners.user]
        own = {Scope.USER: {owners.user}, Scope.ORG: orgs}
        return [x for x in quotas.every(tx) if x.subject is None or x.subject in own[x.scope]]


def show(context: Context, subject: Subject | None, narrowing: QuotaFilter) -> list[Account]:
    """Return the usage and limits of one subject, or of every subject if `subject` is None.

    Each subject gets an account for `narrowing`, and then one for each of its limits whose
    narrowing overlaps that. A user is followed by those of their organisations that have limits,
    because these can block the user's jobs too.
    """
    owners = context.require(Action.READ_USAGE)
    if owners and subject:
        _require_own_subject(context, owners, subject)
    with context.db.read() as tx:
        check_names(context, tx, subject, narrowing)
        used = metering.measure(tx, usage.active_usage(tx), money=True)
        quota_checker, waiting = QuotaChecker(quotas.every(tx), used, tx.now), _waiting_jobs(tx)
        if subject is None and owners is None:
            everyone = quota_checker.subjects() | waiting.keys()
            subjects = sorted(everyone, key=lambda x: (x[0] is Scope.ORG, x[1] or ""))
        else:
            first = subject or (Scope.USER, context.principal.user)
            user = first[1] if first[0] is Scope.USER else None
            orgs = sorted(access.memberships(tx, [user])[user]) if user else []
            shown = [name for name in orgs if quota_checker.limits(Scope.ORG, name)]
            if owners and subject is None:
                shown = sorted(owners.orgs.union(shown))
            subjects = [first, *((Scope.ORG, name) for name in shown)]
        accounts = [
            account
            for x in subjects
            for account in _accounts_of(x, narrowing, quota_checker, waiting.get(x, Counter()))
            if account.subject or account.limits or subject
        ]
        return _without_others_jobs(tx, accounts, owners) if owners else accounts


def _require_own_subject(context: Context, owners: Owners, subject: Subject) -> None:
    scope, name = subject
    if scope is Scope.USER:
        permissions.own_subject(context, name)
    elif name not in owners.orgs:
        raise Forbidden(
            f"{quoted(owners.user)} does not manage the organisation {quoted(name or '')}"
        )


def _without_others_jobs(tx: Transaction, accounts: list[Account], owners: Owners) -> list[Account]:
    """Keep the totals, but leave among the `holders` only the jobs that the caller may read."""
    found = ownership.of(tx, {job_id for each in accounts for job_id in each.holders})
    readable = {job_id for job_id, owner in found.items() if owners.cover(owner.user, owner.org)}
    return [replace(x, holders=tuple(filter(readable.__contains__, x.holders))) for x in accounts]


def _accounts_of(
    subject: Subject, requested: QuotaFilter, quota_checker: QuotaChecker, waiting: Counter[Kind]
) -> Iterator[Account]:
    limits = quota_checker.limits(*subject)
    overlapping = (x.quota.narrowing for x in limits if x.quota.narrowing.overlaps(requested))
    for narrowing in dict.fromkeys([requested, *overlapping]):
        used = quota_checker.used(*subject, narrowing)
        yield Account(
            scope=subject[0],
            subject=subject[1],
            narrowing=narrowing,
            jobs=used.jobs,
            cards=used.cards,
            spent=used.spent,
            reserved=used.reserved,
            holders=tuple(sorted(set(used.holders))),
            waiting=sum(waiting[kind] for kind in narrowing.kinds or Kind),
            limits={x.measure: x for x in limits if x.quota.narrowing == narrowing},
        )


def _waiting_jobs(tx: Transaction) -> dict[Subject, Counter[Kind]]:
    """Count, by kind, each user's and organisation's active jobs that have no live attempt."""
    found: dict[Subject, Counter[Kind]] = {}
    for (org, user), kind, count in usage.waiting(tx):
        for scope, name in ((Scope.USER, user), (Scope.ORG, org)):
            if name:
                found.setdefault((scope, name), Counter())[kind] += count
    return found


def check_names(
    context: Context, tx: Transaction, subject: Subject | None, narrowing: QuotaFilter
) -> None:
    """Raise `NotFound` for an unknown organisation, platform or accelerator.

    A misspelt name would give a quota that limits nothing, or a count that is always 0.
    """
    if subject and subject[0] is Scope.ORG and subject[1]:
        _require_known("organisation", subject[1], [org.name for org in access.all_orgs(tx)])
    KnownNames(context, tx).check(narrowing)


class KnownNames:
    """The platforms and accelerators that a quota may name. Each list is read at most once."""

    def __init__(self, context: Context, tx: Transaction) -> None:
        self._context, self._tx = context, tx

    def check(self, narrowing: QuotaFilter) -> None:
        """Raise `NotFound` for an unknown platform or accelerator."""
        for name in narrowing.platforms:
            _require_known("platform", name, self.platforms)
        for name in set(narrowing.accelerators) - set(ACCELERATORS):
            _require_known("accelerator", name, self.accelerators)

    @cached_property
    def platforms(self) -> list[str]:
        return list(lookups.known_platforms(self._tx, self._context.config))

    @cached_property
    def accelerators(self) -> list[str]:
        offered = {spec.accelerator for spec in specs.search(self._tx) if spec.accelerator}
        return sorted({*ACCELERATORS, *offered})


def _require_known(noun: str, name: str, known: list[str]) -> None:
    if name not in known:
        advice = f"; {suggestion(name, known)}" if known else ""
        raise NotFound(f"there is no {noun} {quoted(name)}{advice}")


def expiry_time(tx: Transaction, expires: timedelta | datetime | None) -> datetime | None:
    """Return when a quota expires. A time without an offset is in the installation's time zone."""
    if not isinstance(expires, datetime):
        return tx.now + expires if expires else None
    moment = expires if expires.tzinfo else expires.replace(tzinfo=ledger.zone(tx))
    if moment <= tx.now:
        raise InvalidInput(f"expires: {format_time(moment)} has passed", field="expires")
    return moment


def same_subject_and_narrowing(tx: Transaction, quota: Quota) -> list[Quota]:
    """Return the stored quotas for this subject and narrowing: one permanent, one temporary.

    Either or both may be absent.
    """
    key = (quota.scope, quota.subject, quota.narrowing)
    named = quotas.of_subjects(tx, [quota.subject or ""])
    return [x for x in named if (x.scope, x.subject, x.narrowing) == key]


def _save_and_audit(tx: Transaction, action: str, old: Quota | None, new: Quota, by: str) -> None:
    if new == old:
        return
    quotas.put(tx, new)
    entry = AuditEntry(
        at=tx.now,
        actor=by,
        topic="quota",
        subject=describe_subject(new.scope, new.subject),
        action=action,
        old=old.to_json() if old else None,
        new=None if new.empty else new.to_json(),
    )
    audit.add(tx, [entry])
