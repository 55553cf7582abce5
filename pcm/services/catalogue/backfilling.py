"""A worker's part in a backfill: asking its platform what past jobs ran on."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pcm.domain.backoff import backoff
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.past import Imported
from pcm.platforms import PlatformError, Unavailable, Unreachable
from pcm.services.catalogue import backfill
from pcm.services.worker.link import Link
from pcm.services.worker.relay import Relay
from pcm.services.worker.timing import Withheld
from pcm.store import imported, platforms
from pcm.store.database import Transaction

# Few calls at once, so that live jobs never wait long for their turn under the rate limit.
_WIDTH = 4
# An outage holds the platform, so this many failures concern one job alone.
_MOST_TRIES = 3


def backfill_due(link: Link) -> Counter[str]:
    with link.context.db.read() as tx:
        platform = platforms.get(tx, link.name)
    if platform.held or platform.last_sync is None:
        # Before the first sync, every size would be taken for one that the catalogue lacks.
        return Counter()
    tally = backfill.settle_from_records(link.context, link.name, None, even_if_unsure=False)
    return tally + _Asking(link).run(min(link.width, _WIDTH))


class _Asking(Relay[Imported, Footprint | None]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[Imported]:
        job_ids = imported.claim(tx, self.link.name, lease=lease, until=until, limit=limit)
        return list(imported.of_jobs(tx, job_ids).values())

    def renew(self, tx: Transaction, items: Sequence[Imported], until: datetime) -> None:
        imported.renew(tx, items, until)

    def call(self, item: Imported) -> Footprint | None:
        remote = item.past.remote()
        return self.link.adapter.footprint(remote) if remote else None

    def write_back(
        self, results: Sequence[tuple[Imported, Footprint | PlatformError | None]]
    ) -> None:
        with self.context.db.write() as tx:
            catalogue = backfill.open_catalogue(tx, self.link.name)
            stored = imported.of_jobs(tx, [claimed.job_id for claimed, _ in results], lock=True)
            findings: list[tuple[Imported, Footprint, str | None]] = []
            for claimed, answer in results:
                job = stored[claimed.job_id]
                recorded = job.past.footprint
                if job.lease != claimed.lease:
                    continue
                if isinstance(answer, Unavailable) and (later := _retry(job, answer, tx.now)):
                    imported.save(tx, [(job, later)])
                elif isinstance(answer, PlatformError):
                    findings.append((job, recorded, str(answer)))
                else:
                    findings.append((job, answer.over(recorded) if answer else recorded, None))
            settled = backfill.settle(tx, catalogue, findings)
        self.tally += settled


def _retry(job: Imported, error: Unavailable, now: datetime) -> Imported | None:
    """Throttling and a rejected login say nothing about the job, so they spend no try."""
    tries = job.tries + (isinstance(error, Unreachable) and not isinstance(error, Withheld))
    if tries >= _MOST_TRIES:
        return None
    return replace(job, tries=tries, lease=None, due_at=now + backoff(tries + 1, random.random()))
