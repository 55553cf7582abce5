"""Removes from a platform the working folders and inputs of jobs that ended a day ago."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.jobs.document import JobSpec
from pcm.domain.transfers.outputs import OutputState
from pcm.domain.transfers.staging import Staging
from pcm.platforms import NotReady, PlatformError
from pcm.services.transfers.transfer_loop import MAX_CONCURRENCY, TransferLoop, launch_of
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import collections, jobs, stagings
from pcm.store.database import Transaction

log = logging.getLogger(__name__)

_MAX_TRIES = 24
_PAUSE = timedelta(hours=1)


def discard_due(handle: PlatformHandle) -> Counter[str]:
    return _Discarder(handle).run(MAX_CONCURRENCY)


@dataclass(frozen=True)
class _Claim:
    staging: Staging
    document: JobSpec | None
    is_being_collected: bool
    lease: str


class _Discarder(TransferLoop[_Claim, None]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Claim]:
        due = stagings.claim(tx, self.handle.name, lease=lease, until=until, limit=limit)
        job_ids = [staging.job_id for staging in due]
        documents = jobs.documents(tx, job_ids)
        busy = {
            each.job_id
            for each in collections.of_jobs(tx, job_ids)
            if each.state is OutputState.COLLECTING
        }
        return [_Claim(x, documents.get(x.job_id), x.job_id in busy, lease) for x in due]

    def renew(self, tx: Transaction, claims: Sequence[_Claim], until: datetime) -> None:
        stagings.renew(tx, {claim.staging.id: claim.lease for claim in claims}, until)

    def call(self, claim: _Claim) -> None:
        if claim.is_being_collected:
            raise NotReady("its outputs are still being collected")
        if claim.document:
            staging = claim.staging
            self.handle.adapter.discard(launch_of(self.handle, staging, claim.document, staging))

    def write_back(self, results: Sequence[tuple[_Claim, PlatformError | None]]) -> None:
        with self.context.db.write() as tx:
            for claim, error in sorted(results, key=lambda result: result[0].staging.id):
                tries = claim.staging.tries + (not isinstance(error, NotReady | None))
                again_at = tx.now + _PAUSE if error and tries < _MAX_TRIES else None
                stagings.release(tx, claim.staging.id, claim.lease, tries=tries, again_at=again_at)
                if error and not again_at:
                    facts = {"platform": self.handle.name, "job_id": claim.staging.job_id}
                    log.warning("a job's files are left on the platform: %s", error, extra=facts)
                self.counts["put off" if error else "discarded"] += 1
