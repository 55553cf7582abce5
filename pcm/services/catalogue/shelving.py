"""Lets operators price, shelve and unshelve specs. Of several, all are changed or none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal

from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.services.catalogue import spec_edits
from pcm.services.shared.context import Context
from pcm.store import duties, specs
from pcm.store.database import Lock, Transaction


def set_price(
    context: Context, ids: Sequence[int], price: Decimal, by: str, reason: str | None
) -> list[Spec]:
    context.require(Action.ADMINISTER)
    return _edit(context, ids, "price", lambda old: _with_price(old, price), by, reason)


def shelve(
    context: Context, ids: Sequence[int], price: Decimal | None, by: str, reason: str | None
) -> list[Spec]:
    """Put specs on the shelf, so that jobs can be placed on them, and set their price if given."""
    context.require(Action.ADMINISTER)

    def shelved(old: Spec) -> Spec:
        if not old.available:
            raise Refused(f"{old.platform} no longer offers the spec {old.id}")
        return replace(old if price is None else _with_price(old, price), status=Shelf.ON)

    return _edit(context, ids, "shelve", shelved, by, reason)


def unshelve(context: Context, ids: Sequence[int], by: str, reason: str | None) -> list[Spec]:
    """Take specs off the shelf, so that no more jobs are placed on them."""
    context.require(Action.ADMINISTER)
    return _edit(context, ids, "unshelve", lambda old: replace(old, status=Shelf.OFF), by, reason)


def save_prices(tx: Transaction, prices: Sequence[tuple[Spec, Decimal | None]], by: str) -> None:
    """Set the prices of locked specs. The caller must own `Lock.PLACEMENT`.

    None gives a price back to the platform. Only a sync knows the platform's `price_factor`, so one
    is made due, and the old price holds until then.
    """
    pairs = [(x, _without_price(x) if y is None else _with_price(x, y)) for x, y in prices]
    spec_edits.change(tx, "price", pairs, by)
    for platform in sorted({spec.platform for spec, price in prices if price is None}):
        duties.make_due_unless_locked(tx, WakeUp(Duty.SYNC, platform))


def require_specs(tx: Transaction, ids: Sequence[int], *, lock: bool = False) -> list[Spec]:
    """Return the specs in the order of their ids, or raise `NotFound` with each unknown id."""
    found = specs.get(tx, ids, lock=lock)
    if unknown := sorted(set(ids) - {spec.id for spec in found}):
        raise NotFound(f"there is no spec {' or '.join(map(str, unknown))}")
    return found


def _edit(
    context: Context,
    ids: Sequence[int],
    action: str,
    edit: Callable[[Spec], Spec],
    by: str,
    reason: str | None,
) -> list[Spec]:
    """Apply `edit` to each spec, store the results with their audit entries, and return them.

    If `edit` refuses any, nothing is stored, and the error has every refusal.
    """
    with context.db.write() as tx:
        # The lock waits for any placing pass that is under way, so no job is admitted with the old
        # price or status after this function returns.
        tx.lock(Lock.PLACEMENT)
        pairs, refusals = [], []
        for old in require_specs(tx, ids, lock=True):
            try:
                pairs.append((old, edit(old)))
            except Refused as refusal:
                refusals.append(str(refusal))
        if refusals:
            raise Refused("; ".join(refusals))
        spec_edits.change(tx, action, pairs, by, reason)
    context.wake([WakeUp(Duty.PLACE)])
    return [new for _, new in pairs]


def _with_price(spec: Spec, price: Decimal) -> Spec:
    return replace(spec, unit_price=price, priced_by_operator=True)


def _without_price(spec: Spec) -> Spec:
    kept_until_sync = None if spec.price is None else spec.unit_price
    return replace(spec, unit_price=kept_until_sync, priced_by_operator=False)
