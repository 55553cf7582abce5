"""Checks budgets against the platforms' records, the ledger and the price of each attempt."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from benchmarks.chaos.evidence import ROUNDING_SECONDS, Evidence, RemoteJob
from benchmarks.chaos.limits import Budget

# A transaction commits at most this long after the time that it records.
_COMMIT_SECONDS = 10
# PCM rounds each amount to a millionth.
_ROUNDING = 1e-6


class Spending:
    """What the remote jobs under one budget cost."""

    def __init__(self, budget: Budget, evidence: Evidence, known: Sequence[RemoteJob]) -> None:
        self.budget = budget
        self._planned = evidence.planned_jobs
        self._reported = [each for each in evidence.reported_jobs if self._covers(each.job_number)]
        self.runs = [each for each in known if self._covers(each.job_number)]
        self._per_second = {
            (attempt.platform, attempt.remote_id): attempt.unit_price / 3600
            for reported in self._reported
            for attempt in reported.attempts
        }
        self._charged: defaultdict[tuple[str, str | None], float] = defaultdict(float)
        for charge in evidence.charges:
            self._charged[charge.platform, charge.remote_id] += charge.seconds

    def peak(self) -> float:
        """Return the most that was spent or reserved at once.

        A job with a `max_runtime` reserves its worst case, and others count only once they end.
        """
        steps = []
        for run in self.runs:
            reserved = (self._planned[run.job_number].max_runtime or 0) * self._rate(run)
            steps += [(run.created_at, reserved), (run.ended_at, self._charge(run) - reserved)]
        return max(accumulate(amount for _, amount in sorted(steps)), default=0)

    def violations(self) -> Iterator[str]:
        budget = self.budget
        # Only jobs without a `max_runtime` may overspend.
        may_overspend = any(self._planned[x.job_number].max_runtime is None for x in self.runs)
        if not may_overspend and self.peak() > budget.amount + _ROUNDING * len(self.runs):
            yield f"{budget.subject} spent or reserved {self.peak():.6f} of {budget.amount}"
        charged_at = self._charged_in_full_at() + _COMMIT_SECONDS
        for reported in self._reported:
            if any(at > charged_at for at in reported.placed_at):
                yield f"{reported.job_id} was placed after {budget.subject}'s budget was spent"

    def exhausted_at(self, *, earliest: bool) -> float:
        """Return the earliest or the latest time at which PCM could find the budget exhausted."""
        shift = -ROUNDING_SECONDS if earliest else ROUNDING_SECONDS
        steps = []
        for run in self.runs:
            if run.started_at is not None and run.started_at + shift < run.ended_at:
                steps += [
                    (run.started_at + shift, self._rate(run)),
                    (run.ended_at, -self._rate(run)),
                ]
        left, rate, since = self.budget.amount, 0.0, 0.0
        for at, change in sorted(steps):
            if rate > 0 and (runs_out_at := since + left / rate) <= at:
                return runs_out_at
            left, rate, since = left - rate * (at - since), rate + change, at
        return math.inf

    def _charged_in_full_at(self) -> float:
        """Return when the jobs that PCM had reported as ended came to cost the whole budget."""
        ended_at = {each.job_number: each.ended_at for each in self._reported}
        total = 0.0
        for run in sorted(self.runs, key=lambda each: ended_at[each.job_number]):
            total += self._charge(run) - _ROUNDING
            if total >= self.budget.amount:
                return ended_at[run.job_number]
        return math.inf

    def _covers(self, job_number: int) -> bool:
        return self.budget.covers(self._planned[job_number], None)

    def _rate(self, run: RemoteJob) -> float:
        return self._per_second[run.platform, run.id]

    def _charge(self, run: RemoteJob) -> float:
        return self._charged[run.platform, run.id] * self._rate(run)
