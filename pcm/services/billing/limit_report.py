"""Reports who is nearest to a quota or a budget.

It shows the same subjects and figures as `quota_admin.show`, but only where there is a limit. It
does not count waiting jobs, which would mean reading the whole queue.
"""

from pcm.domain.billing.limit_use import LimitUse, uses_of
from pcm.domain.billing.quota import Scope
from pcm.domain.billing.quota_check import QuotaChecker, Subject
from pcm.domain.identity.policy import Action, Owners
from pcm.domain.identity.users import folded
from pcm.services.shared import metering
from pcm.services.shared.context import Context
from pcm.store import access, quotas, usage
from pcm.store.database import Transaction


def fullest_first(context: Context, scope: Scope | None = None, search: str = "") -> list[LimitUse]:
    """Return the use of the limits that the caller may see, of subjects whose name has `search`."""
    owners = context.require(Action.READ_USAGE)
    with context.db.read() as tx:
        checker, subjects = _of_owners(tx, owners) if owners else _of_everybody(tx)
    wanted = folded(search)
    found = [
        use
        for kind, name in subjects
        if name and scope in (None, kind) and wanted in folded(name)
        for use in uses_of(checker, kind, name)
    ]
    return sorted(found, key=lambda use: (-use.fullness, use.scope, use.subject))


def _of_everybody(tx: Transaction) -> tuple[QuotaChecker, set[Subject]]:
    checker = metering.quota_checker(tx, quotas.every(tx), usage.active_usage(tx))
    return checker, checker.subjects()


def _of_owners(tx: Transaction, owners: Owners) -> tuple[QuotaChecker, set[Subject]]:
    """A member sees an organisation's totals too, because its limits can hold their jobs."""
    orgs = sorted(owners.orgs | access.memberships(tx, [owners.user])[owners.user])
    checker = QuotaChecker(quotas.of_subjects(tx, ["", owners.user, *orgs]), {}, tx.now)
    subjects: set[Subject] = set()
    for scope, names in ((Scope.USER, [owners.user]), (Scope.ORG, orgs)):
        measured: set[Subject] = {(scope, name) for name in names}
        checker.add_usage(metering.measure_subjects(tx, scope, names, names), only=measured)
        subjects |= measured
    return checker, subjects
