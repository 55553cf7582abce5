"""Tells the user of `pcm run` on standard error how a job's state changes."""

import time
from typing import TYPE_CHECKING

from pcm.cli.job_text import describe_state
from pcm.cli.output import Output

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Attempt, Job

# Every job waits briefly for something, so a reason is printed only once it has lasted this long.
_REASON_DELAY_SECONDS = 1.5


class StateLines:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._printed: str | None = None
        self._current, self._current_since = "", 0.0

    def update(self, job: "Job", label: str | None = None) -> None:
        """Print a new state at once, and a new reason once it has lasted for a while."""
        line, now = state_line(job, label), time.monotonic()
        if line != self._current:
            self._current, self._current_since = line, now
        without_reason = state_line(job, label, with_reason=False)
        if now - self._current_since < _REASON_DELAY_SECONDS:
            if self._printed and self._printed.startswith(without_reason):
                return
            line = without_reason
        if line != self._printed:
            self._printed = line
            self._output.note(line)


def retry_lines(before: "Job | None", job: "Job", label: str | None = None) -> list[str]:
    """Describe each failed attempt that a new one has followed since the job was last read."""
    lines = []
    latest: dict[int, Attempt] = {}
    known = {each.remote_name for each in before.attempts} if before else set()
    for attempt in job.attempts:
        last, latest[attempt.replica] = latest.get(attempt.replica), attempt
        if last and last.state == "failed" and attempt.remote_name not in known:
            reason = last.reason.message if last.reason else None
            failure = describe_state(last.state, f" on {last.platform}", reason)
            lines.append(f"{_subject(job, label)} was retried after it {failure}")
    return lines


def state_line(job: "Job", label: str | None = None, *, with_reason: bool = True) -> str:
    """Describe a job's state. `label` tells it from the other jobs of its sweep or pipeline."""
    live = dict.fromkeys(each.platform for each in job.attempts if not each.state.final)
    where = f" on {', '.join(live)}" if live else ""
    if job.ready and job.endpoint:
        where += f" at {job.endpoint} (`pcm open {job.id}` gives the full address)"
    reason = job.reason.message if with_reason and job.reason else None
    return f"{_subject(job, label)} {describe_state(job.state, where, reason)}"


def _subject(job: "Job", label: str | None) -> str:
    return job.id if label in (None, job.id) else f"{job.id} [{label}]"
