"""`pcm run`: submits one job and follows it to its end."""

import signal
import threading
import time
from dataclasses import replace
from typing import TYPE_CHECKING

import typer

from pcm.cli import options, worker_warnings
from pcm.cli.commands import jobs
from pcm.cli.embedded_worker import EmbeddedWorker
from pcm.cli.errors import Interrupted, OutputFailed, Status
from pcm.cli.invocation import Invocation
from pcm.cli.job_text import describe_state
from pcm.cli.log_follower import LogFollower
from pcm.cli.outages import Outage
from pcm.cli.output import OutputClosed
from pcm.cli.submit_notes import print_notes
from pcm.domain.errors import Forbidden, PcmError, SchemaMismatch, Unauthorized

if TYPE_CHECKING:
    from pcm.domain.jobs.document import JobSpec
    from pcm.domain.jobs.views import Job

commands = typer.Typer()

# Every job waits briefly for something, so a reason is printed only once it has lasted this long.
_REASON_DELAY_SECONDS = 1.5


@commands.command()
def run(ctx: typer.Context, file: options.JobFile) -> Status:
    """Submit a job, and print its log until it ends.

    The exit status is 0 if the job succeeds. Ctrl-C stops the job. If the command uses neither a
    server nor a broker, and no workers are running, it runs its own.
    """
    pcm = Invocation.of(ctx)
    document = options.read_document(pcm, file)
    workers = EmbeddedWorker(pcm)
    try:
        # Start the workers before submitting. If they cannot start, no job is left in the queue
        # to run unexpectedly later.
        with pcm.output.progress("starting"):
            workers.start_if_needed()
        job = _Run(pcm, workers, document).follow()
    except BaseException:
        workers.stop(wait=False)
        raise
    workers.stop(wait=True)
    pcm.output.result(job.to_json())
    return jobs.outcome([job])


class _Run:
    """Submits a job and follows it. A first Ctrl-C stops the job, and a second one exits."""

    def __init__(self, pcm: Invocation, workers: EmbeddedWorker, document: "JobSpec") -> None:
        self._pcm, self._workers = pcm, workers
        self._stop_wanted, self._stop_recorded = threading.Event(), threading.Event()
        self._exit_on_signal = False
        self._printed: str | None = None
        self._current, self._current_since = "", 0.0
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        job = pcm.client.submit(document)
        print_notes(pcm.output, job)
        self._warnings = job.warnings
        self._follower = LogFollower(pcm, job, self._write)

    def follow(self) -> "Job":
        job = self._follower.job
        # The stop is sent from another thread, because this one may block on writing the log.
        threading.Thread(target=self._stop_when_asked, args=(job.id,), daemon=True).start()
        try:
            if not self._workers.needed:
                worker_warnings.warn_if_jobs_unserved(self._pcm, [job])
            self._follower.follow(self._watch)
        except KeyboardInterrupt:
            self._stop_recorded.wait(2)
            if not self._follower.job.state.final:
                raise Interrupted(
                    f"exited before the stop was confirmed; {_may_still_run(job)}"
                ) from None
            self._pcm.output.note("exited before the end of the log")
        except PcmError as error:
            error.args = (f"{error}; {_may_still_run(job)}",)
            raise
        self._exit_on_signal = True
        self._pcm.output.note(_status_line(self._follower.job))
        return replace(self._follower.job, warnings=self._warnings)

    def _watch(self, job: "Job") -> None:
        if self._workers.start_if_needed():
            self._pcm.output.note("took over the workers")
        if not job.state.final:
            self._print_changes(job)
        elif self._workers_starting_elsewhere():
            self._follower.restart_timeout()

    def _workers_starting_elsewhere(self) -> bool:
        """Return whether another process owns the workers' lock and has yet to start them."""
        if not self._workers.needed or self._workers.running:
            return False
        return not any(platform.served for platform in self._pcm.client.platforms())

    def _print_changes(self, job: "Job") -> None:
        """Print a new state at once, and a new reason once it has lasted for a while."""
        line, now = _status_line(job), time.monotonic()
        if line != self._current:
            self._current, self._current_since = line, now
        without_reason = _status_line(job, with_reason=False)
        if now - self._current_since < _REASON_DELAY_SECONDS:
            if self._printed and self._printed.startswith(without_reason):
                return
            line = without_reason
        if line != self._printed:
            self._printed = line
            self._pcm.output.note(line)

    def _write(self, text: str) -> None:
        try:
            self._pcm.output.log(text, to_stderr=self._pcm.output.json)
        except (OutputClosed, OutputFailed) as error:
            # Exiting now would leave the job running with nobody to follow or stop it.
            problem = str(error) or "standard output was closed"
            self._pcm.output.note(f"{problem}; waiting for the job without its log")

    def _interrupt(self, *_: object) -> None:
        if self._exit_on_signal:
            raise KeyboardInterrupt
        self._exit_on_signal = True
        self._stop_wanted.set()

    def _stop_when_asked(self, job_id: str) -> None:
        self._stop_wanted.wait()
        self._pcm.output.note("stopping the job; interrupt again to exit without waiting")
        while not self._stop_recorded.is_set():
            try:
                self._pcm.client.stop(job_id)
            except PcmError as error:
                if Outage(self._pcm).may_pass(error):
                    time.sleep(0.5)
                elif isinstance(error, SchemaMismatch | Unauthorized | Forbidden):
                    # The main thread meets the same error, and reports it.
                    return
                else:
                    raise
            else:
                self._stop_recorded.set()


def _status_line(job: "Job", *, with_reason: bool = True) -> str:
    live = dict.fromkeys(each.platform for each in job.attempts if not each.state.final)
    where = f" on {', '.join(live)}" if live else ""
    if job.ready and job.endpoint:
        where += f" at {job.endpoint} (`pcm open {job.id}` gives the full address)"
    reason = job.reason.message if with_reason and job.reason else None
    return f"{job.id} {describe_state(job.state, where, reason)}"


def _may_still_run(job: "Job") -> str:
    return f"the job may still run: see `pcm status {job.id}`"
