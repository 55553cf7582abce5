"""Passing each ended job's outcome on to the jobs that come after it."""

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

_BATCH = 1000


def pass_on_outcomes(context: Context) -> None:
    """It repeats, since a job that ends for its dependency may have dependants of its own."""
    while True:
        with context.db.read() as tx:
            outcomes = dependencies.decided(tx, _BATCH)
        if len(write_bisecting(partial(_pass_on, context), outcomes)) == len(outcomes):
            return


def _pass_on(context: Context, outcomes: Sequence[Outcome]) -> None:
    waiting: defaultdict[tuple[str, JobState], list[str]] = defaultdict(list)
    for job_id, after_id, state in outcomes:
        waiting[after_id, state].append(job_id)
    with changing(context) as changes:
        lifecycles = changes.open(outcome.job_id for outcome in outcomes)
        for (after_id, state), job_ids in waiting.items():
            failure = Reason(Code.DEPENDENCY_FAILED, f"its dependency {after_id} ended as {state}")
            for job_id in dependencies.take(changes.tx, after_id, job_ids):
                if state is JobState.SUCCEEDED:
                    lifecycles[job_id].unblock()
                else:
                    lifecycles[job_id].request_end(failure)
        changes.wake_ups.add(WakeUp(Duty.PLACE))
