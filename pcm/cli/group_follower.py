"""Follows the jobs of a sweep or a pipeline to their ends, and prints their logs line by line.

The load on the server does not grow with the number of jobs. A round reads the group's new events,
then the jobs that those are about, and then a few logs. The more requests a round has made, the
longer the pause after it.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from pcm.cli.formatting import escape_controls
from pcm.cli.invocation import Invocation
from pcm.cli.log_follower import GIVE_UP_SECONDS
from pcm.cli.outages import Outage
from pcm.cli.state_lines import StateLines, retry_lines, state_line
from pcm.domain.errors import PcmError
from pcm.domain.reasons import Code
from pcm.domain.states import JobState

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

MAX_LIVE_LOGS = 8
"""How many running jobs' logs are followed. The others wait for a turn, or for their job's end."""
REQUESTS_PER_SECOND = 25

_ENDED_LOGS_IN_A_ROUND = 16
_SHORTEST_PAUSE_SECONDS = 0.25
_EVENTS_IN_A_ROUND = 1000
_LONGEST_LABEL = 40
# A line that has no end yet, such as a progress bar's, is printed once it is this long.
_LONGEST_LINE = 16 * 1024


class _Log:
    """How far one job's log has been read."""

    def __init__(self, label: str) -> None:
        self.offset = 0
        self.hopeful_at = time.monotonic()
        """When there was last a reason to expect more of the log."""
        self._prefix, self._unfinished = f"[{label}] ", ""

    def lines(self, text: str, *, last: bool) -> str:
        """Return the lines that this text completes, each with the job's label before it."""
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        if len(self._unfinished) > (0 if last else _LONGEST_LINE):
            lines.append(self._unfinished)
            self._unfinished = ""
        return "".join(f"{self._prefix}{line}\n" for line in lines)


class GroupFollower:
    def __init__(self, pcm: Invocation, group_id: str, write: Callable[[str], None]) -> None:
        self._client, self._output, self._write = pcm.client, pcm.output, write
        self._id = group_id
        self._outage = Outage(pcm)
        self._waiting_lines = StateLines(pcm.output)
        self._cursor = 0
        self._jobs: dict[str, Job] = {}
        self._varied: Sequence[str] = ()
        self._unread: dict[str, _Log] = {}
        self._has_noted_limit = False
        self._latest_ids: list[str] = []

    @property
    def jobs(self) -> list["Job"]:
        """The group's jobs as they were last read. Those that a retry has replaced are left out."""
        return [self._jobs[each] for each in self._latest_ids]

    def follow(self, watch: Callable[[bool], None]) -> None:
        """Write the logs until all the jobs have ended.

        `watch` is called before each round, and told whether an ended job's log is still awaited.
        """
        while True:
            try:
                watch(any(self._jobs[each].state.final for each in self._unread))
                self._read_changes()
                requests = 2 + self._read_logs()
                self._outage.end()
                if not self._unread:
                    # A retry may have added jobs since the events were read.
                    self._read_all()
                if not self._unread:
                    return
            except PcmError as error:
                self._outage.endure(error)
                self.restart_timeout()
                requests = REQUESTS_PER_SECOND
            time.sleep(max(_SHORTEST_PAUSE_SECONDS, requests / REQUESTS_PER_SECOND))

    def restart_timeout(self) -> None:
        """Restart the wait for ended jobs' logs, because there is reason to expect more of them."""
        for log in self._unread.values():
            log.hopeful_at = time.monotonic()

    def label(self, job: "Job") -> str:
        """Return a job's step, or the parameters of its point if they are short, or its id."""
        point = " ".join(f"{name}={job.params.get(name)}" for name in self._varied)
        return job.step or (escape_controls(point) if 0 < len(point) <= _LONGEST_LABEL else job.id)

    def _read_all(self) -> None:
        jobs = self._client.get_many([self._id])
        first = jobs[0].params
        self._varied = [k for k in first if any(x.params.get(k) != first[k] for x in jobs)]
        self._note(jobs)
        self._latest_ids = [job.id for job in jobs]

    def _read_changes(self) -> None:
        if not self._jobs:
            self._read_all()
        known = len(self._jobs)
        events = self._client.events(self._id, after=self._cursor, limit=_EVENTS_IN_A_ROUND)
        states = {each.job_id: each.state for each in events if each.job_id}
        changed = [k for k, v in states.items() if k not in self._jobs or self._jobs[k].state != v]
        # A new reason to wait makes no event, so the first waiting job is read in every round.
        if wanted := [*changed, *(job.id for job in self._waiting()[:1])]:
            self._note(self._client.get_many(wanted))
        if len(self._jobs) > known:
            self._read_all()
        self._cursor = events[-1].id if events else self._cursor
        self._report_waiting()

    def _note(self, jobs: Iterable["Job"]) -> None:
        """Keep the jobs as they were just read, and say which have begun to run or have ended."""
        for job in jobs:
            before, self._jobs[job.id] = self._jobs.get(job.id), job
            if before is None:
                self._unread[job.id] = _Log(self.label(job))
            for line in retry_lines(before, job, self.label(job)):
                self._output.note(line)
            if job.state is JobState.RUNNING and (before is None or before.state != job.state):
                self._output.note(state_line(job, self.label(job)))

    def _waiting(self) -> list["Job"]:
        """Return the active jobs that do not run, and last those that wait for another job."""
        active = (x for x in self._jobs.values() if not x.state.final and not _has_begun(x))
        return sorted(active, key=lambda job: _code(job) is Code.DEPENDENCY)

    def _report_waiting(self) -> None:
        """Say why the first waiting job waits, unless other jobs are running meanwhile."""
        is_idle = not any(_has_begun(self._jobs[each]) for each in self._unread)
        for job in self._waiting()[:1]:
            if is_idle or _code(job) is Code.SWEEP_PAUSED:
                self._waiting_lines.update(job, self.label(job))

    def _read_logs(self) -> int:
        """Read on in the logs whose turn it is, and return how many requests that took."""
        begun = [job for each in self._unread if _has_begun(job := self._jobs[each])]
        ended = [job for job in begun if job.state.final]
        running = [job for job in begun if not job.state.final]
        if len(running) > MAX_LIVE_LOGS and not self._has_noted_limit:
            self._has_noted_limit = True
            self._output.note(
                f"following {MAX_LIVE_LOGS} logs at a time; the others are printed in their turn"
            )
        chosen = [*ended[:_ENDED_LOGS_IN_A_ROUND], *running[:MAX_LIVE_LOGS]]
        for job in ended[_ENDED_LOGS_IN_A_ROUND:]:
            self._unread[job.id].hopeful_at = time.monotonic()
        for job in chosen:
            if job.attempts:
                self._read_log(job)
            else:
                self._finish(job)
        return sum(bool(job.attempts) for job in chosen)

    def _read_log(self, job: "Job") -> None:
        log = self._unread[job.id]
        # The call does not wait. It asks a worker for more, which a later round finds stored.
        chunk = self._client.logs(job.id, log.offset, timeout=0)
        if chunk.text or not job.state.final:
            log.hopeful_at = time.monotonic()
        is_given_up = time.monotonic() - log.hopeful_at > GIVE_UP_SECONDS
        if is_given_up and not chunk.complete:
            # Only a call that waits for the fetch is told why that fails.
            chunk = self._client.logs(job.id, log.offset, timeout=1)
            is_given_up = bool(chunk.problem) and not chunk.text
        is_last = job.state.final and (chunk.complete or is_given_up)
        log.offset = chunk.offset
        self._write(log.lines(chunk.text, last=is_last))
        if is_last:
            if not chunk.complete:
                self._output.note(f"the log of {job.id} may be incomplete: {chunk.problem}")
            self._finish(job)

    def _finish(self, job: "Job") -> None:
        del self._unread[job.id]
        self._output.note(state_line(job, self.label(job)))


def _has_begun(job: "Job") -> bool:
    return job.state.final or job.state in (JobState.RUNNING, JobState.STOPPING)


def _code(job: "Job") -> Code | None:
    return job.reason.code if job.reason else None
