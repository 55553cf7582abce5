"""The queries that establish who a caller is. The server runs them for every request."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from pcm.domain.identity.principal import Role
from pcm.domain.identity.users import folded
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.identity import managers, sessions, tokens, users

_USERS = users.outerjoin(managers, managers.c.user == users.c.name)
_COLUMNS = (managers.c.org, users.c.name, users.c.role, users.c.disabled)
_BY_NAME = sa.select(users.c.folded_name, *_COLUMNS).select_from(_USERS)
_BY_NAME = _BY_NAME.where(among(users.c.folded_name))
_BY_DIGEST = (
    sa.select(tokens.c.digest, *_COLUMNS, tokens.c.expires_at, tokens.c.revoked_at, tokens.c.id)
    .select_from(_USERS.join(tokens, tokens.c.user == users.c.name))
    .where(among(tokens.c.digest))
)
_BY_SESSION = (
    sa.select(sessions.c.digest, *_COLUMNS, sessions.c.expires_at, tokens.c.revoked_at, tokens.c.id)
    .select_from(_USERS.join(tokens, tokens.c.user == users.c.name).join(sessions))
    .where(among(sessions.c.digest))
)
_MANAGED = sa.select(managers.c.user, managers.c.org).where(among(managers.c.user))


@dataclass
class Holder:
    """A registered user and, if they were found by a token, how long that token is good for."""

    name: str
    role: Role
    disabled: bool
    expires_at: datetime | None = None
    revoked_at: datetime | None = None
    token_id: str | None = None
    manages: set[str] = field(default_factory=set)


def by_digest(tx: Transaction, digests: Collection[str]) -> dict[str, Holder]:
    """Return the holder of each token that exists, even if it has expired or was revoked."""
    return _holders(tx, _BY_DIGEST, digests)


def by_session(tx: Transaction, digests: Collection[str]) -> dict[str, Holder]:
    """Return the holder of each session, with its expiry, which is never later than its token's."""
    return _holders(tx, _BY_SESSION, digests)


def by_name(tx: Transaction, names: Collection[str]) -> dict[str, Holder]:
    """Return the registered user for each name that has one, in any letter case."""
    found = _holders(tx, _BY_NAME, {folded(name) for name in names})
    return {name: found[folded(name)] for name in names if folded(name) in found}


def managed_orgs(tx: Transaction, names: Collection[str]) -> dict[str, set[str]]:
    """Return the organisations that each of these users manages, registered or not."""
    found: dict[str, set[str]] = {name: set() for name in names}
    for user, org in tx.run(_MANAGED, among=list(names)) if names else ():
        found[user].add(org)
    return found


def _holders(tx: Transaction, statement: sa.Executable, keys: Collection[str]) -> dict[str, Holder]:
    found: dict[str, Holder] = {}
    for key, managed_org, *columns in tx.run(statement, among=list(keys)) if keys else ():
        holder = found.setdefault(key, Holder(*columns))
        if managed_org is not None:
            holder.manages.add(managed_org)
    return found
