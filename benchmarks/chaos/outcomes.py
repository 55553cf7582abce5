"""Checks how each ended job ended against its plan and its remote jobs."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from benchmarks.chaos.evidence import ROUNDING_SECONDS, Receipt, RemoteJob, ReportedJob
from benchmarks.chaos.load import PlannedJob


@dataclass(frozen=True, kw_only=True)
class EndedJob:
    planned: PlannedJob
    receipt: Receipt
    reported: ReportedJob
    runs: Sequence[RemoteJob]
    """Its remote jobs, the oldest first."""
    dependency: ReportedJob | None
    budget_exhausted_at: float = math.inf
    """The earliest time at which a budget could have been a reason to stop it."""

    def violations(self) -> Iterator[str]:
        planned, reported, runs = self.planned, self.reported, self.runs
        replicas = defaultdict(list)
        for run in runs:
            replicas[run.replica].append(run)
        failures = max((sum(x.phase == "failed" for x in y) for y in replicas.values()), default=0)
        allowed = {"failed"} if failures > planned.retries or self._had_to_end() else set()
        if self.receipt.stop_sent_at <= reported.ended_at:
            allowed.add("stopped")
        if sum(each[-1].phase == "succeeded" for each in replicas.values()) == planned.replicas:
            allowed = {"succeeded"}
        if reported.state not in allowed:
            phases = [each.phase for each in runs]
            yield f"is {reported.state} ({reported.reason}) after the runs {phases}"
        if failures > planned.retries + 1:
            yield f"failed {failures} times with {planned.retries} retries"
        for earlier, later in (pair for each in replicas.values() for pair in pairwise(each)):
            if earlier.phase != "failed" or later.created_at < earlier.ended_at:
                yield f"ran again as {later.name}, though {earlier.name} had not failed"
        if any(each.ended_at > reported.ended_at for each in runs):
            yield f"was reported as {reported.state} while it still ran"
        if planned.platforms and any(each.platform not in planned.platforms for each in runs):
            yield f"ran on a platform other than {' or '.join(planned.platforms)}"
        if runs:
            yield from self._early_starts(runs[0].created_at)

    def _early_starts(self, created_at: float) -> Iterator[str]:
        if self.planned.release_after is not None and created_at < self.receipt.release_sent_at:
            yield "ran before its release"
        if (first := self.dependency) and (
            first.state != "succeeded" or created_at < first.ended_at
        ):
            yield f"ran though its dependency {first.job_id} had not succeeded"

    def _had_to_end(self) -> bool:
        """Return whether the evidence bears out the reason for which PCM itself ended the job."""
        planned, ended_at = self.planned, self.reported.ended_at
        match self.reported.reason:
            case "max_runtime" if planned.max_runtime:
                # A run that ended by itself may have been past its limit for all that PCM knew.
                return any(
                    (run.ended_at if run.phase == "stopped" else ended_at) - run.created_at
                    >= planned.max_runtime - ROUNDING_SECONDS
                    for run in self.runs
                )
            case "max_wait" if planned.max_wait:
                return ended_at >= self.receipt.sent_at + planned.max_wait
            case "dependency_failed" if self.dependency:
                return self.dependency.state in ("failed", "stopped")
            case "budget_exhausted":
                return self.budget_exhausted_at <= ended_at
        return False
