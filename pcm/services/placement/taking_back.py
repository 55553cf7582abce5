"""The duty that takes jobs back from a platform: those that are unsent, and those to be moved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from pcm.domain.reasons import Reason
from pcm.services.placement import moving, placing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import log_errors, write_bisecting
from pcm.store import attempts, backlogs, platforms, recovery
from pcm.store.database import Transaction

_MOVES_PER_RUN = 500


class _DueWork(NamedTuple):
    closed: Mapping[str, Reason]
    """The platforms that have unsent attempts and take no new jobs, each with the reason."""
    jobs_to_move: Sequence[str]


def has_work(_context: Context, tx: Transaction) -> bool:
    return any(_find_due_work(tx))


def take_back_due(context: Context) -> Counter[str]:
    """Requeue the unsent attempts of closed platforms, and begin the moves that are due."""
    with context.db.read() as tx:
        if recovery.underway(tx):
            return Counter()
        work = _find_due_work(tx)
    for name, reason in work.closed.items():
        withdraw = partial(placing.withdraw_unsent, context, name, reason)
        log_errors("withdraw unsent attempts", withdraw)
    write_bisecting(partial(moving.move, context), work.jobs_to_move)
    return Counter({"closed platforms": len(work.closed), "considered": len(work.jobs_to_move)})


def _find_due_work(tx: Transaction) -> _DueWork:
    stored = platforms.every(tx)
    closed = {
        name: reason
        for name in backlogs.platforms_with_unsent(tx)
        if (reason := stored[name].why_closed(tx.now))
    }
    draining = [
        name
        for name, platform in stored.items()
        if (cordon := platform.cordon_at(tx.now)) and cordon.drain
    ]
    return _DueWork(closed, attempts.to_move(tx, draining, _MOVES_PER_RUN))
