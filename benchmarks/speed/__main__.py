"""Runs the benchmarks, and prints their figures as the rows of a Markdown table."""

import argparse
import os
import signal

from benchmarks.speed import light_load, many_jobs, throughput

BENCHMARKS = {
    "jobs": throughput.measure_cost_per_job,
    "crowd": many_jobs.measure_many_jobs,
    "quiet": light_load.measure_light_load,
    "hanging": throughput.measure_hanging_platform,
    "growth": throughput.measure_growth,
    "soak": light_load.measure_memory_over_time,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}")
    # These variables could name a real installation, and would override the benchmarks' settings.
    for variable in [name for name in os.environ if name.startswith(("PCM_", "CELERY_"))]:
        del os.environ[variable]
    # SIGTERM then unwinds the stack as Ctrl-C does, which stops the servers and the workers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    for name in names:
        for figure in BENCHMARKS[name]():
            print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
