"""Queries for reservations. Writers must own `Lock.PLACEMENT`."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from pcm.domain.placement.consumption import Owner
from pcm.domain.placement.reservations import Reservation
from pcm.store import bulk, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.placing import reservations

_LEVELS = ("user", "org", "platform")
_OF_OWNERS = rows.select_records(reservations, Reservation).where(
    sa.or_(*(among(reservations.c[level], name=level) for level in _LEVELS))
)
_DELETE = reservations.delete().where(among(reservations.c.job_id))


def of_owners(tx: Transaction, owners: Collection[Owner]) -> list[Reservation]:
    """Return the users' own reservations, and those with claims in the others' pools."""
    names = {level: [owner.name for owner in owners if owner.level == level] for level in _LEVELS}
    return rows.fetch(tx, _OF_OWNERS, Reservation, **names)


def replace(tx: Transaction, job_ids: Sequence[str], new: Iterable[Reservation]) -> None:
    """Delete these jobs' reservations, and add the new ones."""
    if job_ids:
        tx.run(_DELETE, among=job_ids)
    bulk.insert(tx, reservations, [_row(each) for each in new])


def _row(reservation: Reservation) -> dict[str, Any]:
    names = dict(reservation.owners)
    return vars(reservation) | {"org": names.get("org"), "platform": names.get("platform")}
