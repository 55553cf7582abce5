"""The `cascade` benchmark: time limits while a long chain of dependants fails."""

import time
from collections.abc import Iterator

from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.mixed import MixedLoad
from benchmarks.speed.mixed_installation import MixedInstallation, mixed_installation
from benchmarks.speed.options import Options

DEPENDANTS = 1000

# Another user has this many time limits before the stop, and as many after it.
_LIMITS = 10
_LIMIT_SPACING_SECONDS = 0.7
# This leaves time for a poll to see the jobs running.
_SHORTEST_LIMIT_SECONDS = 15
_ANY_ACTIVE = "SELECT 1 FROM jobs WHERE ended_at IS NULL LIMIT 1"


def measure_cascade(options: Options) -> Iterator[Figure]:
    """Stop the head of a chain in the middle of a series of another user's time limits."""
    load = MixedLoad(options)
    owner, other = load.users[:2]
    with mixed_installation(load, None) as pcm:
        testbed, client = pcm.testbed, pcm.client
        chain = [client.submit(load.job(owner)).id]
        for _ in range(options.scaled(DEPENDANTS)):
            chain.append(client.submit(load.job(owner) | {"after": [chain[-1]]}).id)
        client.wait(chain[0], timeout=60, until="ready")

        options.announce("the cascade, in about 20 s", testbed)
        limits = [_SHORTEST_LIMIT_SECONDS + n * _LIMIT_SPACING_SECONDS for n in range(2 * _LIMITS)]
        documents = [load.job(other) | {"max_runtime": f"{limit:.1f}s"} for limit in limits]
        limited = [job.id for job in client.submit_many(documents)]
        client.wait_many(limited, timeout=60, until="ready")
        deadlines = {
            job.id: started_at.timestamp() + limit
            for job, limit in zip(client.get_many(limited), limits, strict=True)
            if (started_at := job.attempts[0].started_at)
        }
        time.sleep(max(0, sorted(deadlines.values())[_LIMITS] - 0.1 - time.time()))

        with Cost.measure(len(chain), testbed, pcm.fleet) as cost:
            stopped_at = time.time()
            client.stop(chain[0])
            testbed.wait_until(lambda: not testbed.sql(_ANY_ACTIVE), pause=0.5)
        ended_at = float(testbed.sql(_last_end_query(chain)))
        lateness = [(at, _stop_time(pcm, job_id) - at) for job_id, at in deadlines.items()]
    before = max(late for at, late in lateness if at <= stopped_at)
    after = max(late for at, late in lateness if at > stopped_at)
    yield Figure(
        f"Another user's time limits, once the head of {len(chain) - 1:,} dependants is stopped",
        f"at most {after:.1f} s late; {before:.1f} s for those that were due before the stop",
    )
    yield Figure("The whole chain has ended after", f"{ended_at - stopped_at:.1f} s")
    yield Figure("CPU until all those jobs end", f"{cost.cpu_seconds:.1f} s: {cost.breakdown()}")


def _last_end_query(job_ids: list[str]) -> str:
    listed = ", ".join(f"'{job_id}'" for job_id in job_ids)
    return f"SELECT extract(epoch FROM max(ended_at)) FROM jobs WHERE id IN ({listed})"


def _stop_time(pcm: MixedInstallation, job_id: str) -> float:
    """Return when the platform stopped the job."""
    [attempt] = pcm.client.get(job_id).attempts
    _, ended_at = pcm.fleet.platforms[attempt.platform].times(str(attempt.remote_id))
    if ended_at is None:
        raise RuntimeError(f"the job {job_id} has ended, but still runs on its platform")
    return ended_at
