"""What the metrics and the log are told when jobs change."""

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
    """In the transaction that ends the jobs, since producers end some and have no heartbeat."""
    ended = (lifecycle for lifecycle in changed if lifecycle.job.state.final)
    counters.add(tx, Counter(Key(ENDED, _platform(x) or "", "", x.job.state.value) for x in ended))


def measure_waits(
    measurements: Measurements, lifecycles: Iterable[Lifecycle], before: Mapping[str, AttemptRecord]
) -> None:
    """For each job that has just started for the first time."""
    for lifecycle in lifecycles:
        started = [
            (each.started_at, each) for each in lifecycle.attempts.values() if each.started_at
        ]
        earlier = (before.get(each.remote_name) for _, each in started)
        if started and not any(each and each.started_at for each in earlier):
            moment, first = started[0]
            # The start is by the platform's clock, so it is held within what PCM knows to be true.
            waited = min(max(moment, first.created_at), lifecycle.now) - lifecycle.job.created_at
            seconds = max(waited.total_seconds(), 0)
            measurements.add(QUEUE_WAIT.observe(first.platform, "", seconds))


def log_states(changed: Iterable[Lifecycle]) -> None:
    """With a reason's code and not its message, in which a platform may quote a job's variables."""
    for lifecycle in changed if log.isEnabledFor(logging.INFO) else ():
        job = lifecycle.job
        fields = {
            "job_id": job.id,
            "platform": _platform(lifecycle),
            "state": job.state.value,
            "reason": job.reason and job.reason.code.value,
        }
        log.info("job %s: %s", job.id, job.state, extra=fields)


def _platform(lifecycle: Lifecycle) -> str | None:
    """That of the job's latest attempt."""
    return next((each.platform for each in reversed(lifecycle.attempts.values())), None)
