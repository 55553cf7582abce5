"""Updates the metrics and writes the log when jobs change."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping

from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.monitoring.counters import ENDED, QUEUE_WAIT, Key
from pcm.services.shared.measurements import Measurements
from pcm.store import counters
from pcm.store.database import Transaction

log = logging.getLogger("pcm.jobs")


def count_ends(tx: Transaction, changed: Iterable[Lifecycle]) -> None:
    """Count the jobs that have ended, in the transaction that ends them.

    Other measurements wait for a heartbeat, but producers end jobs too and have no heartbeat.
    """
    ended = (lifecycle for lifecycle in changed if lifecycle.job.state.final)
    counters.add(
        tx, Counter(Key(ENDED, _latest_platform(x) or "", "", x.job.state.value) for x in ended)
    )


def measure_waits(
    measurements: Measurements, lifecycles: Iterable[Lifecycle], before: Mapping[str, AttemptRecord]
) -> None:
    """Measure how long each job waited, if it has just started for the first time."""
    for lifecycle in lifecycles:
        started = [
            (each.started_at, each) for each in lifecycle.attempts.values() if each.started_at
        ]
        earlier = (before.get(each.remote_name) for _, each in started)
        if started and not any(each and each.started_at for each in earlier):
            started_at, first = started[0]
            seconds = max((started_at - lifecycle.job.created_at).total_seconds(), 0)
            measurements.add(QUEUE_WAIT.observe(first.platform, "", seconds))


def log_states(changed: Iterable[Lifecycle]) -> None:
    """Log each new state with its reason's code. The message could quote the job's variables."""
    for lifecycle in changed if log.isEnabledFor(logging.INFO) else ():
        job = lifecycle.job
        fields = {
            "job_id": job.id,
            "platform": _latest_platform(lifecycle),
            "state": job.state.value,
            "reason": job.reason and job.reason.code.value,
        }
        log.info("job %s: %s", job.id, job.state, extra=fields)


def _latest_platform(lifecycle: Lifecycle) -> str | None:
    return next((each.platform for each in reversed(lifecycle.attempts.values())), None)
