"""Sends an attempt's files to its platform. Only then is the attempt due to be created.

The attempt is unsent all the while, so it can be stopped or given to another platform at once.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from pcm.domain.errors import DatabaseUnavailable, NotFound, StorageUnavailable
from pcm.domain.events import EventType
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT, AttemptRecord, Stage
from pcm.domain.reasons import Code, Reason
from pcm.domain.transfers.staging import Staging, retry_pause, waiting_pause
from pcm.platforms import Inbound, PlatformError, Rejected
from pcm.services.shared.changes import changing
from pcm.services.transfers.inbound import Awaited, Gathering, Unobtainable
from pcm.services.transfers.transfer_loop import (
    DELAYS,
    LONGEST_WAIT,
    MAX_CONCURRENCY,
    Interrupted,
    TransferLoop,
    launch_of,
    logged,
    until_closing,
)
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.storage import MissingObject
from pcm.storage.archives import DamagedArchive
from pcm.store import attempts, jobs, stagings
from pcm.store.database import Transaction

MAX_TRIES = 8
"""With the pauses between them, these take about two minutes. The job then tries elsewhere."""


def stage_due(handle: PlatformHandle) -> Counter[str]:
    return _Stager(handle).run(MAX_CONCURRENCY)


@dataclass(frozen=True)
class _Claim:
    attempt: AttemptRecord
    document: JobSpec | None
    staging: Staging
    lease: str
    claimed_at: datetime


@dataclass(frozen=True)
class _Staged:
    notes: Mapping[str, str] | None
    """None if there was nothing to send."""
    warning: str | None = None


_Outcome = _Staged | Awaited | Unobtainable


class _Stager(TransferLoop[_Claim, _Outcome]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Claim]:
        due = attempts.claim_for_staging(tx, self.handle.name, lease, until, limit)
        documents = jobs.documents(tx, [attempt.job_id for attempt in due])
        stored, claims = stagings.get(tx, [attempt.staging_id for attempt in due]), []
        scope = dict(self.handle.adapter.scope())
        for attempt in due:
            staging = stored.get(attempt.staging_id)
            if staging is None or staging.scope != scope:
                # The record comes first, so that files are discarded even if this worker dies.
                stagings.save(tx, staging := _new_staging(attempt, scope, tx.now))
            claims.append(_Claim(attempt, documents.get(attempt.job_id), staging, lease, tx.now))
        return claims

    def renew(self, tx: Transaction, claims: Sequence[_Claim], until: datetime) -> None:
        attempts.renew(tx, {claim.attempt.remote_name: claim.lease for claim in claims}, until)

    def call(self, claim: _Claim) -> _Outcome:
        try:
            return self._stage(claim)
        except (Awaited, Unobtainable) as outcome:
            return outcome
        except NotFound as error:
            return Unobtainable(f"its files cannot be read from storage: {error}")
        except (MissingObject, DamagedArchive) as error:
            return Unobtainable(logged("its files are missing from storage, or damaged", error))
        except (StorageUnavailable, DatabaseUnavailable) as error:
            return Awaited(logged("waiting to read its files from storage", error))
        except Interrupted:
            return Awaited("waiting for another worker to send its files")

    def write_back(self, results: Sequence[tuple[_Claim, _Outcome | PlatformError]]) -> None:
        counts: Counter[str] = Counter()
        with changing(self.context) as changes:
            lifecycles = changes.open(claim.attempt.job_id for claim, _ in results)
            stored = stagings.get(changes.tx, [claim.staging.id for claim, _ in results])
            for claim, outcome in results:
                lifecycle, staging = lifecycles[claim.attempt.job_id], stored[claim.staging.id]
                attempt = lifecycle.attempts.get(claim.attempt.remote_name)
                is_owned = attempt is not None and attempt.lease == claim.lease
                if isinstance(outcome, _Staged):
                    # Even if this attempt was withdrawn meanwhile, the next one can use the files.
                    if staging.notes is None and staging.scope == claim.staging.scope:
                        stagings.save(changes.tx, replace(staging, notes=outcome.notes, tries=0))
                elif is_owned and _counts_as_a_try(outcome):
                    stagings.save(changes.tx, staging := replace(staging, tries=staging.tries + 1))
                if attempt and is_owned:
                    counts[_apply(lifecycle, copy_with(attempt, lease=None), staging, outcome)] += 1
        self.counts += counts

    def _stage(self, claim: _Claim) -> _Staged:
        staging, adapter, closing = claim.staging, self.handle.adapter, self.handle.closing
        if staging.notes is not None:
            return _Staged(staging.notes)
        if claim.document is None:
            raise Rejected(UNREADABLE_DOCUMENT)
        launch = launch_of(self.handle, claim.attempt, claim.document, staging)
        self.handle.check_launch(launch, claim.document)
        since = _waiting_since(claim.attempt, staging)
        gathering = Gathering(
            self.context, claim.attempt, adapter.abilities, since, claim.claimed_at
        )
        found = gathering.files(claim.document)
        if found == Inbound() and not claim.document.brings_files:
            return _Staged(None, gathering.warning)
        files = Inbound(
            workdir=found.workdir and until_closing(found.workdir, closing),
            inputs={name: until_closing(each, closing) for name, each in found.inputs.items()},
            checkpoint=found.checkpoint and until_closing(found.checkpoint, closing),
        )
        return _Staged(dict(adapter.stage(launch, files)), gathering.warning)


def _new_staging(attempt: AttemptRecord, scope: Mapping[str, str], now: datetime) -> Staging:
    return Staging(
        id=attempt.staging_id,
        platform=attempt.platform,
        job_id=attempt.job_id,
        replica=attempt.replica,
        run=attempt.run,
        spec=attempt.spec,
        copies=attempt.copies,
        scope=scope,
        began_at=now,
    )


def _waiting_since(attempt: AttemptRecord, staging: Staging) -> datetime:
    """The record may be from an earlier attempt, which was withdrawn long ago."""
    return max(attempt.created_at, staging.began_at)


def _counts_as_a_try(outcome: _Outcome | PlatformError) -> bool:
    return isinstance(outcome, PlatformError) and not isinstance(outcome, DELAYS)


def _apply(
    lifecycle: Lifecycle,
    attempt: AttemptRecord,
    staging: Staging,
    outcome: _Outcome | PlatformError,
) -> str:
    """Change the attempt as the outcome of a try says, and return what to count."""
    now = lifecycle.now
    if isinstance(outcome, _Staged):
        if outcome.warning:
            lifecycle.note(EventType.OUTPUTS, f"{outcome.warning}, so it goes on without that")
        lifecycle.update(copy_with(attempt, stage=Stage.DONE, reason=None, tries=0, due_at=now))
        return "staged"
    if isinstance(outcome, Unobtainable):
        lifecycle.request_end(Reason(Code.FILES_MISSING, str(outcome)))
        return "failed"
    waited = now - _waiting_since(attempt, staging)
    is_overdue = isinstance(outcome, DELAYS) and waited > LONGEST_WAIT
    if isinstance(outcome, Rejected) or staging.tries >= MAX_TRIES or is_overdue:
        prefix = "" if isinstance(outcome, Rejected) else "its files could not be sent: "
        lifecycle.reject(attempt, f"{prefix}{outcome}")
        return "rejected"
    if _counts_as_a_try(outcome):
        message = f"its files could not be sent to {attempt.platform} yet: {outcome}"
        pause = retry_pause(staging.tries)
    else:
        message = str(outcome) if isinstance(outcome, Awaited) else f"{attempt.platform}: {outcome}"
        pause = waiting_pause(waited)
    # With a try on record the attempt no longer counts against its gate, so it delays no other job.
    reason = Reason(Code.STAGING, message)
    lifecycle.update(copy_with(attempt, reason=reason, tries=1, due_at=now + pause))
    return "waiting"
