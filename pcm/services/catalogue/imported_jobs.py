"""Imports the jobs that an earlier system ran. A file is imported whole or not at all."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo
from zoneinfo import ZoneInfo

from pcm.domain import names
from pcm.domain.audit import AuditEntry
from pcm.domain.catalogue.imported_jobs import ImportedJob, ImportRecord, ImportReport
from pcm.domain.catalogue.imported_jobs_file import ImportedFile, ImportedRow, read_imported_file
from pcm.domain.errors import Refused
from pcm.domain.identity.policy import Action
from pcm.domain.parsing.datetimes import DateOrder
from pcm.domain.parsing.field_errors import quoted
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import audit, imported_jobs, ledger, platforms
from pcm.store.database import Lock, Transaction

# Rows are written in batches, because the database ends a transaction that is idle for long.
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
    """Store the file's new jobs, apply its corrections to known ones, and return the counts."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        known, stored_zone = lookups.known_platforms(tx, context.config), ledger.zone(tx)
    if zone is None and context.config.timezone:
        zone = ZoneInfo(context.config.timezone)
    parsed = read_imported_file(
        data, source, platforms=known, zone=zone or stored_zone, dates=dates, encoding=encoding
    )
    entries = sorted(parsed.entries, key=lambda entry: entry.job.created_at, reverse=True)
    with context.db.write() as tx:
        tx.lock(Lock.IMPORT)
        platforms.register(tx, [known[name] for name in {each.job.platform for each in entries}])
        added = updated = 0
        for start in range(0, len(entries), _ROWS_AT_ONCE):
            new, corrected = _new_and_corrected(tx, parsed, entries[start : start + _ROWS_AT_ONCE])
            imported_jobs.add(tx, new)
            imported_jobs.save(tx, corrected)
            added, updated = added + len(new), updated + len(corrected)
        if added or updated:
            counts = {"added": added, "updated": updated}
            audit_entry = AuditEntry(
                at=tx.now, actor=by, topic="import", subject=source, action="import", new=counts
            )
            audit.add(tx, [audit_entry])
    return ImportReport(
        added=added,
        updated=updated,
        unchanged=len(entries) - added - updated,
        ignored_columns=tuple(parsed.ignored_columns),
    )


def _new_and_corrected(
    tx: Transaction, parsed: ImportedFile, entries: Sequence[ImportedRow]
) -> tuple[list[ImportRecord], list[tuple[ImportRecord, ImportRecord]]]:
    """Return the records to add, and the (old, new) pairs of those that the file corrects.

    Raise `Refused` if the file changes a field that may not be corrected.
    """
    ids = defaultdict(list)
    for _, job in entries:
        ids[job.platform].append(job.id)
    existing = {name: imported_jobs.by_earlier_id(tx, name, ids[name]) for name in ids}
    new, corrected = [], []
    for line, job in entries:
        old = existing[job.platform].get(job.id)
        if old is None:
            new.append(ImportRecord(job_id=names.job_id(secrets.randbits(64)), past=job))
        elif conflict := _conflicting_fields(old, job):
            what = f"{quoted(job.id)} was imported as the job {old.job_id}"
            raise Refused(f"{parsed.source}:{line}: {what}, which differs in {conflict}")
        elif old.past != job:
            corrected.append((old, replace(old, past=job)))
    return new, corrected


def _conflicting_fields(old: ImportRecord, job: ImportedJob) -> str:
    """Return the names of the fields that differ and may not be corrected, or "" if none does.

    Until a job has its spec snapshot, the fields that are used to find the spec may be corrected.
    """
    correctable = () if old.spec else ("footprint", "remote_id")
    changed = (name for name, value in vars(job).items() if getattr(old.past, name) != value)
    differing = ", ".join(name for name in changed if name not in correctable)
    return differing.replace("footprint", "flavour or size")
