"""Queries for platforms."""

from collections.abc import Iterable
from datetime import timedelta

import sqlalchemy as sa

from pcm.domain.fast_records import assemble
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.state import PlatformRecord
from pcm.store import catalogue_edits, rows
from pcm.store.database import Transaction
from pcm.store.parameters import joined
from pcm.store.tables.platforms import platforms

_RECORDS = rows.select_records(platforms, PlatformRecord).order_by(platforms.c.name)
_WITHOUT_ABILITIES = sa.select(
    *(sa.null() if each is platforms.c.abilities else each for each in _RECORDS.selected_columns),
    catalogue_edits.TOKENS,
)
_ABILITIES = sa.select(platforms.c.name, platforms.c.abilities)
_BRIEF_FIELDS = (
    "name",
    "type",
    "cluster_id",
    "retired",
    "served_until",
    "health",
    "health_message",
)
_BRIEF = sa.select(*(platforms.c[name] for name in _BRIEF_FIELDS))
IN_USE = (
    sa.select(joined(platforms.c.name + sa.literal_column("' '") + platforms.c.cluster_id, "\n"))
    .where(~platforms.c.retired)
    .scalar_subquery()
)
"""One text that lists the platforms which are not retired. `cluster_ids` reads it.

Another statement can have it as a column, which saves an exchange with the database.
"""
_NAMED = platforms.c.name == sa.bindparam("which")
_ONE = _RECORDS.where(_NAMED)
_ONE_LOCKED = _ONE.with_for_update(key_share=True)
_LOCK = sa.select(platforms.c.name).where(_NAMED).with_for_update(key_share=True)
_HELD_SINCE = sa.select(platforms.c.held_since).where(_NAMED)
_UPDATE = platforms.update().where(_NAMED)


def register(tx: Transaction, records: Iterable[PlatformRecord]) -> None:
    """Insert the platforms that have no row yet, in name order to avoid deadlock."""
    ordered = sorted(records, key=lambda record: record.name)
    tx.run(tx.insert(platforms).on_conflict_do_nothing(), [vars(record) for record in ordered])


def every(tx: Transaction) -> dict[str, PlatformRecord]:
    """Return all stored platforms by name, including retired ones."""
    return {record.name: record for record in rows.fetch_many(tx, _RECORDS, PlatformRecord)}


def without_abilities(tx: Transaction) -> tuple[list[PlatformRecord], str]:
    """Return all stored platforms, and the catalogue's revision, from one statement.

    Each has None for its abilities, which are most of a row's bytes, and which change only with the
    revision.
    """
    found = tx.run(_WITHOUT_ABILITIES).all()
    records = [rows.record_from_row(row, PlatformRecord) for row in found]
    revision = catalogue_edits.as_revision(found[0][-1]) if found else catalogue_edits.revision(tx)
    return records, revision


def abilities(tx: Transaction) -> dict[str, Abilities | None]:
    """Return what each stored platform can run, by name."""
    return dict(tx.run(_ABILITIES).all())


def in_brief(tx: Transaction) -> dict[str, PlatformRecord]:
    """Return all stored platforms by name, with only what the views of jobs and logs need.

    That is their names, `retired`, and the fields that `obstacle` reads. The other fields are left
    at their defaults, which makes this faster than `every`.
    """
    found = (zip(_BRIEF_FIELDS, row, strict=True) for row in tx.run(_BRIEF).all())
    return {each.name: each for each in (assemble(PlatformRecord, fields) for fields in found)}


def cluster_ids(in_use: str | None) -> dict[str, str]:
    """Return the cluster id of each platform in a value of `IN_USE`, by name."""
    return dict(line.split(" ", 1) for line in in_use.split("\n")) if in_use else {}


def get(tx: Transaction, name: str, *, lock: bool = False) -> PlatformRecord:
    """Return a platform, which must have a row. With `lock`, lock that row."""
    return rows.fetch(tx, _ONE_LOCKED if lock else _ONE, PlatformRecord, which=name)[0]


def lock_row(tx: Transaction, name: str) -> None:
    tx.run(_LOCK, which=name)


def is_held(tx: Transaction, name: str) -> bool:
    """Return whether the platform is on hold: unreachable, throttling or rejecting the login."""
    return tx.run(_HELD_SINCE, which=name).scalar() is not None


def update(tx: Transaction, name: str, **values: object) -> None:
    """Set the given columns of a platform's row. For its abilities, use `set_abilities`."""
    tx.run(_UPDATE, None, which=name, **values)


def set_abilities(tx: Transaction, name: str, abilities: Abilities) -> None:
    """Store what the platform can run. A change counts as an edit of the catalogue."""
    if get(tx, name, lock=True).abilities != abilities:
        update(tx, name, abilities=abilities)
        catalogue_edits.note(tx)


def reserve_call(tx: Transaction, name: str, spacing: timedelta) -> timedelta:
    """Reserve the next slot under the rate limit, and return how long to wait for it.

    This locks the platform's row.
    """
    statement = sa.select(platforms.c.next_call_at).where(platforms.c.name == name)
    slot = max(tx.run(statement.with_for_update(key_share=True)).scalar() or tx.now, tx.now)
    update(tx, name, next_call_at=slot + spacing)
    return slot - tx.now
