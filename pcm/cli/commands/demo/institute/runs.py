"""Says how a sample job behaves on its platform, and writes its log and its outputs."""

import json
import math
import random
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

_NOTICE = "This is sample data from `pcm demo`. No real job ran."
_STEPS_PER_SECOND = 2
_EPOCHS = 30
# A job that is still running gets this many lines for the time before the demo began.
_EARLIER_LINES = 150


class Fault(NamedTuple):
    exit_code: int
    summary: str
    """What the platform says."""
    error: str
    """The last line of the log."""


OUT_OF_MEMORY = Fault(
    1,
    "CUDA out of memory",
    "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.31 GiB",
)
NODE_LOST = Fault(
    134,
    "NCCL time-out",
    "RuntimeError: NCCL watchdog caught a collective operation timeout after 1800000 ms",
)
DIVERGED = Fault(1, "the loss is NaN", "FloatingPointError: the loss is NaN; lower the rate")
NO_DATA = Fault(
    2, "a file is missing", "FileNotFoundError: No such file: '/dataset/val/index.json'"
)


@dataclass(frozen=True)
class Run:
    """What becomes of one attempt."""

    hours: float
    fault: Fault | None = None
    metrics: Mapping[str, float] | None = None
    """With these, a run that succeeds leaves outputs."""
    waits: str | None = None
    """If this is set, the attempt never starts, and this is the platform's explanation."""

    @property
    def duration(self) -> timedelta:
        return timedelta(seconds=round(self.hours * 3600))

    def outputs(self) -> dict[str, bytes]:
        curve = "".join(f"{n},{_loss(n / _EPOCHS):.4f}\n" for n in range(1, _EPOCHS + 1))
        return {
            "README.txt": f"{_NOTICE} The weights are zeros.\n".encode(),
            "metrics.json": json.dumps(self.metrics).encode(),
            "curves/loss.csv": f"epoch,loss\n{curve}".encode(),
            "model.safetensors": bytes(192 * 2**10),
        }


class TrainingLog:
    """The log of one run, which grows as time passes."""

    def __init__(self, run: Run, started_at: datetime) -> None:
        self._run, self._started_at = run, started_at
        self._written_until = started_at
        self._noise = random.Random(run.hours)

    def opening(self) -> bytes:
        return (
            f"{_NOTICE}\n"
            + self._line(self._started_at, "torch 2.1.2, mixed precision bf16, seed 42")
            + self._line(self._started_at, "loaded 1,281,167 samples, and 50,000 for validation")
        ).encode()

    def until(self, now: datetime) -> bytes:
        """Return the lines that were written since the last call."""
        began, span = self._written_until, now - self._written_until
        count = min(math.ceil(span / timedelta(seconds=10)), _EARLIER_LINES)
        self._written_until = now
        times = (began + span * number / count for number in range(1, count + 1))
        return "".join(map(self._progress, times)).encode()

    def closing(self) -> bytes:
        if fault := self._run.fault:
            return (
                "Traceback (most recent call last):\n"
                '  File "train.py", line 212, in main\n'
                "    loss = train_step(model, next(batches))\n"
                f"{fault.error}\n"
            ).encode()
        scores = "".join(f", {name} {value}" for name, value in (self._run.metrics or {}).items())
        return self._line(self._written_until, f"finished{scores}").encode()

    def _progress(self, at: datetime) -> str:
        elapsed = at - self._started_at
        done = elapsed / self._run.duration * (0.4 if self._run.fault else 1)
        rate = 3e-4 * (1 + math.cos(math.pi * done)) / 2
        return self._line(
            at,
            f"epoch {math.ceil(done * _EPOCHS):2}/{_EPOCHS}"
            f"  step {round(elapsed.total_seconds() * _STEPS_PER_SECOND):6}"
            f"  loss {_loss(done) * self._noise.uniform(0.97, 1.03):.4f}"
            f"  lr {rate:.2e}  {self._noise.randint(780, 840)} samples/s",
        )

    def _line(self, at: datetime, text: str) -> str:
        return f"{at:%Y-%m-%d %H:%M:%S} INFO {text}\n"


def _loss(done: float) -> float:
    return 0.6 + 5.9 * math.exp(-5 * done)
