"""Collects the outputs and checkpoints of ended attempts into storage.

Each try writes to a folder of its own in storage, named after its lease. The files become visible
all at once, when the row is given their manifest. So a try may be killed at any line, or overlap
another. Nothing here changes how the job ran.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from pcm.domain.errors import StorageUnavailable
from pcm.domain.events import EventType
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT, AttemptRecord
from pcm.domain.quantities import format_size
from pcm.domain.transfers.files import UnsafePath
from pcm.domain.transfers.outputs import Collection, Folder, OutputState
from pcm.domain.transfers.staging import Staging, retry_pause, waiting_pause
from pcm.platforms import NotSetUp, PlatformError, Rejected
from pcm.services.shared.changes import changing
from pcm.services.transfers.copying import Copied, Copy, OverLimit
from pcm.services.transfers.transfer_loop import (
    DELAYS,
    LONGEST_WAIT,
    MAX_CONCURRENCY,
    Interrupted,
    TransferLoop,
    launch_of,
    logged,
)
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.storage.archives import DamagedArchive
from pcm.store import attempts, collections, jobs, stagings
from pcm.store.database import Transaction

MAX_TRIES = 12
"""With the pauses between them, these take about twenty minutes."""


def collect_due(handle: PlatformHandle) -> Counter[str]:
    return _Collector(handle).run(MAX_CONCURRENCY)


@dataclass(frozen=True)
class _Claim:
    collection: Collection
    """The row as it was before the claim."""
    attempt: AttemptRecord
    document: JobSpec | None
    staging: Staging | None
    lease: str
    is_reused: bool


class _Reused:
    """A later run has been given the checkpoint's folder, so a copy could mix two checkpoints."""


_Outcome = Copied | OverLimit | Interrupted | _Reused


class _Collector(TransferLoop[_Claim, _Outcome]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Claim]:
        due = collections.claim(tx, self.handle.name, lease=lease, until=until, limit=limit)
        if not due:
            return []
        job_ids = list({each.job_id for each in due})
        attempts_of, documents = attempts.of_jobs(tx, job_ids), jobs.documents(tx, job_ids)
        named = {attempt.remote_name: attempt for its in attempts_of.values() for attempt in its}
        staged = stagings.get(tx, [named[each.attempt].staging_id for each in due])
        return [
            _Claim(
                each,
                named[each.attempt],
                documents.get(each.job_id),
                staged.get(named[each.attempt].staging_id),
                lease,
                self._is_reused(each.folder, named[each.attempt], attempts_of[each.job_id]),
            )
            for each in due
        ]

    def renew(self, tx: Transaction, claims: Sequence[_Claim], until: datetime) -> None:
        collections.renew(tx, {claim.collection.id: claim.lease for claim in claims}, until)

    def call(self, claim: _Claim) -> _Outcome:
        if claim.collection.lease:
            # The worker that had this lease has died, or can no longer store its result.
            self._delete_try(claim.collection, claim.collection.lease)
        if claim.is_reused:
            return _Reused()
        try:
            return self._copy(claim)
        except Exception as error:
            self._delete_try(claim.collection, claim.lease)
            if isinstance(error, OverLimit | Interrupted):
                return error
            if isinstance(error, StorageUnavailable):
                raise PlatformError(logged("its files cannot be put in storage", error)) from None
            if isinstance(error, DamagedArchive | UnsafePath):
                raise PlatformError(str(error)) from None
            raise

    def write_back(self, results: Sequence[tuple[_Claim, _Outcome | PlatformError]]) -> None:
        counts: Counter[str] = Counter()
        unwanted = []
        with changing(self.context) as changes:
            lifecycles = changes.open(claim.collection.job_id for claim, _ in results)
            rows = collections.get(changes.tx, [x.collection.id for x, _ in results], lock=True)
            for claim, outcome in results:
                row = rows[claim.collection.id]
                if row.lease != claim.lease:
                    # This may also be a repeat, after a commit whose answer was lost.
                    if isinstance(outcome, Copied) and outcome.manifest != row.manifest:
                        unwanted.append(claim)
                    continue
                lifecycle = lifecycles[row.job_id]
                is_reused = self._is_reused(row.folder, claim.attempt, lifecycle.attempts.values())
                after = _after(row, _Reused() if is_reused else outcome, changes.tx.now)
                collections.save(changes.tx, after)
                counts[_COUNTED_AS[after.state]] += 1
                if is_reused:
                    unwanted.append(claim)
                elif message := _news(row, after):
                    lifecycle.note(EventType.OUTPUTS, message, row.platform)
        self.counts += counts
        for claim in unwanted:
            self._delete_try(claim.collection, claim.lease)

    def _is_reused(
        self, folder: Folder, run: AttemptRecord, job_attempts: Iterable[AttemptRecord]
    ) -> bool:
        """Return whether a later attempt of the replica may have written to this folder."""
        if folder is not Folder.CHECKPOINT or not self.handle.adapter.abilities.keeps_checkpoints:
            return False
        return any(
            each.has_run or (each.active and not each.unsent)
            for each in job_attempts
            if (each.replica, each.platform) == (run.replica, run.platform)
            and each.number > run.number
        )

    def _copy(self, claim: _Claim) -> Copied:
        context, adapter, folder = self.context, self.handle.adapter, claim.collection.folder
        if claim.document is None:
            raise Rejected(UNREADABLE_DOCUMENT)
        if folder not in adapter.abilities.collects:
            raise Rejected(f"it cannot hand over a job's {folder}")
        launch = launch_of(self.handle, claim.attempt, claim.document, claim.staging)
        destination = f"{claim.collection.location}/{claim.lease}"
        copy = Copy(context.storage, destination, context.config.outputs, self.handle.closing)
        entries = iter(adapter.collect(claim.attempt.by_id(), launch, folder))
        try:
            return copy.run(entries)
        finally:
            # A generator that is cut short must release its connections now.
            getattr(entries, "close", lambda: None)()

    def _delete_try(self, collection: Collection, lease: str) -> None:
        """What cannot be deleted now goes when the collection expires."""
        with suppress(StorageUnavailable):
            self.context.storage.delete_under(f"{collection.location}/{lease}")


_COUNTED_AS = {
    OutputState.READY: "collected",
    OutputState.COLLECTING: "to try again",
    OutputState.FAILED: "given up",
    OutputState.UNAVAILABLE: "unavailable",
}


def _after(row: Collection, outcome: _Outcome | PlatformError, now: datetime) -> Collection:
    """Return a collection after one try."""
    row = replace(row, lease=None, due_at=None)
    if isinstance(outcome, Copied):
        metrics, problem = outcome.metrics if row.folder is Folder.OUTPUT else ({}, None)
        return replace(
            row,
            state=OutputState.READY,
            message="; ".join(filter(None, (outcome.left_out, problem))) or None,
            files=outcome.files,
            bytes=outcome.bytes,
            metrics=metrics,
            manifest=outcome.manifest,
            ready_at=now,
        )
    if isinstance(outcome, Interrupted):
        return replace(row, due_at=now)
    if isinstance(outcome, _Reused):
        # It is not `unavailable`, because that run may yet be moved before it starts.
        return replace(row, state=OutputState.FAILED, message="a later run has its folder")
    if isinstance(outcome, OverLimit):
        remedy = "an operator can raise the limit under `outputs` in the configuration"
        return replace(row, state=OutputState.FAILED, message=f"{outcome}; {remedy}")
    row = replace(row, message=f"{row.platform}: {outcome}")
    if isinstance(outcome, NotSetUp):
        return replace(row, state=OutputState.FAILED)
    if isinstance(outcome, Rejected):
        return replace(row, state=OutputState.UNAVAILABLE)
    if isinstance(outcome, DELAYS) and now - row.asked_at < LONGEST_WAIT:
        return replace(row, due_at=now + waiting_pause(now - row.asked_at))
    if isinstance(outcome, DELAYS) or row.tries + 1 >= MAX_TRIES:
        return replace(row, state=OutputState.FAILED, tries=row.tries + 1)
    return replace(row, tries=row.tries + 1, due_at=now + retry_pause(row.tries + 1))


def _news(before: Collection, after: Collection) -> str | None:
    """Return the message of an event, if one is due. Viewers read events, so it names no file."""
    what = "outputs" if after.folder is Folder.OUTPUT else "checkpoint"
    if after.state is OutputState.READY:
        if after.folder is Folder.CHECKPOINT and not after.files:
            return None
        files = f"{after.files:,} file{'' if after.files == 1 else 's'}"
        return f"collected its {what}: {files}, {format_size(after.bytes)}"
    if after.state is not OutputState.COLLECTING:
        return f"could not collect its {what}"
    is_first_failure = after.tries == 1 and before.tries == 0
    return f"could not collect its {what} yet, and will try again" if is_first_failure else None
