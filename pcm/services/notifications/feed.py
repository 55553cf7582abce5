"""Reads events in the order of their ids, without skipping one that has yet to commit.

An event gets its id before its transaction commits. A gap in the ids is therefore either a rollback
or an event that is still to come. The transaction that took the missing id was already writing to
the table when the later id became visible, so the gap is permanent once all the writers of that
moment have finished. Only readers do any work for this.
"""

from collections.abc import Set

from pcm.domain.errors import Refused
from pcm.domain.events import Event
from pcm.domain.identity.policy import Action
from pcm.domain.paging import Page, page_of
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.store import events
from pcm.store.database import Transaction
from pcm.store.events import Selection

_WRITER_WAIT_SECONDS = 0.5


def read(context: Context, after: int, job_id: str | None, limit: int) -> Waiting[list[Event]]:
    """Return the first `limit` events that the caller may see past the cursor `after`.

    The result ends early at a gap that a slow writer may still fill. When reading the whole feed,
    raise `Refused` if events after a non-zero cursor have been pruned.
    """
    selection = selection_for(context, job_id)
    with context.db.read() as tx:
        after = checked_cursor(tx, after, job_id)
        page = permissions.conceal_events(
            context, tx, events.between(tx, after, None, selection, limit)
        )
        contiguous = [event for number, event in enumerate(page, after + 1) if event.id == number]
        if len(contiguous) == len(page):
            return page
        writers = events.writers(tx)
    if not (yield from wait_for_writers(context, writers)):
        return contiguous
    # Only a transaction that begins after the writers finished can see their events.
    with context.db.read() as tx:
        page = events.between(tx, after, page[-1].id, selection, limit)
        return permissions.conceal_events(context, tx, page)


def read_page(
    context: Context, job_id: str | None, limit: int, cursor: int | None, *, newest_first: bool
) -> Waiting[Page[Event]]:
    """Return a page of the feed or, with `newest_first`, of the events before the cursor."""
    if newest_first:
        selection = selection_for(context, job_id)
        with context.db.read() as tx:
            lookups.expand(tx, [job_id] if job_id else [])
            found = events.newest(tx, selection, limit + 1, cursor)
            found = permissions.conceal_events(context, tx, found)
    else:
        found = yield from read(context, cursor or 0, job_id, limit + 1)
    return page_of(found, limit, lambda event: event.id)


def selection_for(context: Context, job_id: str | None) -> Selection:
    """Return the events of a job, of a sweep or of the feed that the caller may read, or raise."""
    if job_id is None:
        return Selection(owners=context.require(Action.READ_FEED))
    permissions.require_jobs(context, Action.READ_JOBS, [job_id])
    return Selection(job_id=job_id)


def checked_cursor(tx: Transaction, after: int, job_id: str | None) -> int:
    """Return where to start reading. Raise if the job is unknown, or the cursor is too old."""
    if job_id is not None:
        lookups.expand(tx, [job_id])
    elif after < (pruned_to := events.pruned_to(tx)):
        if after:
            raise Refused(
                f"events after {after} have been pruned; to go on without them,"
                f" use the cursor {pruned_to}"
            )
        return pruned_to
    return after


def wait_for_writers(context: Context, writers: Set[str]) -> Waiting[bool]:
    """Wait briefly for these transactions to end, and return whether they all have."""
    for pause in pauses(_WRITER_WAIT_SECONDS):
        yield pause
        with context.db.read() as tx:
            writers = writers & events.writers(tx)
        if not writers:
            return True
    return False
