"""Makes a change take effect once, however often its request is repeated.

The change and its reply are stored in one transaction. So whenever a server dies, either both are
there or neither is.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import timedelta
from typing import NamedTuple, TypeVar

from pcm.domain.duties import WakeUp
from pcm.domain.errors import DatabaseUnavailable, KeyConflict, ServerUnavailable
from pcm.domain.fast_records import assemble
from pcm.services.shared.context import Context
from pcm.store import receipts
from pcm.store.database import JoinedDatabase

T = TypeVar("T")

KEPT_FOR = timedelta(days=1)


class Reply(NamedTuple):
    status: int
    body: bytes


@dataclass(frozen=True)
class _InOneTransaction(Context):
    """Keeps the wake-ups until the transaction has committed."""

    postponed: set[WakeUp] = field(default_factory=set)

    def wake(self, work: Iterable[WakeUp]) -> None:
        self.postponed.update(work)


def once(context: Context, key: str, request: bytes, act: Callable[[Context], Reply]) -> Reply:
    """Return the reply of `act`, or the one stored for the caller's earlier request with this key.

    An error stores nothing. Raise `KeyConflict` if the key came with a different request.
    Raise `ServerUnavailable` if the commit's outcome is unknown, so that the client repeats it.
    """
    caller = context.principal
    receipt_id = _digest(json.dumps([caller.name, caller.on_behalf_of, key]).encode())
    asked = _digest(request)

    def act_unless_done(joined: Context) -> Reply:
        with joined.db.write() as tx:
            if earlier := receipts.claim(tx, receipt_id, asked):
                if earlier.request != asked:
                    raise KeyConflict("this Idempotency-Key was used for a different request")
                return Reply(earlier.status, earlier.body)
            reply = act(joined)
            receipts.complete(tx, receipt_id, *reply)
            return reply

    return in_one_transaction(context, act_unless_done)


def in_one_transaction(context: Context, work: Callable[[Context], T]) -> T:
    """Give `work` a context whose transactions are all one, which a call of `once` then joins."""
    if isinstance(context, _InOneTransaction):
        return work(context)
    with ExitStack() as transaction:
        tx = transaction.enter_context(context.db.write())
        fields = vars(context) | {"db": JoinedDatabase(context.db, tx), "postponed": set()}
        joined = assemble(_InOneTransaction, fields)
        result = work(joined)
        try:
            transaction.close()
        except DatabaseUnavailable as error:
            raise ServerUnavailable(
                "the server lost its database during the commit;"
                " ask again with the same Idempotency-Key"
            ) from error
    context.wake(joined.postponed)
    return result


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
