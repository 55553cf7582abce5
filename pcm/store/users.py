"""Queries for registered users. Callers take `Lock.USERS` before they change one."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

from pcm.domain.identity.principal import Role
from pcm.domain.identity.users import User, UserFilter, folded
from pcm.store import bulk
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.identity import managers, users

_FIELDS = ("name", "role", "disabled", "oidc_subject", "created_at")


def all_users(tx: Transaction) -> list[User]:
    """Return every user, sorted by name."""
    return _select(tx, sa.true())


def count(tx: Transaction, wanted: UserFilter) -> int:
    statement = sa.select(sa.func.count()).select_from(_matching(wanted).subquery())
    return int(tx.run(statement).scalar_one())


def search(tx: Transaction, wanted: UserFilter, skip: int, limit: int) -> list[User]:
    """Return a part of the users who match, in the order of their names."""
    statement = _matching(wanted).order_by(users.c.folded_name).offset(skip).limit(limit)
    names = tx.run(statement).scalars().all()
    found = {user.name: user for user in _select(tx, among(users.c.name, names))}
    return [found[name] for name in names]


def named(tx: Transaction, name: str) -> User | None:
    return next(iter(_select(tx, users.c.name == name)), None)


def named_like(tx: Transaction, name: str) -> User | None:
    """Return the user who has this name in any letter case."""
    return next(iter(_select(tx, users.c.folded_name == folded(name))), None)


def linked_to(tx: Transaction, oidc_subject: str) -> User | None:
    return next(iter(_select(tx, users.c.oidc_subject == oidc_subject)), None)


def has_operator(tx: Transaction) -> bool:
    """Return whether any operator is enabled."""
    enabled = sa.exists().where(users.c.role == Role.OPERATOR, ~users.c.disabled)
    return bool(tx.run(sa.select(enabled)).scalar_one())


def put(tx: Transaction, user: User) -> None:
    """Create the user or update them. What they manage is stored with the organisations."""
    values = _row(user)
    insert = tx.insert(users).values(values)
    tx.run(insert.on_conflict_do_update(index_elements=[users.c.name], set_=values))


def add_many(tx: Transaction, new: Iterable[User]) -> None:
    bulk.insert(tx, users, [_row(user) for user in new])


def _matching(wanted: UserFilter) -> sa.Select[Any]:
    exact = {"role": wanted.role, "disabled": wanted.disabled}
    return (
        sa.select(users.c.name)
        .filter_by(**{name: value for name, value in exact.items() if value is not None})
        .where(users.c.folded_name.contains(folded(wanted.search), autoescape=True))
    )


def _row(user: User) -> dict[str, Any]:
    return {name: getattr(user, name) for name in _FIELDS} | {"folded_name": folded(user.name)}


def _select(tx: Transaction, condition: sa.ColumnElement[bool]) -> list[User]:
    joined = users.outerjoin(managers, managers.c.user == users.c.name)
    statement = sa.select(managers.c.org, *(users.c[name] for name in _FIELDS))
    managed = defaultdict[tuple[object, ...], set[str]](set)
    for org, *columns in tx.run(statement.select_from(joined).where(condition)):
        managed[tuple(columns)].update(filter(None, [org]))
    found = (_user(dict(zip(_FIELDS, row, strict=True)), orgs) for row, orgs in managed.items())
    return sorted(found, key=lambda user: user.name)


def _user(columns: dict[str, Any], manages: set[str]) -> User:
    return User(**columns, manages=frozenset(manages))
