"""Setting quotas, and showing what is used of them."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime, timedelta

from pcm.domain.audit import AuditEntry
from pcm.domain.billing.accounts import Account
from pcm.domain.billing.quota import Measure, Narrowing, Quota, Scope, whose
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.cards import ACCELERATORS
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import InvalidInput, NotFound
from pcm.domain.events import format_time
from pcm.domain.kinds import Kind
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.services.shared import lookups, metering
from pcm.services.shared.context import Context
from pcm.store import access, audit, ledger, quotas, specs, usage
from pcm.store.database import Lock, Transaction

Subject = tuple[Scope, str | None]


def set_quota(
    context: Context, given: Quota, expires: timedelta | datetime | None, by: str
) -> Quota:
    """Set the figures that `given` has, and keep the others."""
    with context.db.write() as tx:
        # Once this returns, no placing pass that began before it can still admit a job.
        tx.lock(Lock.PLACEMENT)
        _check_names(context, tx, (given.scope, given.subject), given.narrowing)
        given = replace(given, expires_at=_expiry(tx, expires))
        old = next((x for x in _like(tx, given) if x.temporary == given.temporary), None)
        new = replace(old or given, **{k: v for k, v in vars(given).items() if v is not None})
        _change(tx, "set", old, new, by)
    context.wake([WakeUp(Duty.PLACE)])
    return new


def remove(
    context: Context, which: Quota, measures: Collection[Measure], by: str, *, temporary: bool
) -> list[Quota]:
    """Remove these figures, or else all. Returns the quotas as they were."""
    cleared = {measure.value: None for measure in measures or Measure}
    if Measure.BUDGET in cleared:
        cleared["stop_running"] = None
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        found = [old for old in _like(tx, which) if old.temporary or not temporary]
        pairs = [(old, replace(old, **cleared)) for old in found]  # type: ignore[arg-type]
        changed = [(old, new) for old, new in pairs if old != new]
        if not changed:
            who = whose(which.scope, which.subject)
            raise NotFound(f"no such quota is set for {who}; `pcm quota list` shows those that are")
        for old, new in changed:
            _change(tx, "remove", old, new, by)
    context.wake([WakeUp(Duty.PLACE)])
    return [old for old, _ in changed]


def list_quotas(context: Context) -> list[Quota]:
    with context.db.read() as tx:
        return quotas.every(tx)


def show(context: Context, subject: Subject | None, narrowing: Narrowing) -> list[Account]:
    """Each subject's use within the narrowing, and then within each of its other limits'.

    A user's organisations follow, as their limits can hold the user's jobs too.
    """
    with context.db.read() as tx:
        _check_names(context, tx, subject, narrowing)
        used = metering.measure(tx, usage.active_usage(tx), money=True)
        quota_checker, waiting = QuotaChecker(quotas.every(tx), used, tx.now), _waiting(tx)
        if subject is None:
            everyone = quota_checker.subjects() | waiting.keys()
            subjects = sorted(everyone, key=lambda x: (x[0] is Scope.ORG, x[1] or ""))
        else:
            user = subject[1] if subject[0] is Scope.USER else None
            orgs = sorted(access.memberships(tx, [user])[user]) if user else []
            subjects = [
                subject,
                *((Scope.ORG, x) for x in orgs if quota_checker.limits(Scope.ORG, x)),
            ]
    return [
        account
        for each in subjects
        for account in _accounts_of(each, narrowing, quota_checker, waiting.get(each, Counter()))
        if account.subject or account.limits or subject
    ]


def _accounts_of(
    subject: Subject, asked: Narrowing, quota_checker: QuotaChecker, waiting: Counter[Kind]
) -> Iterator[Account]:
    limits = quota_checker.limits(*subject)
    others = (x.quota.narrowing for x in limits if x.quota.narrowing.overlaps(asked))
    for narrowing in dict.fromkeys([asked, *others]):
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


def _waiting(tx: Transaction) -> dict[Subject, Counter[Kind]]:
    found: dict[Subject, Counter[Kind]] = {}
    for (org, user), kind, count in usage.waiting(tx):
        for scope, name in ((Scope.USER, user), (Scope.ORG, org)):
            if name:
                found.setdefault((scope, name), Counter())[kind] += count
    return found


def _check_names(
    context: Context, tx: Transaction, subject: Subject | None, narrowing: Narrowing
) -> None:
    """A misspelt name would make a quota that limits nothing, or a count that is always 0."""
    if subject and subject[0] is Scope.ORG and subject[1]:
        _require("organisation", subject[1], [org.name for org in access.all_orgs(tx)])
    for name in narrowing.platforms:
        lookups.require_platform(context, tx, name)
    for name in set(narrowing.accelerators) - set(ACCELERATORS):
        offered = {spec.accelerator for spec in specs.search(tx) if spec.accelerator}
        _require("accelerator", name, sorted({*ACCELERATORS, *offered}))


def _require(noun: str, name: str, known: list[str]) -> None:
    if name not in known:
        advice = f"; {suggestion(name, known)}" if known else ""
        raise NotFound(f"there is no {noun} {quoted(name)}{advice}")


def _expiry(tx: Transaction, expires: timedelta | datetime | None) -> datetime | None:
    if not isinstance(expires, datetime):
        return tx.now + expires if expires else None
    moment = expires if expires.tzinfo else expires.replace(tzinfo=ledger.zone(tx))
    if moment <= tx.now:
        raise InvalidInput(f"expires: {format_time(moment)} has passed")
    return moment


def _like(tx: Transaction, quota: Quota) -> list[Quota]:
    """The lasting and the temporary quota of the same subject and narrowing."""
    key = (quota.scope, quota.subject, quota.narrowing)
    return [x for x in quotas.every(tx) if (x.scope, x.subject, x.narrowing) == key]


def _change(tx: Transaction, action: str, old: Quota | None, new: Quota, by: str) -> None:
    if new == old:
        return
    quotas.put(tx, new)
    change = AuditEntry(
        at=tx.now,
        actor=by,
        topic="quota",
        subject=whose(new.scope, new.subject),
        action=action,
        old=old.to_json() if old else None,
        new=None if new.empty else new.to_json(),
    )
    audit.add(tx, [change])
