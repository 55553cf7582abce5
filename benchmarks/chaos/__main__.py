"""Run jobs on six emulated platforms while injecting faults, and check the outcome.

The exit status is 1 if any rule is violated. With --sabotage it is 1 unless the checker finds a
violation of the rule that the missing safeguard protects.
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

from benchmarks.chaos.checker import Rule, check_run
from benchmarks.chaos.report import report
from benchmarks.chaos.run import RunOptions, run_with_faults
from benchmarks.chaos.supervisor import ENDING_SIGNALS
from benchmarks.chaos.worker_hooks import Sabotage

_PROTECTED_RULES = {
    Sabotage.LOOKUP: Rule.ONCE,
    Sabotage.LEASE: Rule.ONCE,
    Sabotage.IDEMPOTENCY: Rule.STORED_ONCE,
    Sabotage.CHECKPOINT: Rule.CHECKPOINTS,
    Sabotage.CLEAN_UP: Rule.NO_LEFTOVERS,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=_integer_between(1, 100_000), default=10_000)
    parser.add_argument("--faults", type=_integer_between(0, 10_000), default=364)
    parser.add_argument(
        "--duration", type=_integer_between(1, 7200), default=780, metavar="SECONDS"
    )
    parser.add_argument("--lease", type=_integer_between(1, 60), default=5, metavar="SECONDS")
    parser.add_argument("--sabotage", type=Sabotage, choices=list(Sabotage))
    options = RunOptions(**vars(parser.parse_args()))

    for number in ENDING_SIGNALS:
        signal.signal(number, _interrupt)
    folder, began = Path(tempfile.mkdtemp(prefix="pcm-chaos-")), time.monotonic()
    print(
        f"Seed {options.seed}: {options.jobs} jobs and {options.faults} faults"
        f" in {options.duration} s, and more faults on transfers"
    )
    print(f"Logs are in {folder}, and stay there unless the run passes.\n", flush=True)
    evidence = run_with_faults(options, folder)
    result = check_run(evidence)
    print(*report(evidence, result), sep="\n")
    print(f"\n{len(result.violations)} violations in {time.monotonic() - began:.0f} s")
    if options.sabotage:
        rule = _PROTECTED_RULES[options.sabotage]
        passed = any(each.rule is rule for each in result.violations)
        print(f"The checker {'caught' if passed else 'MISSED'} the sabotage.")
    else:
        passed = not result.violations
    if not passed:
        (folder / "evidence.json").write_text(json.dumps(asdict(evidence)))
        return 1
    shutil.rmtree(folder)
    return 0


def _integer_between(least: int, most: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"expected {least} to {most}")
        return int(text)

    return whole_number


def _interrupt(number: int, _: object) -> None:
    """Exit, and ignore further signals so that a second Ctrl-C cannot interrupt the clean-up."""
    for each in ENDING_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    sys.exit(128 + number)


if __name__ == "__main__":
    sys.exit(main())
