"""Requests backfills, and matches imported jobs to specs.

A backfill gives each imported job a snapshot of the spec that it ran on. A request sets `due_at` in
each job's row. Workers then do the work in `backfilling`, unless the request is offline.
"""

from collections import Counter
from collections.abc import Sequence

from pcm.domain.catalogue.footprints import Footprint, spec_for
from pcm.domain.catalogue.imported_jobs import BackfillReport, ImportRecord
from pcm.domain.catalogue.specs import Spec
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Refused
from pcm.domain.identity.policy import Action
from pcm.services.catalogue import spec_edits
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import imported_jobs, platforms, specs
from pcm.store.database import Lock, Transaction

_ACTOR = "backfill"
_PAGE = 500


def request(context: Context, job_ids: Sequence[str] | None, *, offline: bool) -> BackfillReport:
    """Request a backfill of these imported jobs, or of all, and return its first report.

    With `offline`, this process matches the jobs itself and no platform is called.
    """
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        tx.lock(Lock.IMPORT)
        if job_ids is not None:
            lookups.require_jobs(tx, job_ids)
            if not_imported := set(job_ids) - imported_jobs.of_jobs(tx, job_ids).keys():
                raise Refused(
                    f"the job {min(not_imported)} was not imported, so it needs no backfill"
                )
        imported_jobs.request(tx, job_ids)
        names = [each.platform for each in imported_jobs.progress(tx, job_ids) if each.waiting]
    if offline:
        for name in names:
            match_from_imported_data(context, name, job_ids, offline=True)
    else:
        context.wake(WakeUp(Duty.BACKFILL, name) for name in names)
    return report(context, job_ids)


def report(context: Context, job_ids: Sequence[str] | None) -> BackfillReport:
    """Return how far the backfill of these jobs, or of all, has come."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        return _build_report(tx, job_ids)


def match_from_imported_data(
    context: Context, platform: str, job_ids: Sequence[str] | None, *, offline: bool
) -> Counter[str]:
    """Match waiting jobs using only their imported data, and return the counts.

    Jobs about which the platform could say more are left waiting, unless `offline` is set.
    """
    counts, after = Counter[str](), ""
    while True:
        with context.db.write() as tx:
            catalogue = lock_catalogue(tx, platform)
            page = imported_jobs.waiting(tx, platform, job_ids, after=after, limit=_PAGE)
            ready = [each for each in page if offline or _needs_no_platform_call(each, catalogue)]
            counts += match_and_save(
                tx, catalogue, [(each, each.past.footprint, None) for each in ready]
            )
        if len(page) < _PAGE:
            return counts
        after = page[-1].job_id


def lock_catalogue(tx: Transaction, platform: str) -> list[Spec]:
    """Lock the platform's row and return its specs. Nobody else can add one until the commit."""
    platforms.get(tx, platform, lock=True)
    return specs.search(tx, platform=platform)


def match_and_save(
    tx: Transaction,
    catalogue: list[Spec],
    findings: Sequence[tuple[ImportRecord, Footprint, str | None]],
) -> Counter[str]:
    """Find and store each job's spec, and count the jobs as matched or unmatched.

    A finding consists of the job, what is known of its machine, and the platform's error if asking
    it failed. A spec that the catalogue lacks is stored, and also appended to `catalogue`.
    """
    pairs, match_cache = [], dict[Footprint, Spec | str]()
    for job, footprint, platform_error in findings:
        found = match_cache.get(footprint) or spec_for(job.past.platform, footprint, catalogue)
        if isinstance(found, Spec) and not found.id:
            (found,) = spec_edits.add(tx, [found], _ACTOR, f"the job {job.job_id} ran on it")
            catalogue.append(found)
        match_cache[footprint] = found
        if isinstance(found, str) and platform_error:
            found = f"{found}; {job.past.platform}: {platform_error}"
        pairs.append((job, job.after_backfill(found)))
    imported_jobs.save(tx, pairs)
    return Counter("matched" if new.spec else "unmatched" for _, new in pairs)


def _needs_no_platform_call(job: ImportRecord, catalogue: Sequence[Spec]) -> bool:
    """Return whether the job has no remote id to look up, or its flavour identifies a spec."""
    imported = job.past
    if imported.remote_id is None or imported.footprint.source_id is None:
        return imported.remote_id is None
    found = spec_for(imported.platform, imported.footprint, catalogue)
    return (
        isinstance(found, Spec)
        and found.id != 0
        and found.source_id == imported.footprint.source_id
    )


def _build_report(tx: Transaction, job_ids: Sequence[str] | None) -> BackfillReport:
    progress, known = imported_jobs.progress(tx, job_ids), platforms.every(tx)
    waiting = [each for each in progress if each.waiting]
    obstacles = (known[each.platform].obstacle(tx.now) for each in waiting)
    return BackfillReport(
        total=sum(each.total for each in progress),
        matched=sum(each.matched for each in progress),
        waiting=sum(each.waiting for each in waiting),
        obstacle=next((each.message for each in obstacles if each), None),
        unmatched=() if waiting else tuple(imported_jobs.unmatched(tx, job_ids)),
    )
