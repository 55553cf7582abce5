"""Finds in storage the files that an attempt needs: its snapshot, inputs and checkpoint.

Inputs and checkpoints come from other attempts, perhaps on other platforms. Those that have not
been collected yet are asked for here, and the attempt waits for them.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from pcm.domain.jobs.document import JobSpec, owner
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.transfers.files import Files
from pcm.domain.transfers.outputs import Collection, Folder, OutputState, OutputSummary
from pcm.domain.transfers.results import runs_of
from pcm.platforms import Inbound
from pcm.services.shared.context import Context
from pcm.services.transfers import collections, snapshots
from pcm.store import attempts, jobs
from pcm.store import collections as stored_collections

CHECKPOINT_PATIENCE = timedelta(minutes=5)
"""How long a retry waits for the last platform to begin handing over the checkpoint."""


class Awaited(Exception):
    """Files are still on their way into storage."""


class Unobtainable(Exception):
    """Files that the job must have are gone, or cannot be collected."""


class Gathering:
    """One look for an attempt's files. `since` is when the attempt first looked."""

    def __init__(
        self,
        context: Context,
        attempt: AttemptRecord,
        abilities: Abilities,
        since: datetime,
        now: datetime,
    ) -> None:
        self._context, self._attempt, self._abilities = context, attempt, abilities
        self._since, self._now = since, now
        self.warning: str | None = None
        """Why the run starts without its last checkpoint, if it does."""

    def files(self, document: JobSpec) -> Inbound:
        """Return the files, or raise `Awaited` or `Unobtainable`."""
        context, digest = self._context, document.snapshot
        # Every source is asked for before any is waited for, so that they are collected together.
        outputs = {name: self._outputs_of(job) for name, job in (document.inputs or {}).items()}
        checkpoint = self._checkpoint(document)
        return Inbound(
            workdir=snapshots.files_of(context, owner(document), digest) if digest else None,
            inputs={name: self._ready(each, f"input {name}") for name, each in outputs.items()},
            checkpoint=checkpoint,
        )

    def _outputs_of(self, job_id: str) -> Collection | OutputSummary:
        found = collections.current(self._context, job_id)
        if self._failed_earlier(found):
            return collections.current(self._context, job_id, retry=True)
        return found

    def _checkpoint(self, document: JobSpec) -> Files | None:
        attempt = self._attempt
        if not self._abilities.takes_checkpoints(attempt.kind):
            return None
        runs = self._runs_of(attempt.job_id)
        if runs and runs[0].platform == attempt.platform and self._abilities.keeps_checkpoints:
            return None
        if runs and (own := self._latest_checkpoint(runs)):
            return collections.files_of(self._context.storage, own) if own.files else None
        return self._checkpoint_of(document.resume) if document.resume else None

    def _latest_checkpoint(self, runs: Sequence[AttemptRecord]) -> Collection | None:
        """Return the last run's checkpoint or, if that cannot be had, the latest in storage.

        The job may have left a platform because that is down, so it does not wait for ever.
        """
        last = collections.request(self._context, runs[0], Folder.CHECKPOINT)
        if isinstance(last, Collection):
            if last.state is OutputState.READY:
                return last
            is_under_way = last.lease and last.due_at and last.due_at > self._now
            is_patient = self._now - self._since < CHECKPOINT_PATIENCE
            if last.state is OutputState.COLLECTING and (is_patient or is_under_way):
                raise Awaited(f"waiting for its checkpoint from {last.platform}")
            self.warning = f"{last.platform} did not hand over its last checkpoint"
        with self._context.db.read() as tx:
            ready = {
                each.attempt: each
                for each in stored_collections.of_jobs(tx, [self._attempt.job_id])
                if each.folder is Folder.CHECKPOINT and each.state is OutputState.READY
            }
        return next((ready[run.remote_name] for run in runs if run.remote_name in ready), None)

    def _checkpoint_of(self, job_id: str) -> Files | None:
        """Return the checkpoint of another job. One that never ran passes on what it was given."""
        while not (runs := self._runs_of(job_id)):
            with self._context.db.read() as tx:
                document = jobs.documents(tx, [job_id]).get(job_id)
            if document is None or document.resume is None:
                return None
            job_id = document.resume
        found = collections.request(self._context, runs[0], Folder.CHECKPOINT)
        if self._failed_earlier(found):
            found = collections.request(self._context, runs[0], Folder.CHECKPOINT, retry=True)
        return self._ready(found, "checkpoint to resume from")

    def _runs_of(self, job_id: str) -> list[AttemptRecord]:
        with self._context.db.read() as tx:
            return runs_of(attempts.of_jobs(tx, [job_id])[job_id], self._attempt.replica)

    def _failed_earlier(self, found: Collection | OutputSummary) -> bool:
        """Whether the collection was given up before this attempt needed it."""
        is_old = isinstance(found, Collection) and found.asked_at < self._since
        return is_old and found.state is OutputState.FAILED

    def _ready(self, found: Collection | OutputSummary, what: str) -> Files:
        if isinstance(found, Collection) and found.state is OutputState.READY:
            return collections.files_of(self._context.storage, found)
        if isinstance(found, Collection) and found.state is OutputState.COLLECTING:
            raise Awaited(f"waiting for its {what} to be collected from {found.platform}")
        raise Unobtainable(f"its {what} cannot be had: {found.message}")
