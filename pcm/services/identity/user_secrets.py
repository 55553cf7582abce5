"""Sets, lists and removes users' secrets. Nothing here can read a stored value."""

from secrets import token_hex

from pcm.domain.audit import AuditEntry
from pcm.domain.errors import Forbidden, NotFound, Refused
from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.secrets.values import MAX_SECRETS, StoredSecret
from pcm.services.shared import permissions, secret_keys
from pcm.services.shared.context import Context
from pcm.services.shared.secret_keys import KeyProblem, Keyring
from pcm.store import audit, secrets
from pcm.store.database import Lock, Transaction
from pcm.store.secrets import SealedSecret


def set_secret(context: Context, user: str, name: str, value: str, by: str) -> StoredSecret:
    """Store a value. Nobody may choose another user's, since it can change what their jobs do."""
    context.require(Action.KEEP_SECRETS)
    if not policy.may_use_secrets(context.principal, user):
        raise Forbidden(f"only {quoted(user)}, or a service that acts for them, may set a secret")
    with context.db.write() as tx:
        tx.lock(Lock.SECRETS)
        if len({*secrets.names_of(tx, user), name}) > MAX_SECRETS:
            raise Refused(f"a user may have {MAX_SECRETS} secrets; remove one first")
        purpose = secret_keys.purpose_of(user, name)
        sealed = secret_keys.seal(value.encode(), _public_key(context, tx), purpose)
        secrets.put(tx, SealedSecret(user=user, name=name, version=token_hex(8), sealed=sealed))
        _audit(tx, by, "set", user, name)
        return StoredSecret(user=user, name=name, set_at=tx.now, current_key=True)


def list_secrets(context: Context, user: str) -> list[StoredSecret]:
    _require_own(context, user)
    with context.db.read() as tx:
        key_id = secret_keys.key_id(secrets.public_key(tx) or "")
        return [
            StoredSecret(user=user, name=x.name, set_at=at, current_key=x.sealed.startswith(key_id))
            for x, at in secrets.listed(tx, user)
        ]


def remove_secret(context: Context, user: str, name: str, by: str) -> None:
    _require_own(context, user)
    with context.db.write() as tx:
        if not secrets.remove(tx, user, name):
            raise NotFound(f"{quoted(user)} has no secret {name}")
        _audit(tx, by, "remove", user, name)


def _require_own(context: Context, user: str) -> None:
    """Raise `Forbidden` unless the caller is this user or an operator."""
    if context.require(Action.KEEP_SECRETS):
        permissions.own_subject(context, user)


def _public_key(context: Context, tx: Transaction) -> str:
    """Return the workers' key. Until they have published one, this process's own will do."""
    if published := secrets.public_key(tx):
        return published
    try:
        keyring = Keyring(context, make_default=True)
    except KeyProblem as problem:
        why = problem.for_operators if context.principal.direct else secret_keys.NO_KEY
        raise Refused(f"secrets cannot be stored: {why}") from None
    keyring.publish(tx)
    return keyring.public_key


def _audit(tx: Transaction, by: str, action: str, user: str, name: str) -> None:
    subject = f"{user} {name}"
    audit.add(tx, [AuditEntry(at=tx.now, actor=by, topic="secret", subject=subject, action=action)])
