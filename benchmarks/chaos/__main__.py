"""Run jobs on five emulated platforms through faults. The exit status is 1 for any violation.

Under --sabotage it is 1 unless the judge finds a job that was started twice.
"""

import argparse
import json
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from benchmarks.chaos.fleet import ENDING_SIGNALS
from benchmarks.chaos.judge import Rule, judge
from benchmarks.chaos.report import report
from benchmarks.chaos.trial import Trial, conduct
from benchmarks.chaos.wiring import Sabotage


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=_within(1, 100_000), default=10_000)
    parser.add_argument("--faults", type=_within(0, 10_000), default=308)
    parser.add_argument("--duration", type=_within(1, 7200), default=780, metavar="SECONDS")
    parser.add_argument("--lease", type=_within(1, 60), default=5, metavar="SECONDS")
    parser.add_argument("--sabotage", type=Sabotage, choices=list(Sabotage))
    trial = Trial(**vars(parser.parse_args()))

    for number in ENDING_SIGNALS:
        signal.signal(number, _interrupt)
    folder, began = Path(tempfile.mkdtemp(prefix="pcm-chaos-")), time.monotonic()
    print(f"Seed {trial.seed}: {trial.jobs} jobs and {trial.faults} faults in {trial.duration} s")
    print(f"Logs are in {folder}, and stay there unless the run passes.\n", flush=True)
    evidence = conduct(trial, folder)
    verdict = judge(evidence)
    print(*report(evidence, verdict), sep="\n")
    print(f"\n{len(verdict.violations)} violations in {time.monotonic() - began:.0f} s")
    if trial.sabotage:
        passed = any(each.rule is Rule.ONCE for each in verdict.violations)
        print(f"The judge {'caught' if passed else 'MISSED'} the sabotage.")
    else:
        passed = not verdict.violations
    if not passed:
        (folder / "evidence.json").write_text(json.dumps(asdict(evidence)))
        return 1
    shutil.rmtree(folder)
    return 0


def _within(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"expected {least} to {most}")
        return int(text)

    return whole_number


def _interrupt(number: int, _: object) -> None:
    """Unwind once, so that a second Ctrl-C cannot cut the clearing up short."""
    for each in ENDING_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


if __name__ == "__main__":
    sys.exit(main())
