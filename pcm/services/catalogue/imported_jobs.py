"""Bringing in the job history of an earlier system: all of a file, or none of it."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from pcm.domain import names
from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.imported_jobs import ImportedJob, ImportRecord, ImportReport
from pcm.domain.catalogue.imported_jobs_file import Entry, History, read_history
from pcm.domain.errors import Refused
from pcm.domain.parsing.datetimes import DateOrder
from pcm.domain.parsing.field_errors import quoted
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import audit, imported_jobs, ledger, platforms
from pcm.store.database import Lock, Transaction

# The database ends a transaction that stays silent for long.
_ROWS_AT_ONCE = 2000


def import_jobs(
    context: Context,
    data: bytes,
    source: str,
    by: str,
    *,
    zone: tzinfo | None,
    dates: DateOrder | None,
    encoding: str | None,
) -> ImportReport:
    with context.db.read() as tx:
        known, stored_zone = lookups.known_platforms(tx, context.config), ledger.zone(tx)
    history = read_history(
        data, source, platforms=known, zone=zone or stored_zone, dates=dates, encoding=encoding
    )
    entries = sorted(history.entries, key=lambda entry: entry.job.created_at, reverse=True)
    with context.db.write() as tx:
        tx.lock(Lock.IMPORT)
        platforms.register(tx, [known[name] for name in {each.job.platform for each in entries}])
        added = updated = 0
        for start in range(0, len(entries), _ROWS_AT_ONCE):
            new, corrected = _sort_out(tx, history, entries[start : start + _ROWS_AT_ONCE])
            imported_jobs.add(tx, new)
            imported_jobs.save(tx, corrected)
            added, updated = added + len(new), updated + len(corrected)
        if added or updated:
            counts = {"added": added, "updated": updated}
            change = AuditEntry(
                at=tx.now, actor=by, topic="import", subject=source, action="import", new=counts
            )
            audit.add(tx, [change])
    return ImportReport(
        added=added,
        updated=updated,
        unchanged=len(entries) - added - updated,
        ignored_columns=tuple(history.ignored_columns),
    )


def _sort_out(
    tx: Transaction, history: History, entries: Sequence[Entry]
) -> tuple[list[ImportRecord], list[tuple[ImportRecord, ImportRecord]]]:
    """The jobs that are new, and those that the file corrects."""
    ids = defaultdict(list)
    for _, job in entries:
        ids[job.platform].append(job.id)
    earlier = {name: imported_jobs.by_earlier_id(tx, name, ids[name]) for name in ids}
    new, corrected = [], []
    for line, job in entries:
        old = earlier[job.platform].get(job.id)
        if old is None:
            new.append(ImportRecord(job_id=names.job_id(secrets.randbits(64)), past=job))
        elif conflict := _conflict(old, job):
            what = f"{quoted(job.id)} was imported as the job {old.job_id}"
            raise Refused(f"{history.source}:{line}: {what}, which differs in {conflict}")
        elif old.past != job:
            corrected.append((old, replace(old, past=job)))
    return new, corrected


def _conflict(old: ImportRecord, job: ImportedJob) -> str:
    """Until a job has its snapshot, what leads to that may be corrected."""
    free = () if old.spec else ("footprint", "remote_id")
    names = (name for name, value in vars(job).items() if getattr(old.past, name) != value)
    differing = ", ".join(name for name in names if name not in free)
    return differing.replace("footprint", "flavour or size")
