"""Builds a job's log as OpenI serves it, which is the same on the log and download routes."""

from typing import TYPE_CHECKING

from pcm.emulators.openi.codes import Code, require
from pcm.emulators.openi.records import FINAL, Task

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator

_STILL_RUNNING = "The AI task is still running. Please check the logs once it completes."
_BEING_MOVED = "Hold on! We're moving your log files. This\u2019ll just take a moment!"


class Logs:
    def __init__(self, site: "OpenIEmulator") -> None:
        self._site = site

    def content(self, task: Task, node: int) -> bytes:
        require(task.job.kind != "notebook", Code.SYSTEM_ERROR)
        if not task.on_cluster:
            return b""
        return self._of_service(task) if task.job.kind == "service" else self._of_train(task, node)

    def text(self, task: Task, node: int) -> str:
        """Return the log as JSON carries it."""
        return self.content(task, node).decode(errors="replace")

    def _of_service(self, task: Task) -> bytes:
        """Return the log file, which is among the job's files and so arrives only with them."""
        if task.status not in FINAL:
            return _STILL_RUNNING.encode()
        move = self._site.outputs.move(task)
        if move == "moving":
            return _BEING_MOVED.encode()
        return b"" if move else task.job.log

    def _of_train(self, task: Task, node: int) -> bytes:
        site, job = self._site, task.job
        require(job.nodes == 1 or node < job.nodes, Code.FAILED)
        log = b"" if job.id in site.unfetchable_logs else job.log
        exit_note = f"exit code {job.exit_code}" if job.phase == "failed" else ""
        diagnostics = (job.message or exit_note).encode(errors="replace")
        return log.strip() + b"\n" + diagnostics
