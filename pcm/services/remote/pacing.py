"""Slows the creates to a platform that refuses them, without holding up jobs that it would take.

A refusal for capacity closes a gate for the size of the refused job, so smaller jobs go on.
Any other refusal that may concern the whole platform closes its main gate. A refusal by one queue
delays only the job that was refused.
"""

import itertools
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.gates import ANY_SIZE, INITIAL_WINDOW, Gate, Size
from pcm.domain.reasons import Code, Reason
from pcm.store import gates, pauses, queue, specs
from pcm.store.database import Transaction

# The platform may be refusing only the first job in line, for a cause of that job's own. So after
# every so many refusals in a row, the gate opens wide once if jobs of another shape are waiting.
_REFUSALS_BETWEEN_WIDE_OPENINGS = 8


class Pacer:
    """Collects one transaction's answers to creates, and updates the platform's gates from them."""

    def __init__(self, tx: Transaction, platform: str) -> None:
        self._tx = tx
        self._platform = platform
        self.accepted: list[AttemptRecord] = []
        self._refusals: dict[tuple[Kind, Size], Reason] = {}
        self._refused_shapes: set[str] = set()

    def refuse_for_platform(
        self, lifecycle: Lifecycle, attempt: AttemptRecord, reason: Reason
    ) -> None:
        """Queue the job again, and have the gate closed."""
        lifecycle.refuse(attempt, reason)
        self._close_gate(lifecycle.job, attempt, reason)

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
            self._close_gate(lifecycle.job, attempt, reason)
        elif was_full_before:
            lifecycle.back_off(attempt, reason, jobs_ahead=next(self._places_in_line))

    def update_gates(self) -> list[Gate]:
        """Close a gate for each refusal, and widen those that accepted jobs have passed.

        Return the closed gates whose unsent attempts should be withdrawn.
        """
        if not (self.accepted or self._refusals):
            return []
        tx = self._tx
        stored = {(x.kind, x.size): x for x in gates.on_platform(tx, self._platform, lock=True)}
        keys = {*stored, *self._refusals, *((attempt.kind, ANY_SIZE) for attempt in self.accepted)}
        found = (stored.get(x) or Gate(platform=self._platform, kind=x[0], size=x[1]) for x in keys)
        to_withdraw = []
        for gate in sorted(found, key=lambda each: each.name):
            updated = self._updated(gate)
            if updated.has_recovered or self._is_behind_a_new_gate(gate):
                gates.remove(tx, gate)
                continue
            if updated != gate:
                gates.save(tx, updated)
            is_refused = (gate.kind, gate.size) in self._refusals
            if is_refused and not _opens_wide_after(updated.refusals - 1):
                to_withdraw.append(updated)
        return to_withdraw

    def _updated(self, gate: Gate) -> Gate:
        now = self._tx.now
        if reason := self._refusals.get((gate.kind, gate.size)):
            closed = gate.after_refusal(reason, now, random.random())
            is_due_to_open_wide = _opens_wide_after(closed.refusals)
            if is_due_to_open_wide and queue.has_other_shapes(self._tx, self._refused_shapes):
                return replace(closed, window=INITIAL_WINDOW)
            return closed
        passed = sum(must_pass(gate, attempt) for attempt in self.accepted)
        return gate.after_accepted(passed) if passed and not gate.obstacle(now) else gate

    def _is_behind_a_new_gate(self, gate: Gate) -> bool:
        """Return whether a smaller job has been refused, whose gate now does this one's work."""
        return any(
            kind is gate.kind and size not in (ANY_SIZE, gate.size) and gate.size.is_at_least(size)
            for kind, size in self._refusals
        )

    @cached_property
    def _places_in_line(self) -> Iterator[int]:
        """For each job that backs off in this transaction, how many are backing off before it."""
        return itertools.count(pauses.count(self._tx))

    def _close_gate(self, job: JobRecord, attempt: AttemptRecord, reason: Reason) -> None:
        size = _size_of(attempt) if reason.code is Code.NO_CAPACITY else ANY_SIZE
        self._refusals[job.kind, size] = reason
        self._refused_shapes.add(job.shape)

    def _queues(self, kind: Kind) -> set[str]:
        """Return the keys of the platform's queues on which this kind of job can be placed."""
        return {spec.queue_key for spec in self._usable_specs if kind in spec.kinds}

    @cached_property
    def _usable_specs(self) -> list[Spec]:
        return specs.search(self._tx, platform=self._platform, status=Shelf.ON, available=True)


def must_pass(gate: Gate, attempt: AttemptRecord) -> bool:
    """Return whether the attempt is one of those that the gate paces."""
    is_for_all = gate.size == ANY_SIZE
    return attempt.kind is gate.kind and (is_for_all or _size_of(attempt).is_at_least(gate.size))


def _size_of(attempt: AttemptRecord) -> Size:
    return Size.of(attempt.spec, attempt.nodes, attempt.cpu, attempt.memory_bytes)


def _opens_wide_after(refusals: int) -> bool:
    return refusals > 0 and refusals % _REFUSALS_BETWEEN_WIDE_OPENINGS == 0
