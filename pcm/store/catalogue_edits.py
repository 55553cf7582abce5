"""Identifies the state of the catalogue: the specs, scenes, data copies and abilities."""

import secrets

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.parameters import joined
from pcm.store.tables.placing import catalogue_edits

_TOKEN = catalogue_edits.c.token
TOKENS = sa.select(joined(_TOKEN, " ")).scalar_subquery()
_READ = sa.select(TOKENS)
# Rows that another edit has locked are left, so that edits never wait for one another.
_DELETE_EARLIER = catalogue_edits.delete().where(
    _TOKEN.in_(sa.select(_TOKEN).with_for_update(skip_locked=True))
)


def note(tx: Transaction) -> None:
    """Record that this transaction edits the catalogue."""
    tx.run(_DELETE_EARLIER)
    tx.run(catalogue_edits.insert(), token=secrets.token_hex(16))


def revision(tx: Transaction) -> str:
    """Return a text that no other state of any catalogue has, or "" before the first edit."""
    return as_revision(tx.run(_READ).scalar())


def as_revision(tokens: str | None) -> str:
    """Return the revision for a value of `TOKENS`."""
    return " ".join(sorted((tokens or "").split()))
