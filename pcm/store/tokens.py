"""Queries for making, listing and revoking tokens. `credentials` has those that check one."""

from datetime import datetime

import sqlalchemy as sa

from pcm.domain.identity.users import Token, TokenState
from pcm.store.database import Transaction
from pcm.store.tables.identity import tokens

_SHOWN = [column for column in tokens.c if column is not tokens.c.digest]


def add(tx: Transaction, token: Token, digest: str) -> None:
    values = {column.name: getattr(token, column.name) for column in _SHOWN}
    tx.run(tokens.insert().values(values | {"digest": digest}))


def get(tx: Transaction, token_id: str) -> Token | None:
    return next(iter(_fetch(tx, sa.select(*_SHOWN).where(tokens.c.id == token_id))), None)


def of_user(tx: Transaction, user: str | None) -> list[Token]:
    """Return one user's tokens, or with None everybody's, the oldest first."""
    statement = sa.select(*_SHOWN).order_by(tokens.c.created_at, tokens.c.id)
    return _fetch(tx, statement if user is None else statement.where(tokens.c.user == user))


def revoke(tx: Transaction, token_id: str) -> bool:
    """Revoke a token, and return False if that had been done already."""
    statement = tokens.update().where(tokens.c.id == token_id, tokens.c.revoked_at.is_(None))
    return bool(tx.run(statement.values(revoked_at=tx.now)).rowcount)


def prune(tx: Transaction, before: datetime, limit: int) -> int:
    """Delete up to `limit` tokens that stopped working before this time, and return how many."""
    ended = sa.or_(tokens.c.expires_at < before, tokens.c.revoked_at < before)
    batch = sa.select(tokens.c.id).where(ended).limit(limit).with_for_update(skip_locked=True)
    deleted: int = tx.run(tokens.delete().where(tokens.c.id.in_(batch))).rowcount
    return deleted


def _fetch(tx: Transaction, statement: sa.Executable) -> list[Token]:
    return [
        Token(**row, state=_state(row["expires_at"], row["revoked_at"], tx.now))
        for row in tx.run(statement).mappings()
    ]


def _state(expires_at: datetime, revoked_at: datetime | None, now: datetime) -> TokenState:
    if revoked_at:
        return TokenState.REVOKED
    return TokenState.ACTIVE if now < expires_at else TokenState.EXPIRED
