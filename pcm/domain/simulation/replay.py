"""Runs the workers' scheduler against one simulated pool of cards.

Only `replay` knows how long a job really runs. The scheduler is given what a real one has: each
job's document, and the attempts that are running with their limits.
"""

import heapq
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from pcm.domain.simulation.installation import SimulatedInstallation
from pcm.domain.simulation.jobs import Start, TraceJob

_EPOCH = datetime(2000, 1, 1, tzinfo=UTC)


def replay(jobs: Sequence[TraceJob], cards: int) -> Iterator[Start]:
    """Yield each job's start, in time order. No job may need more than `cards`."""
    arrivals = sorted(jobs, key=lambda job: job.submitted)
    origin = arrivals[0].submitted if arrivals else 0
    times = [_EPOCH + timedelta(seconds=job.submitted - origin) for job in arrivals]
    installation = SimulatedInstallation(cards)
    ends: list[tuple[datetime, int]] = []
    arrived = 0
    while arrived < len(arrivals) or ends:
        next_end = ends[0][0] if ends else None
        next_arrival = times[arrived] if arrived < len(arrivals) else None
        now = min(filter(None, (next_end, next_arrival, installation.next_due_at())))
        while ends and ends[0][0] <= now:
            installation.end(heapq.heappop(ends)[1], now)
        while arrived < len(arrivals) and times[arrived] <= now:
            job = arrivals[arrived]
            limit = timedelta(seconds=job.limit) if job.limit else None
            installation.submit(arrived, job.user, job.cards, limit, now)
            arrived += 1
        for seq in installation.place(now):
            job = arrivals[seq]
            heapq.heappush(ends, (now + timedelta(seconds=job.run_time), seq))
            yield Start(job, job.submitted + (now - times[seq]).total_seconds())
