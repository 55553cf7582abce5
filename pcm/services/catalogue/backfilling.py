"""The worker's side of a backfill: asks the platform what each imported job ran on."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pcm.domain.backoff import backoff
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.imported_jobs import ImportRecord
from pcm.platforms import PlatformError, Unavailable, Unreachable
from pcm.services.catalogue import backfill_requests
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.lease_check import Withheld
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import imported_jobs, platforms
from pcm.store.database import Transaction

# This is small, so that calls about live jobs never wait long under the rate limit.
_MAX_CONCURRENT_CALLS = 4
# An outage puts the platform on hold, which stops the backfill. This many failures therefore point
# to a problem with the one job, which is then matched from its imported data.
_MAX_TRIES = 3


def backfill_due(handle: PlatformHandle) -> Counter[str]:
    """Match the platform's imported jobs that wait for a backfill, and return the counts."""
    with handle.context.db.read() as tx:
        platform = platforms.get(tx, handle.name)
    if platform.held or platform.last_sync is None:
        # A platform on hold is not called. Before the first sync, every job's size would look like
        # one that the catalogue lacks.
        return Counter()
    counts = backfill_requests.match_from_imported_data(
        handle.context, handle.name, None, offline=False
    )
    return counts + _FootprintLoop(handle).run(min(handle.concurrency, _MAX_CONCURRENT_CALLS))


class _FootprintLoop(ClaimLoop[ImportRecord, Footprint | None]):
    """Claims imported jobs, asks the platform for each one's footprint, and stores its spec."""

    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[ImportRecord]:
        job_ids = imported_jobs.claim(tx, self.handle.name, lease=lease, until=until, limit=limit)
        return list(imported_jobs.of_jobs(tx, job_ids).values())

    def renew(self, tx: Transaction, items: Sequence[ImportRecord], until: datetime) -> None:
        imported_jobs.renew(tx, items, until)

    def call(self, item: ImportRecord) -> Footprint | None:
        remote = item.past.remote()
        return self.handle.adapter.footprint(remote) if remote else None

    def write_back(
        self, results: Sequence[tuple[ImportRecord, Footprint | PlatformError | None]]
    ) -> None:
        with self.context.db.write() as tx:
            catalogue = backfill_requests.lock_catalogue(tx, self.handle.name)
            stored = imported_jobs.of_jobs(
                tx, [claimed.job_id for claimed, _ in results], lock=True
            )
            findings: list[tuple[ImportRecord, Footprint, str | None]] = []
            for claimed, answer in results:
                job = stored[claimed.job_id]
                recorded = job.past.footprint
                if job.lease != claimed.lease:
                    continue
                if isinstance(answer, Unavailable) and (
                    retry := _scheduled_for_retry(job, answer, tx.now)
                ):
                    imported_jobs.save(tx, [(job, retry)])
                elif isinstance(answer, PlatformError):
                    findings.append((job, recorded, str(answer)))
                else:
                    findings.append((job, answer.over(recorded) if answer else recorded, None))
            counts = backfill_requests.match_and_save(tx, catalogue, findings)
        self.counts += counts


def _scheduled_for_retry(
    job: ImportRecord, error: Unavailable, now: datetime
) -> ImportRecord | None:
    """Return the job with its next try scheduled, or None if it has used up its tries.

    Throttling, a rejected login and a call that was never sent say nothing about the job, so they
    do not count as tries.
    """
    tries = job.tries + (isinstance(error, Unreachable) and not isinstance(error, Withheld))
    if tries >= _MAX_TRIES:
        return None
    return replace(job, tries=tries, lease=None, due_at=now + backoff(tries + 1, random.random()))
