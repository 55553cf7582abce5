"""Slows the creates to a platform that refuses them, without holding up jobs that it would take.

A refusal that may concern the whole platform closes its gate, which then lets one job through at a
time. A refusal by one queue delays only the job that was refused.
"""

import itertools
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.state import INITIAL_WINDOW
from pcm.domain.reasons import Reason
from pcm.store import pauses, platforms, queue, specs
from pcm.store.database import Transaction

# The platform may be refusing only the first job in line, for example because of its size. So after
# every so many refusals in a row, the gate opens wide once if jobs of another shape are waiting.
_REFUSALS_BETWEEN_WIDE_OPENINGS = 8


class Pacer:
    """Collects one transaction's answers to creates, and updates the platform's gates from them."""

    def __init__(self, tx: Transaction, platform: str) -> None:
        self._tx = tx
        self._platform = platform
        self.accepted: Counter[Kind] = Counter()
        self._refusals: dict[Kind, Reason] = {}
        self._refused_shapes: set[str] = set()

    def refuse_for_platform(
        self, lifecycle: Lifecycle, attempt: AttemptRecord, reason: Reason
    ) -> None:
        """Queue the job again, and have the gate closed."""
        lifecycle.refuse(attempt, reason)
        self._close_gate(lifecycle.job, reason)

    def refuse_for_queue(
        self, lifecycle: Lifecycle, attempt: AttemptRecord, reason: Reason
    ) -> None:
        """Queue the job again, to try another of the platform's queues.

        If every queue has been full for it, the platform counts as full. If it has only run out of
        queues that suit it, the job backs off by itself.
        """
        was_full_before = attempt.spec.queue_key in lifecycle.job.left
        lifecycle.leave_full_queue(attempt, reason)
        if self._queues(attempt.kind) <= set(lifecycle.job.left):
            self._close_gate(lifecycle.job, reason)
        elif was_full_before:
            lifecycle.back_off(attempt, reason, jobs_ahead=next(self._places_in_line))

    def update_gates(self) -> dict[Kind, Reason]:
        """Close the gate of each kind of job that was refused, and widen those of the others.

        Return the kinds whose unsent attempts should be withdrawn, each with the reason.
        """
        tx, to_withdraw = self._tx, {}
        for kind in sorted(self.accepted.keys() | self._refusals.keys()):
            gate = platforms.gate(tx, self._platform, kind)
            if reason := self._refusals.get(kind):
                updated = gate.after_refusal(reason, tx.now, random.random())
                if _opens_wide_after(updated.refusals) and self._other_shapes_wait():
                    updated = replace(updated, window=INITIAL_WINDOW)
                if not _opens_wide_after(updated.refusals - 1):
                    to_withdraw[kind] = reason
            elif gate.obstacle(tx.now):
                continue
            else:
                updated = gate.after_accepted(self.accepted[kind])
            if updated != gate:
                platforms.save_gate(tx, updated)
        return to_withdraw

    @cached_property
    def _places_in_line(self) -> Iterator[int]:
        """For each job that backs off in this transaction, how many are backing off before it."""
        return itertools.count(pauses.count(self._tx))

    def _close_gate(self, job: JobRecord, reason: Reason) -> None:
        self._refusals[job.kind] = reason
        self._refused_shapes.add(job.shape)

    def _other_shapes_wait(self) -> bool:
        return any(head.shape not in self._refused_shapes for head in queue.heads(self._tx))

    def _queues(self, kind: Kind) -> set[str]:
        """Return the keys of the platform's queues on which this kind of job can be placed."""
        return {spec.queue_key for spec in self._usable_specs if kind in spec.kinds}

    @cached_property
    def _usable_specs(self) -> list[Spec]:
        return specs.search(self._tx, platform=self._platform, status=Shelf.ON, available=True)


def _opens_wide_after(refusals: int) -> bool:
    return refusals > 0 and refusals % _REFUSALS_BETWEEN_WIDE_OPENINGS == 0
