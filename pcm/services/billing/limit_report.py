"""Reports who is nearest to a quota or a budget.

It shows the same subjects and figures as `quota_admin.show`, but only where there is a limit. To be
fast for thousands of users, it counts no waiting jobs, and has the database add up the charges.
"""

from collections import defaultdict
from collections.abc import Sequence

from pcm.domain.billing.accounts import Usage
from pcm.domain.billing.ledger import month_of
from pcm.domain.billing.limit_use import LimitUse, uses_of
from pcm.domain.billing.quota import Measure, QuotaFilter, Scope, Subjects, UsageKey
from pcm.domain.billing.quota_check import QuotaChecker, Subject
from pcm.domain.identity.policy import Action, Owners
from pcm.domain.identity.users import folded
from pcm.services.shared import metering
from pcm.services.shared.context import Context
from pcm.store import access, ledger, quotas, spending, usage
from pcm.store.database import Transaction


def fullest_first(context: Context, scope: Scope | None = None, search: str = "") -> list[LimitUse]:
    """Return the use of the limits that the caller may see, of subjects whose name has `search`."""
    owners, wanted = context.require(Action.READ_USAGE), folded(search)
    with context.db.read() as tx:
        month = month_of(tx.now, ledger.zone(tx))
        checker, subjects = _of_owners(tx, owners) if owners else _of_everybody(tx, month)
        found = [
            use
            for kind, name in subjects
            if name and scope in (None, kind) and wanted in folded(name)
            for use in uses_of(checker, kind, name)
        ]
        _add_charges(tx, month, found)
    return sorted(found, key=lambda use: (-use.fullness, use.scope, use.subject))


def _of_everybody(tx: Transaction, month: str) -> tuple[QuotaChecker, set[Subject]]:
    checker = QuotaChecker(quotas.every(tx), _live_usage(tx, None), tx.now)
    subjects = checker.subjects()
    with_defaults = [scope for scope in Scope if checker.limits(scope, None)]
    for payer in spending.by_payer(tx, month, None) if with_defaults else ():
        names = {Scope.USER: payer.user, Scope.ORG: payer.org}
        subjects.update((scope, names[scope]) for scope in with_defaults)
    return checker, subjects


def _of_owners(tx: Transaction, owners: Owners) -> tuple[QuotaChecker, set[Subject]]:
    """A member sees an organisation's totals too, because its limits can hold their jobs."""
    orgs = sorted(owners.orgs | access.memberships(tx, [owners.user])[owners.user])
    checker = QuotaChecker(quotas.of_subjects(tx, ["", owners.user, *orgs]), {}, tx.now)
    subjects: set[Subject] = set()
    for of in (Subjects(Scope.USER, [owners.user]), Subjects(Scope.ORG, orgs)):
        measured: set[Subject] = {(of.scope, name) for name in of.names}
        checker.add_usage(_live_usage(tx, of), only=measured)
        subjects |= measured
    return checker, subjects


def _live_usage(tx: Transaction, of: Subjects | None) -> dict[UsageKey, Usage]:
    used = defaultdict(Usage, metering.measure(tx, usage.active_usage(tx, of), money=False))
    metering.add_live_costs(tx, used, ledger.zone(tx), of)
    return used


def _add_charges(tx: Transaction, month: str, uses: Sequence[LimitUse]) -> None:
    """Add the month's charges to each use that has a budget, with one query for each filter."""
    alike: defaultdict[tuple[Scope, QuotaFilter], list[LimitUse]] = defaultdict(list)
    for use in uses:
        if Measure.BUDGET in use.limits:
            alike[use.scope, use.narrowing].append(use)
    for (scope, narrowing), same in alike.items():
        charged = spending.within(tx, month, Subjects(scope, [x.subject for x in same]), narrowing)
        for use in same:
            use.used.spent += charged.get(use.subject, 0)
