"""An installation with little to do: its idle cost, and how quickly it answers."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.site import emulated
from benchmarks.speed.stage import JOB, p95, staged

SOAK_MINUTES = 20


def quiet() -> Iterator[Figure]:
    with emulated(1) as site, staged() as stage:
        client = stage.start_pcm({"east": site.settings()})
        with Cost.of(1, stage, site) as idle:
            time.sleep(60)
        share = idle.cpu_seconds / idle.seconds
        yield Figure("Idle CPU", f"{share:.1%} of a core", "3%", share < 0.03)

        sent_at = []
        for _ in range(100):
            sent_at.append(time.time())
            job = client.submit(JOB)
            stage.until(lambda: site.calls("create") == len(sent_at), pause=0.3)
        delays = [(b - a) * 1000 for a, b in zip(sent_at, site.created_at(), strict=True)]
        result = f"{p95(delays):.0f} ms; median {median(delays):.0f} ms"
        yield Figure("Submit to the create call, at p95", result, "100 ms", p95(delays) < 100)

        importing = [sys.executable, "-c", "import sqlalchemy.orm"]
        floor = _typical(lambda: subprocess.run(importing, check=True), 15)
        status = _typical(lambda: stage.pcm("status", job.id), 15)
        result = f"{status:.2f} s; {status / floor:.1f} times `import sqlalchemy.orm`"
        yield Figure("`pcm status`, whole process", result, "3 times", status < 3 * floor)

        client.cordon("east")
        rate = 5000 / _typical(lambda: client.submit_many([JOB] * 5000), 3)
        yield Figure("`submit_many` of 5,000", f"{rate:,.0f} jobs a second", "2,000", rate >= 2000)
        grid = {"a": list(range(20)), "b": list(range(10))}
        sweep = _typical(lambda: client.submit_sweep(JOB | {"sweep": {"grid": grid}}), 5)
        yield Figure("A sweep of 200 jobs", f"{sweep:.2f} s", "1 s", sweep < 1)


def soak() -> Iterator[Figure]:
    """Ten jobs a second. The first quarter is for pools and caches to fill."""
    sizes = []
    with emulated(5) as site, staged() as stage:
        client = stage.start_pcm({"east": site.settings()})
        for _ in range(SOAK_MINUTES * 60):
            began = time.monotonic()
            client.submit_many([JOB] * 10)
            sizes.append(stage.workers_mb())
            time.sleep(max(0, began + 1 - time.monotonic()))
        stage.until(lambda: stage.sql("SELECT count(*) FROM ledger") >= 10 * len(sizes))
    early, late = sum(sizes[len(sizes) // 4]), sum(sizes[-1])
    result = f"{early:.0f} MB in all after {SOAK_MINUTES // 4} minutes, {late:.0f} MB at the end"
    yield Figure(f"Memory over {SOAK_MINUTES} minutes", result, "within 5%", late <= 1.05 * early)


def _typical(call: Callable[[], object], times: int) -> float:
    def once() -> float:
        began = time.perf_counter()
        call()
        return time.perf_counter() - began

    return median(once() for _ in range(times))
