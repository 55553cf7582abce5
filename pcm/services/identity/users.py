"""Lets operators register and change users, and tells a caller who they are."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from pcm.domain.audit import AuditEntry
from pcm.domain.errors import InvalidInput, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import Role
from pcm.domain.identity.token_text import has_token
from pcm.domain.identity.users import Identity, User
from pcm.domain.parsing.field_errors import quoted
from pcm.services.catalogue.access import set_managed_orgs
from pcm.services.identity.tokens import require_user, revoke_sign_ins
from pcm.services.shared.context import Context
from pcm.store import access, audit, credentials, tokens, users
from pcm.store.database import Lock, Transaction

_AUDITED = ("name", "role", "disabled", "oidc_subject")


def list_users(context: Context) -> list[User]:
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        return users.all_users(tx)


def get_user(context: Context, name: str) -> User:
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        return require_user(tx, name)


def add_user(context: Context, name: str, role: Role, manages: Set[str], by: str) -> User:
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        if manages:
            set_managed_orgs(tx, name, manages, by)
        tx.lock(Lock.USERS)
        save_user(tx, None, User(name=name, role=role, created_at=tx.now), by)
        return require_user(tx, name)


def set_user(
    context: Context, name: str, changes: Mapping[str, Any], manages: Set[str] | None, by: str
) -> User:
    """Change some of a user's fields. If `manages` is None, what they manage stays as it is."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        if manages is not None:
            set_managed_orgs(tx, name, manages, by)
        tx.lock(Lock.USERS)
        old = require_user(tx, name)
        new = replace(old, **changes)
        save_user(tx, old, new, by)
        if old.administers:
            require_an_operator(context, tx)
    return new


def whoami(context: Context, login_name: str) -> Identity:
    """Describe the caller. A direct caller has no name but `login_name`."""
    context.require(Action.IDENTIFY_SELF)
    caller = context.principal
    name = login_name if caller.direct else caller.name
    user = caller.on_behalf_of or name
    with context.db.read() as tx:
        manages = credentials.managed_orgs(tx, [name])[name] if caller.direct else caller.manages
        return Identity(
            name=name,
            role=caller.role,
            on_behalf_of=caller.on_behalf_of,
            orgs=frozenset(access.memberships(tx, [user])[user]),
            manages=frozenset(manages),
            direct=caller.direct,
            credential=tokens.get(tx, caller.token_id) if caller.token_id else None,
        )


def save_user(tx: Transaction, old: User | None, new: User, by: str) -> None:
    """Store a new or changed user with the audit entry, or do nothing if nothing differs.

    The caller takes `Lock.USERS` before it reads `old`. If an operator may have been demoted or
    disabled, it calls `require_an_operator` after its last change. `manages` is not stored here,
    because it belongs to the organisations.
    """
    if old and _facts(old) == _facts(new):
        return
    if old is None:
        require_usable_name(new.name, users.named_like(tx, new.name))
    if new.oidc_subject != (old and old.oidc_subject):
        if new.oidc_subject and (other := users.linked_to(tx, new.oidc_subject)):
            raise Refused(f"that identity signs in as {quoted(other.name)}; unlink it there first")
        revoke_sign_ins(tx, new.name, by)
    users.put(tx, new)
    audit.add(tx, [_audit_entry(tx, old, new, by)])


def add_many(tx: Transaction, new: Sequence[User], by: str) -> None:
    """Store new users who have no OpenID Connect identity, with their audit entries.

    The caller takes `Lock.USERS`, and calls `require_usable_name` for each.
    """
    users.add_many(tx, new)
    audit.add(tx, [_audit_entry(tx, None, user, by) for user in new])


def require_an_operator(context: Context, tx: Transaction) -> None:
    """Raise `Refused` if a caller of the server has left it with no enabled operator.

    A direct caller may do that, because they can always add an operator again.
    """
    if not context.principal.direct and not users.has_operator(tx):
        raise Refused("that would leave the server without an operator; add another one first")


def require_usable_name(name: str, namesake: User | None) -> None:
    """Check a new user's name. `namesake` is the user who has it in any letter case, if any."""
    if has_token(name):
        raise InvalidInput("user: expected a name, not a token", field="user")
    if namesake:
        raise Refused(f"the user {quoted(namesake.name)} exists already")


def _audit_entry(tx: Transaction, old: User | None, new: User, by: str) -> AuditEntry:
    return AuditEntry(
        at=tx.now,
        actor=by,
        topic="user",
        subject=new.name,
        action="edit" if old else "add",
        old=_facts(old) if old else None,
        new=_facts(new),
    )


def _facts(user: User) -> dict[str, Any]:
    shown = user.to_json()
    return {key: shown[key] for key in _AUDITED}
