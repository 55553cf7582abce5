"""A worker's part in a backfill: asking its platform what past jobs ran on."""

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
from pcm.services.worker.call_metrics import Withheld
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import imported_jobs, platforms
from pcm.store.database import Transaction

# Few calls at once, so that live jobs never wait long for their turn under the rate limit.
_WIDTH = 4
# An outage holds the platform, so this many failures concern one job alone.
_MOST_TRIES = 3


def backfill_due(handle: PlatformHandle) -> Counter[str]:
    with handle.context.db.read() as tx:
        platform = platforms.get(tx, handle.name)
    if platform.held or platform.last_sync is None:
        # Before the first sync, every size would be taken for one that the catalogue lacks.
        return Counter()
    counts = backfill_requests.settle_from_records(
        handle.context, handle.name, None, even_if_unsure=False
    )
    return counts + _Asking(handle).run(min(handle.width, _WIDTH))


class _Asking(ClaimLoop[ImportRecord, Footprint | None]):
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
            catalogue = backfill_requests.open_catalogue(tx, self.handle.name)
            stored = imported_jobs.of_jobs(
                tx, [claimed.job_id for claimed, _ in results], lock=True
            )
            findings: list[tuple[ImportRecord, Footprint, str | None]] = []
            for claimed, answer in results:
                job = stored[claimed.job_id]
                recorded = job.past.footprint
                if job.lease != claimed.lease:
                    continue
                if isinstance(answer, Unavailable) and (later := _retry(job, answer, tx.now)):
                    imported_jobs.save(tx, [(job, later)])
                elif isinstance(answer, PlatformError):
                    findings.append((job, recorded, str(answer)))
                else:
                    findings.append((job, answer.over(recorded) if answer else recorded, None))
            settled = backfill_requests.settle(tx, catalogue, findings)
        self.counts += settled


def _retry(job: ImportRecord, error: Unavailable, now: datetime) -> ImportRecord | None:
    """Throttling and a rejected login say nothing about the job, so they spend no try."""
    tries = job.tries + (isinstance(error, Unreachable) and not isinstance(error, Withheld))
    if tries >= _MOST_TRIES:
        return None
    return replace(job, tries=tries, lease=None, due_at=now + backoff(tries + 1, random.random()))
