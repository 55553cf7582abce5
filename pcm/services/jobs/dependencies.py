"""Unblocks or fails the jobs that depend on a job or a sweep that has ended."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import JobState
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import write_bisecting
from pcm.store import dependencies
from pcm.store.dependencies import Outcome

_BATCH_SIZE = 1000


def apply_ended_dependencies(context: Context) -> None:
    """Apply the outcome of each ended job or sweep to the jobs that wait for it.

    This repeats until no progress is made, because a job that fails on account of its dependency
    may have dependants of its own.
    """
    while True:
        with context.db.read() as tx:
            outcomes = dependencies.ended_outcomes(tx, _BATCH_SIZE)
        failed = write_bisecting(partial(_apply_outcomes, context), outcomes)
        if len(failed) == len(outcomes):
            # There were no outcomes left, or none of them could be stored.
            return


def _apply_outcomes(context: Context, outcomes: Sequence[Outcome]) -> None:
    dependants: defaultdict[tuple[str, JobState], list[str]] = defaultdict(list)
    for job_id, after_id, state in outcomes:
        dependants[after_id, state].append(job_id)
    with changing(context) as changes:
        lifecycles = changes.open(outcome.job_id for outcome in outcomes)
        for (after_id, state), job_ids in dependants.items():
            failure = Reason(Code.DEPENDENCY_FAILED, f"its dependency {after_id} ended as {state}")
            for job_id in dependencies.remove_for_jobs(changes.tx, after_id, job_ids):
                if state is JobState.SUCCEEDED:
                    lifecycles[job_id].unblock()
                else:
                    lifecycles[job_id].request_end(failure)
        changes.wake_ups.add(WakeUp(Duty.PLACE))
