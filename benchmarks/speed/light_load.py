"""The `quiet` and `soak` benchmarks: idle CPU, response times, and memory under a steady load."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median

from benchmarks.speed.emulator_process import emulated_platform
from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.testbed import JOB, open_testbed, p95

SOAK_MINUTES = 20


def measure_light_load() -> Iterator[Figure]:
    with emulated_platform(1) as emulator, open_testbed() as testbed:
        client = testbed.start_pcm({"east": emulator.settings()})
        with Cost.measure(1, testbed, emulator) as idle:
            time.sleep(60)
        yield Figure("Idle CPU", idle.core_share_text(), "3%", idle.core_share < 0.03)

        sent_at = []
        for _ in range(100):
            sent_at.append(time.time())
            job = client.submit(JOB)
            testbed.wait_until(lambda: emulator.calls("create") == len(sent_at), pause=0.3)
        delays = [(b - a) * 1000 for a, b in zip(sent_at, emulator.created_at(), strict=True)]
        result = f"{p95(delays):.0f} ms; median {median(delays):.0f} ms"
        yield Figure("Submit to the create call, at p95", result, "100 ms", p95(delays) < 100)

        importing = [sys.executable, "-c", "import sqlalchemy.orm"]
        import_seconds = _median_seconds(lambda: subprocess.run(importing, check=True), 15)
        status = _median_seconds(lambda: testbed.run_pcm("status", job.id), 15)
        result = f"{status:.2f} s; {status / import_seconds:.1f} times `import sqlalchemy.orm`"
        yield Figure("`pcm status`, whole process", result, "3 times", status < 3 * import_seconds)

        client.cordon("east")
        rate = 5000 / _median_seconds(lambda: client.submit_many([JOB] * 5000), 3)
        yield Figure("`submit_many` of 5,000", f"{rate:,.0f} jobs a second", "2,000", rate >= 2000)
        grid = {"a": list(range(20)), "b": list(range(10))}
        sweep = _median_seconds(lambda: client.submit_sweep(JOB | {"sweep": {"grid": grid}}), 5)
        yield Figure("A sweep of 200 jobs", f"{sweep:.2f} s", "1 s", sweep < 1)


def measure_memory_over_time() -> Iterator[Figure]:
    """Submit ten jobs a second, and check that the workers' memory does not grow.

    The first quarter of the run is not counted, because pools and caches are still filling.
    """
    sizes = []
    with emulated_platform(5) as emulator, open_testbed() as testbed:
        client = testbed.start_pcm({"east": emulator.settings()})
        for _ in range(SOAK_MINUTES * 60):
            began = time.monotonic()
            client.submit_many([JOB] * 10)
            sizes.append(testbed.workers_mb())
            time.sleep(max(0, began + 1 - time.monotonic()))
        testbed.wait_until(lambda: testbed.sql("SELECT count(*) FROM ledger") >= 10 * len(sizes))
    early, late = sum(sizes[len(sizes) // 4]), sum(sizes[-1])
    result = f"{early:.0f} MB in all after {SOAK_MINUTES // 4} minutes, {late:.0f} MB at the end"
    yield Figure(f"Memory over {SOAK_MINUTES} minutes", result, "within 5%", late <= 1.05 * early)


def _median_seconds(call: Callable[[], object], times: int) -> float:
    def time_one_call() -> float:
        began = time.perf_counter()
        call()
        return time.perf_counter() - began

    return median(time_one_call() for _ in range(times))
