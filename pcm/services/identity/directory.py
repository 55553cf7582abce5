"""Finds users, and the organisations that they belong to, for the console."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from pcm.domain.identity.policy import Action
from pcm.domain.identity.users import User, UserFilter
from pcm.services.shared.context import Context
from pcm.store import access, users


class FoundUsers(NamedTuple):
    users: Sequence[User]
    orgs: Mapping[str, Set[str]]
    """The organisations of which each of these users is a member."""


def count_users(context: Context, wanted: UserFilter) -> int:
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        return users.count(tx, wanted)


def find_users(context: Context, wanted: UserFilter, skip: int, limit: int) -> FoundUsers:
    """Return a part of the users who match, in the order of their names."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        found = users.search(tx, wanted, skip, limit)
        return FoundUsers(found, access.memberships(tx, (user.name for user in found)))


def orgs_of(context: Context, user: str) -> list[str]:
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        return sorted(access.memberships(tx, [user])[user])
