"""Makes, lists and revokes bearer tokens."""

import secrets
from datetime import timedelta

from pcm.domain.audit import AuditEntry
from pcm.domain.errors import NotFound, Refused
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import token_digest
from pcm.domain.identity.token_text import TOKEN_BYTES, TOKEN_PREFIX
from pcm.domain.identity.users import NewToken, Token, TokenState, User
from pcm.domain.parsing.field_errors import quoted
from pcm.services.shared import permissions
from pcm.services.shared.context import Context
from pcm.store import audit, tokens, users
from pcm.store.database import Lock, Transaction

_ID_BYTES = 8
_AUDITED = ("user", "description", "from_sign_in", "expires_at")


def create_token(
    context: Context, name: str, lifetime: timedelta, description: str | None, by: str
) -> NewToken:
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        tx.lock(Lock.USERS)
        return issue(tx, require_user(tx, name), lifetime, by, description=description)


def list_tokens(context: Context, user: str | None) -> list[Token]:
    """Return a user's tokens. With None, an operator gets everybody's and others get their own."""
    if context.require(Action.REVOKE_TOKENS):
        user = permissions.own_subject(context, user)
    with context.db.read() as tx:
        return tokens.of_user(tx, user)


def revoke_token(context: Context, token_id: str, by: str) -> Token:
    owners = context.require(Action.REVOKE_TOKENS)
    with context.db.write() as tx:
        token = tokens.get(tx, token_id)
        if token is None or (owners and token.user != owners.user):
            raise NotFound(f"there is no token with the id {quoted(token_id)}")
        revoke(tx, token, by)
        return tokens.get(tx, token_id) or token


def require_user(tx: Transaction, name: str) -> User:
    """Return the user of exactly this name, or raise `NotFound`."""
    user = users.named_like(tx, name)
    if user is None or user.name != name:
        advice = f"did you mean {quoted(user.name)}?" if user else "`pcm users add` registers one"
        raise NotFound(f"there is no user {quoted(name)}; {advice}")
    return user


def issue(
    tx: Transaction,
    user: User,
    lifetime: timedelta,
    by: str,
    *,
    description: str | None = None,
    from_sign_in: bool = False,
) -> NewToken:
    """Store a new token with its audit entry. The caller has checked that it may be made."""
    if user.disabled:
        raise Refused(f"the user {quoted(user.name)} is disabled, so a token would not work")
    token = NewToken(
        id=f"tok-{secrets.token_hex(_ID_BYTES)}",
        token=TOKEN_PREFIX + secrets.token_hex(TOKEN_BYTES),
        user=user.name,
        state=TokenState.ACTIVE,
        description=description,
        from_sign_in=from_sign_in,
        created_at=tx.now,
        expires_at=tx.now + lifetime,
    )
    tokens.add(tx, token, token_digest(token.token))
    _audit(tx, by, "create", token)
    return token


def revoke_sign_ins(tx: Transaction, user: str, by: str) -> None:
    """Revoke the active tokens that somebody got by signing in under this name."""
    for token in tokens.of_user(tx, user):
        if token.from_sign_in and token.state is TokenState.ACTIVE:
            revoke(tx, token, by)


def revoke(tx: Transaction, token: Token, by: str) -> None:
    if tokens.revoke(tx, token.id):
        _audit(tx, by, "revoke", token)


def _audit(tx: Transaction, by: str, action: str, token: Token) -> None:
    shown = token.to_json()
    facts = {key: shown[key] for key in _AUDITED}
    old, new = (None, facts) if action == "create" else (facts, None)
    entry = AuditEntry(
        at=tx.now, actor=by, topic="token", subject=token.id, action=action, old=old, new=new
    )
    audit.add(tx, [entry])
