"""Makes the installation agree with a declaration, in one transaction.

A dry run makes the same changes and then rolls them back, so it fails wherever a real run would.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from pcm.domain.declaration.difference import Difference
from pcm.domain.declaration.document import Declaration
from pcm.domain.declaration.report import ApplyReport
from pcm.domain.declaration.state import Section
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import InvalidInput, NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.identity.users import User, folded
from pcm.domain.parsing.field_errors import FieldError
from pcm.services.billing import quota_admin
from pcm.services.catalogue import access, shelving
from pcm.services.declaration import exporting
from pcm.services.identity.users import add_many, require_usable_name, save_user
from pcm.services.shared.context import Context
from pcm.store import specs
from pcm.store.database import Lock, Transaction


class _RollBack(Exception):
    """Ends the transaction of a dry run."""


def apply(
    context: Context, declaration: Declaration, by: str, *, dry_run: bool, prune: bool
) -> ApplyReport:
    context.require(Action.ADMINISTER)
    with suppress(_RollBack), context.db.write() as tx:
        # Every edit of these records takes one of these locks, so what is read below stays true.
        for lock in (Lock.PLACEMENT, Lock.BUDGETS, Lock.USERS):
            tx.lock(lock)
        stored = exporting.read(context, tx)
        signed_in = {name for name, user in stored.users.items() if user.oidc_subject}
        try:
            difference = Difference(
                declaration, stored.state, stored.specs, prune=prune, signed_in=signed_in
            )
            _check_quotas(context, tx, declaration, difference)
            difference.require_no_lockout(context.principal)
            _store_users(tx, declaration, difference, stored.users, by)
        except FieldError as error:
            raise declaration.invalid(error) from None
        _store_rules(tx, difference, by)
        if dry_run:
            raise _RollBack
    report = difference.report(dry_run=dry_run)
    if report.changes and not dry_run:
        context.wake([WakeUp(Duty.PLACE)])
    return report


def _check_quotas(
    context: Context, tx: Transaction, declaration: Declaration, difference: Difference
) -> None:
    known = quota_admin.KnownNames(context, tx)
    for index, entry in enumerate(declaration.quotas or ()):
        if entry.org:
            difference.require_org(entry.org, Section.QUOTAS.value, index, "org")
        with _blaming(Section.QUOTAS.value, index):
            known.check(entry.quota().narrowing)


def _store_users(
    tx: Transaction,
    declaration: Declaration,
    difference: Difference,
    users: dict[str, User],
    by: str,
) -> None:
    positions = {entry.name: index for index, entry in enumerate(declaration.users or ())}
    namesakes, added = {folded(name): user for name, user in users.items()}, []
    for _, (name, role, disabled) in difference.pairs(Section.USERS):
        if old := users.get(name):
            save_user(tx, old, replace(old, role=role, disabled=disabled), by)
            continue
        with _blaming(Section.USERS.value, positions[name], "name"):
            require_usable_name(name, namesakes.get(folded(name)))
        added.append(User(name=name, role=role, disabled=disabled, created_at=tx.now))
    add_many(tx, added, by)


def _store_rules(tx: Transaction, difference: Difference, by: str) -> None:
    """Store all but the users. An organisation must exist for as long as a scene names it."""
    orgs, scenes = difference.pairs(Section.ORGS), difference.pairs(Section.SCENES)
    prices = {(x or y).spec_id: y and y.amount for x, y in difference.pairs(Section.PRICES)}
    quota_admin.save_many(tx, difference.pairs(Section.QUOTAS), by)
    for old, new in orgs:
        if new:
            access.save_org(tx, by, "edit" if old else "add", old, new)
    # A sync locks specs in id order. Taking them all now, in that order, avoids deadlock with it.
    catalogue = specs.search(tx, lock=True) if scenes or prices else []
    for old, new in scenes:
        access.save_scene(tx, by, old, new)
    for old, new in orgs:
        if not new:
            access.delete_org(tx, by, old, difference.wanted.scenes.values())
    shelving.save_prices(
        tx, [(spec, prices[spec.id]) for spec in catalogue if spec.id in prices], by
    )


@contextmanager
def _blaming(*path: str | int) -> Iterator[None]:
    """Turn another service's objection into an error about the entry at `path`."""
    try:
        yield
    except (InvalidInput, NotFound, Refused) as error:
        raise FieldError(str(error), *path) from None
