"""Runs the benchmarks, and prints their figures as the rows of a Markdown table."""

import argparse
import os
import signal
from collections.abc import Callable, Iterator

from benchmarks.speed import (
    api,
    backlog,
    cascade,
    console,
    light_load,
    many_jobs,
    snapshot,
    throughput,
    traces,
    transfer,
)
from benchmarks.speed.figures import Figure
from benchmarks.speed.options import Options

WITH_OPTIONS: dict[str, Callable[[Options], Iterator[Figure]]] = {
    "jobs": throughput.measure_cost_per_job,
    "crowd": many_jobs.measure_many_jobs,
    "backlog": backlog.measure_backlog,
    "cascade": cascade.measure_cascade,
    "growth": throughput.measure_growth,
    "history": throughput.measure_history,
    "api": api.measure_api,
    "console": console.measure_console,
    "snapshot": snapshot.measure_snapshot,
    "transfer": transfer.measure_transfer,
}
WITHOUT_OPTIONS: dict[str, Callable[[], Iterator[Figure]]] = {
    "trace": traces.measure_traces,
    "quiet": light_load.measure_light_load,
    "hanging": throughput.measure_hanging_platform,
    "soak": light_load.measure_memory_over_time,
}
BENCHMARKS = [*WITH_OPTIONS, *WITHOUT_OPTIONS]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    group = parser.add_argument_group(f"options for {', '.join(WITH_OPTIONS)}")
    group.add_argument("--scale", type=float, default=1, help="multiply the sizes, such as by 0.1")
    group.add_argument(
        "--pause",
        action="store_true",
        help="wait for Enter before each measurement, so that a profiler can be attached",
    )
    given = parser.parse_args()
    names, options = given.names or BENCHMARKS, Options(given.scale, given.pause)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    if not 0 < options.scale <= 2:
        parser.error("--scale must be above 0 and at most 2")
    # These variables could name a real installation, and would override the benchmarks' settings.
    for variable in [name for name in os.environ if name.startswith(("PCM_", "CELERY_"))]:
        del os.environ[variable]
    # SIGTERM then unwinds the stack as Ctrl-C does, which stops the servers and the workers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    for name in names:
        figures = WITH_OPTIONS[name](options) if name in WITH_OPTIONS else WITHOUT_OPTIONS[name]()
        for figure in figures:
            print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
