"""Finds in storage the files that an attempt needs: its snapshot, inputs and checkpoint.

Inputs and checkpoints come from other attempts, perhaps on other platforms. Those that have not
been collected yet are asked for here, and the attempt waits for them.
"""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from pcm.domain.jobs.document import JobSpec, owner
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.transfers.files import Files
from pcm.domain.transfers.outputs import (
    Collection,
    Folder,
    OutputState,
    OutputSummary,
    collection_id,
)
from pcm.domain.transfers.results import runs_of
from pcm.platforms import Inbound
from pcm.services.shared.context import Context
from pcm.services.transfers import collections, snapshots
from pcm.store import attempts, jobs, platforms
from pcm.store import collections as stored_collections

_PATIENCE = timedelta(minutes=5)
"""How long a retry waits for its checkpoint from a platform that is down, or fails to give it."""
_PATIENCE_IF_WORKING = timedelta(hours=6)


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
            inputs={
                name: collections.files_of(context.storage, self._ready(each, f"input {name}"))
                for name, each in outputs.items()
            },
            checkpoint=checkpoint,
        )

    def _outputs_of(self, job_id: str) -> Collection | OutputSummary:
        return self._asking(partial(collections.current, self._context, job_id))

    def _checkpoint(self, document: JobSpec) -> Files | None:
        """Return the latest checkpoint that can be had, or None to leave the folder as it is."""
        attempt = self._attempt
        if not self._abilities.takes_checkpoints(attempt.kind):
            return None
        runs = self._runs_of(attempt.job_id)
        stored, asked = self._stored_checkpoints(runs), set[str]()
        for run in runs:
            if run.platform == attempt.platform and self._abilities.keeps_checkpoints:
                return None
            # A platform may have only the checkpoint of the last run that it had.
            found = stored.get(run.remote_name) if run.platform in asked else self._await(run)
            asked.add(run.platform)
            if found and found.files:
                return collections.files_of(self._context.storage, found)
        return self._checkpoint_to_resume(document.resume)

    def _await(self, run: AttemptRecord) -> Collection | None:
        """Return the checkpoint of one of the job's own runs, or None if it cannot be had.

        The job may have left a platform because that is down, so it does not wait for ever.
        """
        found = self._checkpoint_of(run)
        if not isinstance(found, Collection):
            return None
        if found.state is OutputState.READY:
            return found
        if found.state is OutputState.COLLECTING:
            waited = self._now - max(self._since, found.asked_at)
            if waited < _PATIENCE or (waited < _PATIENCE_IF_WORKING and self._is_working_on(found)):
                raise Awaited(f"waiting for its checkpoint from {found.platform}")
        self.warning = self.warning or f"{found.platform} did not hand over its last checkpoint"
        return None

    def _is_working_on(self, pending: Collection) -> bool:
        """Return whether the collection is under way, or only waits for its turn."""
        if pending.lease and pending.due_at and pending.due_at > self._now:
            return True
        with self._context.db.read() as tx:
            obstacle = platforms.get(tx, pending.platform).obstacle(self._now)
        return obstacle is None and pending.message is None

    def _checkpoint_to_resume(self, job_id: str | None) -> Files | None:
        """Return the checkpoint of another job. One that left none passes on what it was given."""
        while job_id:
            if runs := self._runs_of(job_id):
                last = self._ready(self._checkpoint_of(runs[0]), "checkpoint to resume from")
                candidates = (last, *self._stored_checkpoints(runs).values())
                if found := next((each for each in candidates if each.files), None):
                    return collections.files_of(self._context.storage, found)
            with self._context.db.read() as tx:
                document = jobs.documents(tx, [job_id]).get(job_id)
            job_id = document.resume if document else None
        return None

    def _checkpoint_of(self, run: AttemptRecord) -> Collection | OutputSummary:
        return self._asking(partial(collections.request, self._context, run, Folder.CHECKPOINT))

    def _stored_checkpoints(self, runs: Sequence[AttemptRecord]) -> dict[str, Collection]:
        """Return those that are ready, by attempt, in the order of the runs."""
        ids = [collection_id(run.remote_name, Folder.CHECKPOINT) for run in runs]
        with self._context.db.read() as tx:
            found = stored_collections.get(tx, ids)
        in_order = (found[each] for each in ids if each in found)
        return {each.attempt: each for each in in_order if each.state is OutputState.READY}

    def _runs_of(self, job_id: str) -> list[AttemptRecord]:
        with self._context.db.read() as tx:
            return runs_of(attempts.of_jobs(tx, [job_id])[job_id], self._attempt.replica)

    def _asking(self, ask: Callable[..., Collection | OutputSummary]) -> Collection | OutputSummary:
        """Ask for a collection. One that was given up before this attempt needed it starts anew."""
        found = ask()
        is_old = isinstance(found, Collection) and found.asked_at < self._since
        return ask(retry=True) if is_old and found.state is OutputState.FAILED else found

    def _ready(self, found: Collection | OutputSummary, what: str) -> Collection:
        if isinstance(found, Collection) and found.state is OutputState.READY:
            return found
        if isinstance(found, Collection) and found.state is OutputState.COLLECTING:
            raise Awaited(f"waiting for its {what} to be collected from {found.platform}")
        if isinstance(found, Collection) and found.state is not OutputState.EXPIRED:
            # Viewers read a job's reason, and the collection's message may name a file.
            where = f"; `pcm outputs {found.job_id}` says why" * (found.folder is Folder.OUTPUT)
            raise Unobtainable(f"its {what} could not be collected from {found.platform}{where}")
        raise Unobtainable(f"its {what} cannot be had: {found.message}")
