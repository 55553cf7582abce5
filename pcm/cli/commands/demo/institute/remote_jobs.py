"""Plays the sample jobs on the emulators, where the real workers later find them."""

from datetime import datetime, timedelta

from pcm.cli.commands.demo.institute.runs import Run, TrainingLog
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.emulators.base import Emulator
from pcm.emulators.openi import OpenIEmulator

_STATUS_WORDS = {
    AttemptState.PENDING: "WAITING",
    AttemptState.RUNNING: "RUNNING",
    AttemptState.SUCCEEDED: "SUCCEEDED",
    AttemptState.FAILED: "FAILED",
    AttemptState.STOPPED: "STOPPED",
}


class PlayedJob:
    """The remote job of one attempt. Making it adds the job to the emulator."""

    def __init__(self, emulator: Emulator, attempt: AttemptRecord, run: Run, now: datetime) -> None:
        self.attempt, self.ends_at = attempt, None if run.waits else now + run.duration
        self._emulator, self._run, self._started_at = emulator, run, now
        self._log = TrainingLog(run, now)
        self._left_outputs = False
        self._job = emulator.add_job(
            attempt.remote_name,
            "pending" if run.waits else "running",
            created_at=now.timestamp(),
            message=run.waits,
        )
        if not run.waits:
            self._job.write_log(self._log.opening())

    def play_until(self, now: datetime, *, stop: bool = False) -> None:
        """Write the log up to this time, and end the job if its time is over or with `stop`."""
        with self._emulator.lock:
            if self.ends_at is None or not self._job.active:
                return
            self._job.write_log(self._log.until(min(now, self.ends_at)))
            if stop:
                self._job.finish("stopped")
            elif now >= self.ends_at:
                self._finish()

    def report(self, now: datetime) -> Sighting:
        """Return what an adapter would have reported at that time."""
        state = AttemptState(self._job.phase)
        has_started = state is not AttemptState.PENDING
        return Sighting(
            id=self._job.id,
            name=self._job.name,
            kind=self.attempt.kind,
            state=state,
            word=_STATUS_WORDS[state],
            message=self._job.message,
            started_at=self._started_at if has_started else None,
            ended_at=now if state.final else None,
            run_seconds=(now - self._started_at) // timedelta(seconds=1) if state.final else None,
            exit_code=self._job.exit_code,
            has_outputs=self._left_outputs,
        )

    def _finish(self) -> None:
        self._job.write_log(self._log.closing())
        if fault := self._run.fault:
            self._job.finish("failed", fault.exit_code, fault.summary)
            return
        # The other four platforms need more set-up before they hand over a job's outputs.
        if self._run.metrics and isinstance(self._emulator, OpenIEmulator):
            self._emulator.write_output(self._job.id, self._run.outputs())
            self._left_outputs = True
        self._job.finish("succeeded")
