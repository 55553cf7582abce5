"""`pcm run`: one job from its file to its outcome."""

import signal
import threading
import time
from typing import TYPE_CHECKING

import typer

from pcm import lockfile
from pcm.cli import options, worker_warnings
from pcm.cli.commands import jobs
from pcm.cli.embedded_worker import EmbeddedWorker
from pcm.cli.errors import Interrupted, OutputFailed, Status
from pcm.cli.following import Follower
from pcm.cli.invocation import Invocation
from pcm.cli.output import OutputClosed
from pcm.domain.errors import DatabaseUnavailable, PcmError

if TYPE_CHECKING:
    from pcm.domain.jobs.document import JobSpec
    from pcm.domain.jobs.views import Job

commands = typer.Typer()

# Every job waits a moment for something. A reason is news once it has lasted this long.
_SETTLE_SECONDS = 1.5


@commands.command()
def run(ctx: typer.Context, file: options.JobFile) -> Status:
    """Submit a job, stream its log, and exit by its outcome.

    With no broker it starts the workers, unless they run already. Ctrl-C stops the job.
    """
    from pcm.services.upkeep import installation

    pcm, document = Invocation.of(ctx), options.document(file)
    lock = lockfile.lock_path(installation.identify(pcm.config), pcm.config.home)
    workers = EmbeddedWorker(pcm, None if pcm.config.broker_url else lock)
    try:
        # First, so that workers which cannot start leave no job behind to run another day.
        with pcm.output.progress("starting"):
            workers.step_in()
        job = _Run(pcm, workers, document).to_the_end()
    except BaseException:
        workers.leave(wait=False)
        raise
    workers.leave(wait=True)
    pcm.output.result(job.to_json())
    return jobs.outcome([job])


class _Run:
    def __init__(self, pcm: Invocation, workers: EmbeddedWorker, document: "JobSpec") -> None:
        self._pcm, self._workers = pcm, workers
        self._stop_wanted, self._stop_recorded = threading.Event(), threading.Event()
        self._signalled = False
        self._told: str | None = None
        self._seen, self._seen_at = "", 0.0
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        job = pcm.client.submit(document)
        self._follower = Follower(pcm, job, self._write)

    def to_the_end(self) -> "Job":
        job = self._follower.job
        # On a thread, because this one may be held up by whoever reads the log.
        threading.Thread(target=self._stop_when_asked, args=(job.id,), daemon=True).start()
        try:
            if self._pcm.config.broker_url:
                worker_warnings.warn_if_stranded(self._pcm, [job])
            self._follower.to_the_end(self._watch)
        except KeyboardInterrupt:
            self._stop_recorded.wait(2)
            if not self._follower.job.state.final:
                raise Interrupted(f"left before the stop was confirmed; {_may_run(job)}") from None
            self._pcm.output.note("left before the end of the log")
        except PcmError as error:
            raise type(error)(f"{error}; {_may_run(job)}") from None
        self._signalled = True
        self._pcm.output.note(_news(self._follower.job))
        return self._follower.job

    def _watch(self, job: "Job") -> None:
        if self._workers.step_in():
            self._pcm.output.note("took over the workers")
        if not job.state.final:
            self._narrate(job)
        elif self._workers_are_coming():
            self._follower.keep_hoping()

    def _workers_are_coming(self) -> bool:
        """Another process was elected, and its workers have yet to start."""
        if self._pcm.config.broker_url or self._workers.on_stage:
            return False
        return not any(platform.served for platform in self._pcm.client.platforms())

    def _narrate(self, job: "Job") -> None:
        news, now = _news(job), time.monotonic()
        if news != self._seen:
            self._seen, self._seen_at = news, now
        bare = _news(job, reason=False)
        if now - self._seen_at < _SETTLE_SECONDS:
            if self._told and self._told.startswith(bare):
                return
            news = bare
        if news != self._told:
            self._told = news
            self._pcm.output.note(news)

    def _write(self, text: str) -> None:
        try:
            self._pcm.output.log(text, aside=self._pcm.output.json)
        except (OutputClosed, OutputFailed) as error:
            # Leaving now would leave the job unattended.
            problem = str(error) or "standard output was closed"
            self._pcm.output.note(f"{problem}; waiting for the job without its log")

    def _interrupt(self, *_: object) -> None:
        if self._signalled:
            raise KeyboardInterrupt
        self._signalled = True
        self._stop_wanted.set()

    def _stop_when_asked(self, job_id: str) -> None:
        self._stop_wanted.wait()
        self._pcm.output.note("stopping the job; interrupt again to leave without confirmation")
        while not self._stop_recorded.is_set():
            try:
                self._pcm.client.stop(job_id)
            except DatabaseUnavailable:
                time.sleep(0.5)
            else:
                self._stop_recorded.set()


def _news(job: "Job", *, reason: bool = True) -> str:
    live = dict.fromkeys(each.platform for each in job.attempts if not each.state.final)
    where = f" on {', '.join(live)}" if live else ""
    if job.ready and job.endpoint:
        where += f" at {job.endpoint} (`pcm open {job.id}` gives the full address)"
    why = f": {job.reason.message}" if reason and job.reason else ""
    return f"{job.id} {job.state}{where}{why}"


def _may_run(job: "Job") -> str:
    return f"the job may still run: see `pcm status {job.id}`"
