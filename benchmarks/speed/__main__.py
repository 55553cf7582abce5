"""Runs the benchmarks, and prints their figures as the rows of a Markdown table."""

import argparse
import os
import signal

from benchmarks.speed import crowd, quiet, throughput

BENCHMARKS = {
    "jobs": throughput.jobs,
    "crowd": crowd.crowd,
    "quiet": quiet.quiet,
    "hanging": throughput.hanging,
    "growth": throughput.growth,
    "soak": quiet.soak,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(BENCHMARKS)}; default: all")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark {min(unknown)}")
    # They could name a real installation, and would override the benchmarks' own settings.
    for variable in [name for name in os.environ if name.startswith(("PCM_", "CELERY_"))]:
        del os.environ[variable]
    # Either signal unwinds the stack, which stops the servers and the workers.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    for name in names:
        for figure in BENCHMARKS[name]():
            print(figure.row(), flush=True)


if __name__ == "__main__":
    main()
