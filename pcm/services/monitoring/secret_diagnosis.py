"""Finds out whether the platforms' workers can decrypt the secrets that users have stored.

The doctor's host usually lacks `secret_key`. So each worker stores the ids of its keys, which come
from their public halves, and the check compares those with the ids on the stored values.
"""

from collections.abc import Collection, Mapping

from pcm.domain.monitoring.checks import Check, Result
from pcm.services.shared import secret_keys
from pcm.services.shared.context import Context
from pcm.services.shared.secret_keys import KEY_ID_LENGTH, KeyProblem, Keyring
from pcm.store import secrets, workers
from pcm.store.database import Transaction

_CHECK = "secret_key"
_ADVICE = (
    "give every platform's worker the same `secret_key`, with any earlier key on a later line, and"
    " restart them; if a key is lost, users must set or remove their secrets"
)


def key_setting(context: Context) -> dict[str, str]:
    """Return what a platform's worker stores about its keys, among its settings."""
    # An embedded installation makes its key with the first secret, so the doctor reads that itself.
    if secret_keys.is_embedded(context):
        return {}
    try:
        return {_CHECK: " ".join(Keyring(context).key_ids)}
    except KeyProblem:
        return {_CHECK: ""}


def check(context: Context, tx: Transaction) -> Check | None:
    """Return the check, or None if no secret is stored."""
    counts = secrets.count_by_key(tx, KEY_ID_LENGTH)
    if not counts:
        return None
    if secret_keys.is_embedded(context):
        try:
            held = {"this host": Keyring(context).key_ids}
        except KeyProblem as problem:
            return Check(_CHECK, Result.FAILED, problem.for_operators, _ADVICE)
    else:
        held = {
            f"the worker of {queue} on {worker.host}": settings[_CHECK].split()
            for worker in workers.running(tx)
            for queue, settings in sorted(worker.settings.items())
            if _CHECK in settings
        }
    if not held:
        return Check(_CHECK, Result.SKIPPED, "needs a platform's worker")
    newest = secret_keys.key_id(secrets.public_key(tx) or "")
    if problems := [f"{x} {why}" for x in held if (why := _problem(held[x], counts, newest))]:
        return Check(_CHECK, Result.FAILED, "; ".join(problems), _ADVICE)
    return Check(_CHECK, Result.OK, "every platform's worker has the key to users' secrets")


def _problem(held: Collection[str], counts: Mapping[str, int], newest: str) -> str | None:
    if not held:
        return "has no usable secret_key"
    if lost := sum(count for key_id, count in counts.items() if key_id not in held):
        return f"cannot decrypt {lost:,} of the {sum(counts.values()):,} stored secrets"
    return None if newest in held else "lacks the key with which new secrets are encrypted"
