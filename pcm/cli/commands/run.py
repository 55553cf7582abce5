"""`pcm run`: submits a job, a sweep or a pipeline, and follows it to its end."""

import signal
import threading
import time
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pcm.cli import documents, run_results, worker_warnings
from pcm.cli.commands import jobs
from pcm.cli.embedded_worker import EmbeddedWorker
from pcm.cli.errors import Interrupted, OutputFailed, Status
from pcm.cli.group_follower import GroupFollower
from pcm.cli.invocation import Invocation
from pcm.cli.log_follower import LogFollower
from pcm.cli.outages import Outage
from pcm.cli.output import OutputClosed
from pcm.cli.state_lines import StateLines, retry_lines, state_line
from pcm.cli.submit_notes import print_notes
from pcm.domain.errors import Forbidden, PcmError, SchemaMismatch, Unauthorized
from pcm.domain.names import noun_of

if TYPE_CHECKING:
    from pcm.domain.jobs.document import JobSpec
    from pcm.domain.jobs.pipeline_document import PipelineSpec
    from pcm.domain.jobs.views import Job

commands = typer.Typer()


@commands.command()
def run(
    ctx: typer.Context,
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE", help="A job, a sweep or a pipeline, or - for standard input."
        ),
    ],
    param: documents.Params = None,
    env: documents.Env = None,
    platform: documents.Platforms = None,
    name: documents.Name = None,
) -> Status:
    """Submit a job, sweep or pipeline, and follow its logs.

    The exit status is 0 if every job succeeds. Ctrl-C stops the jobs. If the command uses neither a
    server nor a broker, and no workers are running, it runs its own.
    """
    from pcm.files import read_runnable

    pcm, overrides = Invocation.of(ctx), documents.overrides(param, env, platform, name)
    document = documents.prepared(pcm, read_runnable(file), overrides)
    workers = EmbeddedWorker(pcm)
    try:
        # Start the workers before submitting. If they cannot start, no job is left in the queue
        # to run unexpectedly later.
        with pcm.output.progress("starting"):
            workers.start_if_needed()
        following = _Run(pcm, workers, document)
        ended = run_results.await_outputs(pcm, workers, following.follow())
        run_results.print_results(pcm.output, ended)
        result = following.result(ended)
    except BaseException:
        workers.stop(wait=False)
        raise
    workers.stop(wait=True)
    pcm.output.result(result)
    return jobs.outcome(ended)


class _Run:
    """Submits work and follows it. A first Ctrl-C stops its jobs, and a second one exits."""

    def __init__(
        self, pcm: Invocation, workers: EmbeddedWorker, document: "JobSpec | PipelineSpec"
    ) -> None:
        from pcm.domain.jobs.views import Job

        self._pcm, self._workers = pcm, workers
        self._stop_wanted, self._stop_recorded = threading.Event(), threading.Event()
        self._exit_on_signal = False
        self._state_lines = StateLines(pcm.output)
        self._last_read: Job | None = None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._interrupt)
        self._work = work = documents.submit(pcm, document)
        self._noun = noun_of(work.id)
        print_notes(pcm.output, work)
        self._follower = (
            LogFollower(pcm, work, self._write)
            if isinstance(work, Job)
            else GroupFollower(pcm, work.id, self._write)
        )

    def follow(self) -> list["Job"]:
        """Print the logs until every job has ended, and return the jobs."""
        # The stop is sent from another thread, because this one may block on writing the log.
        threading.Thread(target=self._stop_when_asked, daemon=True).start()
        may_still_run = f"the {self._noun} may still run: see `pcm status {self._work.id}`"
        try:
            if not self._workers.needed:
                worker_warnings.warn_if_work_unserved(self._pcm, self._work)
            ended = self._follow_logs()
        except KeyboardInterrupt:
            self._stop_recorded.wait(2)
            ended = self._follower.jobs
            if not (ended and all(job.state.final for job in ended)):
                raise Interrupted(
                    f"exited before the stop was confirmed; {may_still_run}"
                ) from None
            self._pcm.output.note("exited before the end of the log")
        except PcmError as error:
            error.args = (f"{error}; {may_still_run}",)
            raise
        self._exit_on_signal = True
        self._pcm.output.note(self._last_line(ended))
        return ended

    def result(self, ended: list["Job"]) -> dict[str, Any] | None:
        """Return what --json prints: the job or the group as it ended, with its warnings."""
        from pcm import Pipeline, Sweep

        work, client = self._work, self._pcm.client
        if not self._pcm.output.json:
            return None
        if isinstance(work, Pipeline):
            warnings = {step.name: step.warnings for step in work.steps}
            return client.get_pipeline(work.id).with_warnings(warnings).to_json()
        latest = client.get_sweep(work.id) if isinstance(work, Sweep) else ended[0]
        return replace(latest, warnings=work.warnings).to_json()

    def _follow_logs(self) -> list["Job"]:
        if isinstance(self._follower, GroupFollower):
            self._pcm.output.note(f"following {self._work.id}")
            self._follower.follow(self._keep_workers)
        else:
            self._follower.follow(self._watch_job)
        return self._follower.jobs

    def _watch_job(self, job: "Job") -> None:
        self._keep_workers(job.state.final)
        for line in retry_lines(self._last_read, job):
            self._pcm.output.note(line)
        self._last_read = job
        if not job.state.final:
            self._state_lines.update(job)

    def _keep_workers(self, awaits_last_log: bool) -> None:
        if self._workers.start_if_needed():
            self._pcm.output.note("took over the workers")
        if awaits_last_log and self._workers_starting_elsewhere():
            self._follower.restart_timeout()

    def _workers_starting_elsewhere(self) -> bool:
        """Return whether another process owns the workers' lock and has yet to start them."""
        if not self._workers.needed or self._workers.running:
            return False
        return not any(platform.served for platform in self._pcm.client.platforms())

    def _last_line(self, ended: list["Job"]) -> str:
        if self._noun == "job":
            return state_line(ended[0])
        counts = Counter(job.state for job in ended)
        line = f"{self._work.id} ended: {', '.join(f'{n} {state}' for state, n in counts.items())}"
        if "failed" in counts:
            line += f"; `pcm {self._noun} retry {self._work.id}` queues the failed jobs again"
        return line

    def _write(self, text: str) -> None:
        try:
            self._pcm.output.log(text, to_stderr=self._pcm.output.json)
        except (OutputClosed, OutputFailed) as error:
            # Exiting now would leave the job running with nobody to follow or stop it.
            problem = str(error) or "standard output was closed"
            self._pcm.output.note(f"{problem}; waiting for the {self._noun} without its log")

    def _interrupt(self, *_: object) -> None:
        if self._exit_on_signal:
            raise KeyboardInterrupt
        self._exit_on_signal = True
        self._stop_wanted.set()

    def _stop_when_asked(self) -> None:
        self._stop_wanted.wait()
        self._pcm.output.note(f"stopping the {self._noun}; interrupt again to exit without waiting")
        while not self._stop_recorded.is_set():
            try:
                self._pcm.client.stop_many([self._work.id])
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
