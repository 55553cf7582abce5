"""The command line's options, as the benchmarks on a mixed load use them."""

import sys
from dataclasses import dataclass

from benchmarks.speed.testbed import Testbed


@dataclass(frozen=True)
class Options:
    scale: float = 1
    """What the full sizes are multiplied by."""
    pause: bool = False
    """Whether to wait for Enter before each measurement, so that a profiler can be attached."""

    def scaled(self, full_size: int, least: int = 1) -> int:
        return max(least, round(full_size * self.scale))

    def announce(self, measurement: str, testbed: Testbed) -> None:
        """Say on standard error what is measured next, and in which processes."""
        pids = "; ".join(
            f"{role} {' '.join(map(str, pids))}" for role, pids in testbed.pids().items()
        )
        print(f"Next: {measurement}. Process ids: {pids}.", file=sys.stderr)
        if self.pause:
            print(f"The workers' log is {testbed.log}. Press Enter to go on.", file=sys.stderr)
            sys.stdin.readline()
