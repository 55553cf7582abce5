"""Turns what a request presents into the principal that it acts as.

Nothing is cached, so a revoked token or a changed role takes effect with the next request.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import datetime

from pcm.domain.errors import Forbidden, Unauthorized
from pcm.domain.events import format_time
from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import Credential, Principal, Role
from pcm.domain.identity.sessions import is_person
from pcm.domain.parsing.field_errors import quoted
from pcm.services.shared.context import Context
from pcm.store import credentials
from pcm.store.credentials import Holder

Rejection = Unauthorized | Forbidden

GET_ANOTHER = "sign in again or ask an operator for a new one, and run `pcm login`"


def authenticate(context: Context, credential: Credential) -> Principal:
    """Return the caller. Raise `Unauthorized`, or `Forbidden` if they may not act for a user."""
    outcome = authenticate_many(context, [credential])[credential]
    if not isinstance(outcome, Principal):
        raise outcome
    return outcome


def authenticate_many(
    context: Context, presented: Collection[Credential]
) -> dict[Credential, Principal | Rejection]:
    """Return what `authenticate` would return or raise for each, with the same few queries."""
    proxied = {each.proxy_user for each in presented if each.proxy_user}
    named = proxied | {each.on_behalf_of for each in presented if each.on_behalf_of}
    with context.db.read() as tx:
        holders = credentials.by_digest(tx, {x.token_digest for x in presented if x.token_digest})
        browsers = {x.session_digest for x in presented if x.session_digest}
        signed_in = credentials.by_session(tx, browsers)
        users = credentials.by_name(tx, named)
        # A proxy vouches for people whom no operator has registered. They are plain users.
        for name, orgs in credentials.managed_orgs(tx, proxied - users.keys()).items():
            users[name] = Holder(name, Role.USER, disabled=False, manages=orgs)
    outcomes: dict[Credential, Principal | Rejection] = {}
    for each in presented:
        holder = users[each.proxy_user] if each.proxy_user else holders.get(each.token_digest or "")
        try:
            if each.proxy_user:
                _require_exact(each.proxy_user, users)
            elif each.session_digest:
                holder = _require_live_session(signed_in.get(each.session_digest), tx.now)
            outcomes[each] = _acting_for(_principal(holder, tx.now), each.on_behalf_of, users)
        except (Unauthorized, Forbidden) as rejection:
            outcomes[each] = rejection
    return outcomes


def _principal(holder: Holder | None, now: datetime) -> Principal:
    if holder is None:
        raise Unauthorized(f"the server does not know this token; {GET_ANOTHER}")
    if holder.revoked_at:
        raise Unauthorized(f"this token has been revoked; {GET_ANOTHER}")
    if holder.expires_at and holder.expires_at <= now:
        raise Unauthorized(f"this token expired at {format_time(holder.expires_at)}; {GET_ANOTHER}")
    if holder.disabled:
        raise Unauthorized(f"the user {quoted(holder.name)} is disabled")
    return Principal(
        name=holder.name,
        role=holder.role,
        manages=frozenset(holder.manages),
        token_id=holder.token_id,
    )


def _require_live_session(holder: Holder | None, now: datetime) -> Holder:
    if holder is None or holder.revoked_at or (holder.expires_at or now) <= now:
        raise Unauthorized("your session has ended; sign in again")
    if not is_person(holder.role):
        raise Unauthorized(f"the user {quoted(holder.name)} has become a service")
    return holder


def _require_exact(name: str, users: Mapping[str, Holder]) -> None:
    """Refuse another spelling of a user's name, which would escape that user's quotas."""
    if name in users and users[name].name != name:
        raise Forbidden(
            f"{quoted(name)} differs only in letter case from the user {quoted(users[name].name)}"
        )


def _acting_for(caller: Principal, user: str | None, users: Mapping[str, Holder]) -> Principal:
    if user is None:
        return caller
    policy.require(caller, Action.ACT_FOR_USERS)
    _require_exact(user, users)
    if user in users and users[user].disabled:
        raise Forbidden(f"the user {quoted(user)} is disabled")
    return replace(caller, on_behalf_of=user, manages=frozenset())
