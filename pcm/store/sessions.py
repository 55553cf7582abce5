"""Queries for starting and ending browsers' sessions. `credentials` has the one that checks one."""

from datetime import datetime

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.tables.identity import sessions


def add(
    tx: Transaction, digest: str, token_id: str, expires_at: datetime, *, owns_token: bool
) -> None:
    times = {"created_at": tx.now, "expires_at": expires_at}
    tx.run(
        sessions.insert().values(digest=digest, token_id=token_id, owns_token=owns_token, **times)
    )


def keep_newest(tx: Transaction, token_id: str, count: int) -> None:
    """Delete all of a token's sessions but the `count` that began last."""
    own = sessions.c.token_id == token_id
    newest = sa.select(sessions.c.digest).where(own).order_by(sessions.c.created_at.desc())
    tx.run(sessions.delete().where(own, sessions.c.digest.not_in(newest.limit(count))))


def owned_token(tx: Transaction, digest: str) -> str | None:
    """Return the id of the session's token, if that was made for this session alone."""
    owned = sa.select(sessions.c.token_id).where(sessions.c.digest == digest, sessions.c.owns_token)
    token_id: str | None = tx.run(owned).scalar()
    return token_id


def remove(tx: Transaction, digest: str) -> None:
    tx.run(sessions.delete().where(sessions.c.digest == digest))


def prune(tx: Transaction, before: datetime, limit: int) -> int:
    """Delete up to `limit` sessions that expired before this time, and return how many."""
    expired = sa.select(sessions.c.digest).where(sessions.c.expires_at < before)
    batch = expired.limit(limit).with_for_update(skip_locked=True)
    deleted: int = tx.run(sessions.delete().where(sessions.c.digest.in_(batch))).rowcount
    return deleted
