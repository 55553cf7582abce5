"""Starts and ends the sessions of browsers that sign in to the console."""

import secrets
from datetime import timedelta

from pcm.domain.errors import Unauthorized
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import token_digest
from pcm.domain.identity.sessions import MAX_SESSIONS_PER_TOKEN, NewSession, require_person
from pcm.domain.identity.users import Token, TokenState
from pcm.services.identity import sign_in
from pcm.services.identity.sign_in import Person
from pcm.services.identity.tokens import revoke
from pcm.services.shared.context import Context
from pcm.store import credentials, sessions, tokens
from pcm.store.database import Lock, Transaction

_SECRET_BYTES = 32


def start(context: Context) -> NewSession:
    """Start a session for the token that the caller presented."""
    context.require(Action.IDENTIFY_SELF)
    caller = context.principal
    require_person(caller.name, caller.role)
    with context.db.write() as tx:
        # Without the lock, sign-ins at the same moment could leave a token too many sessions.
        tx.lock(Lock.USERS)
        token = tokens.get(tx, caller.token_id or "")
        if token is None or token.state is not TokenState.ACTIVE:
            raise Unauthorized("a session needs a token that works")
        sessions.keep_newest(tx, token.id, MAX_SESSIONS_PER_TOKEN - 1)
        return _add(context, tx, token, owns_token=False)


def start_for(context: Context, person: Person, token_lifetime: timedelta) -> NewSession:
    """Start a session for a person who has just been admitted, with a token that nobody sees."""
    context.require(Action.ADMINISTER)
    lifetime = min(token_lifetime, context.config.api.session_lifetime)
    with context.db.write() as tx:
        token = sign_in.issue_to(tx, person, lifetime, "console")
        return _add(context, tx, token, owns_token=True)


def end(context: Context, secret: str) -> None:
    """End the session that has this secret, if any. Knowing the secret is the right to do so.

    A token that was made for the session is revoked too. Any other may be in use elsewhere.
    """
    context.require(Action.ADMINISTER)
    digest = token_digest(secret)
    # Anybody can ask for this, and on SQLite a transaction that writes blocks all other writers.
    with context.db.read() as tx:
        if not credentials.by_session(tx, [digest]):
            return
    with context.db.write() as tx:
        # Pruning locks a token before its sessions, and so must this.
        if token := tokens.get(tx, sessions.owned_token(tx, digest) or ""):
            revoke(tx, token, token.user)
        sessions.remove(tx, digest)


def _add(context: Context, tx: Transaction, token: Token, *, owns_token: bool) -> NewSession:
    lifetime = min(context.config.api.session_lifetime, token.expires_at - tx.now)
    secret = secrets.token_hex(_SECRET_BYTES)
    sessions.add(tx, token_digest(secret), token.id, tx.now + lifetime, owns_token=owns_token)
    return NewSession(secret, lifetime)
