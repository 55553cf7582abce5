"""Decides which of a job's attempts have its outputs and its checkpoint, and sums those up."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.transfers.outputs import Collection, OutputState, OutputSummary

_LEAST_SETTLED_FIRST = (
    OutputState.COLLECTING,
    OutputState.FAILED,
    OutputState.UNAVAILABLE,
    OutputState.EXPIRED,
    OutputState.READY,
)


class Results(NamedTuple):
    outputs: OutputSummary
    metrics: dict[str, float]


def runs_of(attempts: Sequence[AttemptRecord], replica: int) -> list[AttemptRecord]:
    """Return the replica's attempts that ran, or may have, the latest first."""
    return [x for x in reversed(attempts) if x.replica == replica and x.has_run]


def results_of(
    attempts: Sequence[AttemptRecord], outputs: Mapping[str, Collection]
) -> Results | None:
    """Return the outputs of each replica's latest run, added up, and the first replica's metrics.

    `outputs` has the collections by attempt. Return None if no latest run has one.
    """
    latest = {attempt.replica: attempt.remote_name for attempt in attempts if attempt.has_run}
    found = [outputs[name] for _, name in sorted(latest.items()) if name in outputs]
    if not found:
        return None
    least_settled = min(found, key=lambda each: _LEAST_SETTLED_FIRST.index(each.state))
    summary = OutputSummary(
        state=least_settled.state,
        message=least_settled.message,
        files=sum(each.files for each in found),
        bytes=sum(each.bytes for each in found),
    )
    return Results(summary, dict(found[0].metrics))
