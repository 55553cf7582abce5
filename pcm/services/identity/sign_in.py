"""Turns a person whom the OpenID Connect provider vouches for into a registered user.

These services run with the server's own context, because the person has no token yet.
"""

import logging
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace
from datetime import timedelta

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Forbidden
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import Role
from pcm.domain.identity.sessions import require_person
from pcm.domain.identity.users import NewToken, User
from pcm.domain.parsing.field_errors import quoted
from pcm.services.catalogue.access import save_org
from pcm.services.identity.tokens import issue
from pcm.services.identity.users import save_user
from pcm.services.shared.context import Context
from pcm.store import access, credentials, tokens, users
from pcm.store.database import Lock, Transaction

log = logging.getLogger(__name__)

_ACTOR = "OIDC sign-in"


@dataclass(frozen=True, kw_only=True)
class Person:
    """What the provider says about somebody who has signed in."""

    subject: str
    """`ISSUER#SUBJECT`. Unlike the name, it never changes and is never reused."""
    name: str
    groups: frozenset[str]


def admit(context: Context, person: Person, org_of_group: Mapping[str, str]) -> User:
    """Return the person's user, with memberships that match their groups, or raise `Forbidden`."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        tx.lock(Lock.USERS)
        user = users.linked_to(tx, person.subject) or _link(tx, person)
        _require_may_sign_in(user)
    wanted = {org for group, org in org_of_group.items() if group in person.groups}
    _follow_groups(context, user.name, wanted, set(org_of_group.values()))
    return user


def create_token(context: Context, person: Person, lifetime: timedelta) -> NewToken:
    """Make a token for a person who has just been admitted."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        return issue_to(tx, person, lifetime)


def issue_to(
    tx: Transaction, person: Person, lifetime: timedelta, description: str | None = None
) -> NewToken:
    """Store a token for the user that a person is linked to. This takes `Lock.USERS`."""
    tx.lock(Lock.USERS)
    if (user := users.linked_to(tx, person.subject)) is None:
        raise Forbidden("an operator has just unlinked your identity; sign in again")
    _require_may_sign_in(user)
    return issue(tx, user, lifetime, _ACTOR, description=description, from_sign_in=True)


def _link(tx: Transaction, person: Person) -> User:
    """Give a person who signs in for the first time the name that the provider has for them."""
    old = users.named_like(tx, person.name)
    if old:
        _require_may_sign_in(old)
    if not _is_free(tx, person.name, old):
        raise Forbidden(
            f"the name {quoted(person.name)} is taken. An operator can link your identity to it, or"
            f" to another name, with `pcm users set NAME --oidc-subject`. It is {person.subject}"
        )
    new = replace(old or User(name=person.name, created_at=tx.now), oidc_subject=person.subject)
    save_user(tx, old, new, _ACTOR)
    return new


def _is_free(tx: Transaction, name: str, user: User | None) -> bool:
    """Return whether anybody whom the provider calls by this name may have it.

    A provider may let people choose their names. So a name that carries more than a plain user's
    rights, or that somebody already uses with a token, is linked only by an operator.
    """
    if credentials.managed_orgs(tx, [name])[name]:
        return False
    if user is None:
        return True
    has_token = any(not each.from_sign_in for each in tokens.of_user(tx, name))
    return user.name == name and user.role is Role.USER and not (user.oidc_subject or has_token)


def _require_may_sign_in(user: User) -> None:
    if user.disabled:
        raise Forbidden(f"the user {quoted(user.name)} is disabled")
    require_person(user.name, user.role)


def _follow_groups(context: Context, name: str, wanted: Set[str], mapped: Set[str]) -> None:
    """Make the user a member of the `wanted` organisations, and of no other that is `mapped`."""
    # Most sign-ins change nothing, and so need not wait for the placement lock.
    with context.db.read() as tx:
        if access.memberships(tx, [name])[name] & mapped == wanted:
            return
    with context.db.write() as tx:
        tx.lock(Lock.PLACEMENT)
        orgs = {org.name: org for org in access.all_orgs(tx)}
        for org in (orgs[each] for each in sorted(mapped) if each in orgs):
            members = org.members | {name} if org.name in wanted else org.members - {name}
            save_org(tx, _ACTOR, "members", org, replace(org, members=members))
    for missing in sorted(wanted - orgs.keys()):
        log.warning("api.oidc.groups names the organisation %s, which does not exist", missing)
    context.wake([WakeUp(Duty.PLACE)])
