"""Queries for strays: remote jobs that no live attempt accounts for."""

from collections.abc import Sequence

import sqlalchemy as sa

from pcm.domain.jobs.records import Stray
from pcm.store import rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.platforms import strays


def add(tx: Transaction, stray: Stray) -> bool:
    """Record a stray. Return True if it is new, or was marked as gone and is active again."""
    statement = (
        tx.insert(strays)
        .values(vars(stray))
        .on_conflict_do_update(
            index_elements=["platform", "remote_id"],
            set_={"gone_at": None},
            where=sa.false() if stray.gone_at else strays.c.gone_at.is_not(None),
        )
    )
    return tx.run(statement.returning(strays.c.remote_id)).first() is not None


def not_gone(tx: Transaction, platform: str | None = None) -> list[Stray]:
    """Return the strays that are not marked as gone, in the order in which they were found."""
    statement = rows.select_records(strays, Stray).where(strays.c.gone_at.is_(None))
    if platform is not None:
        statement = statement.where(strays.c.platform == platform)
    return rows.fetch(tx, statement.order_by(strays.c.found_at, strays.c.remote_id), Stray)


def mark_gone(tx: Transaction, platform: str, remote_ids: Sequence[str]) -> None:
    """Record that these strays are no longer active on the platform."""
    if remote_ids:
        these = (strays.c.platform == platform, among(strays.c.remote_id, remote_ids))
        tx.run(strays.update().where(*these).values(gone_at=tx.now))
