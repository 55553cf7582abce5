"""Giving imported jobs a snapshot of their spec. A request is a due time in each job's row."""

from collections import Counter
from collections.abc import Callable, Sequence

from pcm.domain.catalogue.footprints import Footprint, spec_for
from pcm.domain.catalogue.imported_jobs import BackfillReport, ImportRecord
from pcm.domain.catalogue.specs import Spec
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Refused, WaitTimeout
from pcm.services.catalogue import spec_edits
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import poll_until
from pcm.store import imported_jobs, platforms, specs
from pcm.store.database import Lock, Transaction

_ACTOR = "backfill"
_PAGE = 500


def request(
    context: Context,
    job_ids: Sequence[str] | None,
    *,
    offline: bool,
    timeout: float | None,
    watch: Callable[[BackfillReport], None] | None,
) -> BackfillReport:
    """Ask for these jobs or for all, and wait. The work goes on if the caller leaves."""
    with context.db.write() as tx:
        tx.lock(Lock.IMPORT)
        if job_ids is not None:
            lookups.require_jobs(tx, job_ids)
            if own := set(job_ids) - imported_jobs.of_jobs(tx, job_ids).keys():
                raise Refused(f"the job {min(own)} was not imported, so it needs no backfill")
        imported_jobs.request(tx, job_ids)
        names = [each.platform for each in imported_jobs.progress(tx, job_ids) if each.waiting]
    for name in names if offline else ():
        settle_from_records(context, name, job_ids, even_if_unsure=True)
    context.wake(WakeUp(Duty.BACKFILL, name) for name in names if not offline)

    for _ in poll_until(timeout):
        with context.db.read() as tx:
            report = _report(tx, job_ids)
        if watch:
            watch(report)
        if not report.waiting:
            return report
    why = f" ({report.obstacle})" if report.obstacle else ""
    raise WaitTimeout(f"{report.waiting} of {report.total} jobs still wait for the backfill{why}")


def settle_from_records(
    context: Context, platform: str, job_ids: Sequence[str] | None, *, even_if_unsure: bool
) -> Counter[str]:
    """Settle the waiting jobs about which the platform need not be asked."""
    counts, after = Counter[str](), ""
    while True:
        with context.db.write() as tx:
            catalogue = open_catalogue(tx, platform)
            page = imported_jobs.waiting(tx, platform, job_ids, after=after, limit=_PAGE)
            sure = [each for each in page if even_if_unsure or _needs_no_call(each, catalogue)]
            counts += settle(tx, catalogue, [(each, each.past.footprint, None) for each in sure])
        if len(page) < _PAGE:
            return counts
        after = page[-1].job_id


def open_catalogue(tx: Transaction, platform: str) -> list[Spec]:
    """The platform's specs, to which nobody else adds until the transaction ends."""
    platforms.get(tx, platform, lock=True)
    return specs.search(tx, platform=platform)


def settle(
    tx: Transaction,
    catalogue: list[Spec],
    findings: Sequence[tuple[ImportRecord, Footprint, str | None]],
) -> Counter[str]:
    """Each finding has what is known of a job, and why its platform told no more."""
    pairs, found_for = [], dict[Footprint, Spec | str]()
    for job, footprint, trouble in findings:
        found = found_for.get(footprint) or spec_for(job.past.platform, footprint, catalogue)
        if isinstance(found, Spec) and not found.id:
            (found,) = spec_edits.add(tx, [found], _ACTOR, f"the job {job.job_id} ran on it")
            catalogue.append(found)
        found_for[footprint] = found
        if isinstance(found, str) and trouble:
            found = f"{found}; {job.past.platform}: {trouble}"
        pairs.append((job, job.settled(found)))
    imported_jobs.save(tx, pairs)
    return Counter("matched" if new.spec else "unmatched" for _, new in pairs)


def _needs_no_call(job: ImportRecord, catalogue: Sequence[Spec]) -> bool:
    past = job.past
    if past.remote_id is None or past.footprint.source_id is None:
        return past.remote_id is None
    found = spec_for(past.platform, past.footprint, catalogue)
    return isinstance(found, Spec) and found.id != 0 and found.source_id == past.footprint.source_id


def _report(tx: Transaction, job_ids: Sequence[str] | None) -> BackfillReport:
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
