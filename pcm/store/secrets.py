"""Queries for users' secrets, which the store only ever sees encrypted.

Callers take `Lock.SECRETS` before they set a secret or change the public key.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from pcm.store import bulk, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.secrets import secrets, sent_secrets
from pcm.store.tables.upkeep import installation


@dataclass(frozen=True, kw_only=True)
class SealedSecret:
    """One version of one secret."""

    user: str
    name: str
    version: str
    sealed: str


_CURRENT = rows.select_records(secrets, SealedSecret)
_SENT = rows.select_records(sent_secrets, SealedSecret)


def public_key(tx: Transaction) -> str | None:
    """Return the key with which to encrypt, or None if no worker has published one."""
    key: str | None = tx.run(sa.select(installation.c.public_key)).scalar_one()
    return key


def set_public_key(tx: Transaction, key: str) -> None:
    tx.run(installation.update().values(public_key=key))


def put(tx: Transaction, secret: SealedSecret) -> None:
    """Store a secret, in place of any that its user has under the same name."""
    values = vars(secret) | {"set_at": tx.now}
    insert = tx.insert(secrets).values(values)
    tx.run(insert.on_conflict_do_update(index_elements=["user", "name"], set_=values))


def remove(tx: Transaction, user: str, name: str) -> bool:
    """Delete a secret, and return whether there was one."""
    return bool(tx.run(secrets.delete().filter_by(user=user, name=name)).rowcount)


def listed(tx: Transaction, user: str) -> list[tuple[SealedSecret, datetime]]:
    """Return a user's secrets, sorted by name, each with the time at which it was set."""
    found = tx.run(_CURRENT.add_columns(secrets.c.set_at).where(secrets.c.user == user))
    pairs = [(rows.record_from_row(row, SealedSecret), row.set_at) for row in found]
    return sorted(pairs, key=lambda pair: pair[0].name)


def names_of(tx: Transaction, user: str) -> list[str]:
    return sorted(tx.run(sa.select(secrets.c.name).where(secrets.c.user == user)).scalars())


def count_by_key(tx: Transaction, id_length: int) -> dict[str, int]:
    """Return how many current secrets are encrypted with each key, by the key's id."""
    key_ids = sa.select(sa.func.substr(secrets.c.sealed, 1, id_length).label("id")).subquery()
    found = tx.run(sa.select(key_ids.c.id, sa.func.count()).group_by(key_ids.c.id))
    return dict(found.all())


def named(tx: Transaction, user: str, names: Sequence[str]) -> list[SealedSecret]:
    """Return those of these secrets that the user has."""
    statement = _CURRENT.where(secrets.c.user == user, among(secrets.c.name, names))
    return rows.fetch(tx, statement, SealedSecret)


def record_sent(tx: Transaction, by_job: Mapping[str, Collection[SealedSecret]]) -> None:
    """Keep a copy of the values that each job is about to be sent with."""
    copies = [{"job_id": job_id, **vars(x)} for job_id in sorted(by_job) for x in by_job[job_id]]
    if copies:
        bulk.insert_new(tx, sent_secrets, copies, ["job_id", "version"], "job_id")


def sent_with(tx: Transaction, job_id: str) -> list[SealedSecret]:
    """Return every value that any attempt of the job was sent with."""
    return rows.fetch(tx, _SENT.where(sent_secrets.c.job_id == job_id), SealedSecret)


def sealed_with(tx: Transaction, key_id: str) -> list[SealedSecret]:
    """Return each version, current or sent, that is encrypted with this key."""
    both = sa.union(
        _CURRENT.where(secrets.c.sealed.startswith(key_id)),
        _SENT.where(sent_secrets.c.sealed.startswith(key_id)),
    )
    return rows.fetch(tx, both, SealedSecret)


def reseal(tx: Transaction, secret: SealedSecret, sealed: str) -> None:
    """Replace the encrypted form of one version, wherever it is stored."""
    for table in (secrets, sent_secrets):
        statement = table.update().filter_by(user=secret.user, version=secret.version)
        tx.run(statement.values(sealed=sealed))
